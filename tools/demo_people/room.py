"""A wall with a window, a shelf of books and a plant, a little out of focus."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.sources.demo.assets import HEIGHT, WIDTH
from tools.demo_people.brushes import blob, blur, linear

WALL_MM = 2000.0
BOOKS = ((150, 74, 62), (70, 98, 122), (206, 186, 146), (84, 112, 96), (58, 60, 72), (190, 140, 80))


class _Wall:
    """Flat shapes that stand out from the wall, which leans away to the right."""

    def __init__(self) -> None:
        self.albedo = np.tile(linear((190, 194, 194)), (HEIGHT, WIDTH, 1))
        self.out_mm = np.zeros((HEIGHT, WIDTH), np.float32)

    def polygon(self, corners: ArrayLike, srgb: tuple[int, int, int], out_mm: float) -> None:
        corners = np.array(corners, np.int32)
        cv2.fillPoly(self.albedo, [corners], linear(srgb).tolist())
        cv2.fillPoly(self.out_mm, [corners], out_mm)

    def box(
        self,
        left: int,
        top: int,
        right: int,
        bottom: int,
        srgb: tuple[int, int, int],
        out_mm: float,
    ) -> None:
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], srgb, out_mm)


def draw_room(rng: np.random.Generator) -> tuple[np.ndarray, list[np.ndarray]]:
    """Depth, and linear RGB views lit from the left and from the right."""
    wall = _Wall()
    wall.box(0, 372, WIDTH, HEIGHT, (128, 140, 144), 12)
    wall.box(0, 366, WIDTH, 373, (222, 222, 218), 25)
    _window(wall)
    _shelves(wall, rng)
    rows, columns = np.indices((HEIGHT, WIDTH), np.float32)
    views = []
    for side in (-1, 1):
        beside = cv2.warpAffine(
            wall.out_mm, np.array([[1.0, 0, -7 * side], [0, 1, 7]]), (WIDTH, HEIGHT),
            borderMode=cv2.BORDER_REPLICATE,
        )  # fmt: skip
        shadow = blur(((beside - wall.out_mm) / 90).clip(0, 1), 4)
        light = 0.5 + 0.55 * blob(columns, rows, (WIDTH * (0.5 + 0.4 * side), 110), (430, 400))
        views.append(blur(wall.albedo * (light * (1 - 0.45 * shadow))[..., None], 1.6))
    return WALL_MM + 0.45 * (columns - WIDTH / 2) - wall.out_mm, views


def _window(wall: _Wall) -> None:
    wall.box(-10, -10, 132, 262, (236, 236, 232), 45)
    for top in range(-6, 240, 13):
        wall.box(-10, top, 118, top + 12, (176, 200, 220), 10)
        wall.box(-10, top, 118, top + 8, (252, 250, 244), 30)
    wall.box(-10, 256, 142, 268, (240, 240, 236), 110)


def _shelves(wall: _Wall, rng: np.random.Generator) -> None:
    for floor, left in ((128, 566), (262, 506)):
        wall.box(486, floor, WIDTH, floor + 9, (158, 116, 78), 220)
        while left < WIDTH:
            width, height = rng.integers(9, 18), rng.integers(56, 82)
            cover, out = BOOKS[rng.integers(len(BOOKS))], float(rng.uniform(150, 190))
            wall.box(left, floor - height, left + width - 2, floor, cover, out)
            wall.box(
                left + 2, floor - height + 12, left + width - 4, floor - height + 16, BOOKS[2], out
            )
            left += width
    for _ in range(34):
        angle, reach = rng.uniform(-165, -15), rng.uniform(12, 44)
        centre = np.array([524, 98]) + reach * np.array([0.8, 1.2]) * (
            np.cos(np.radians(angle)), np.sin(np.radians(angle)),
        )  # fmt: skip
        leaf = cv2.ellipse2Poly(centre.astype(int).tolist(), (14, 5), int(angle), 0, 360, 20)
        green = np.array([66, 112, 62]) * rng.uniform(0.7, 1.3)
        wall.polygon(leaf, tuple(green), float(rng.uniform(120, 210)))
    wall.polygon([(505, 96), (543, 96), (538, 127), (510, 127)], (228, 222, 210), 190)
