"""Masks, sunglasses and things that are neither, drawn at random on a photograph of a face."""

import cv2
import numpy as np

from rgbd_app.face.posing import fit_mean_mesh

_EYE_MM = (32.0, -29.0)  # from the face's origin


class Painter:
    """Draws on a copy of `picture`, in the head's millimetres, so that shapes turn with it."""

    def __init__(self, picture: np.ndarray, mesh: np.ndarray, rng: np.random.Generator) -> None:
        self.picture, self._rng = picture.astype(np.float32), rng
        self._to_pixels = fit_mean_mesh(mesh)
        self._skin = cv2.getRectSubPix(picture, (9, 9), tuple(mesh[6, :2])).mean(axis=(0, 1))

    def mask(self) -> None:
        rng = self._rng
        top, side, chin = rng.uniform(-24, 6), rng.uniform(50, 78), rng.uniform(66, 95)
        cheek = top + rng.uniform(0, 26)
        half = [(0, top), (rng.uniform(10, 30), top + rng.uniform(0, 8)), (side, cheek)]
        half += [(side * rng.uniform(0.8, 1), 50), (side * rng.uniform(0.3, 0.9), chin)]
        outline = np.array([*half, *((-x, y) for x, y in half[::-1])])
        if rng.random() < 0.25:
            outline = _oval(0, (top + chin) / 2, side, (chin - top) / 2, rng.uniform(2, 6))
        color = self._skin * rng.uniform(0.7, 1.2) if rng.random() < 0.15 else self._any_color()
        self._fill(outline + rng.normal(0, 3, 2), self._cloth(color))

    def sunglasses(self) -> None:
        rng = self._rng
        is_dark = rng.random() < 0.65
        lens = self._cloth(rng.uniform(0, 50, 3) if is_dark else self._any_color(), plain=True)
        opacity = rng.choice([1, rng.uniform(0.72 if is_dark else 0.85, 1)])
        lenses, has_glints = self._lenses(), rng.random() < 0.45
        if rng.random() < 0.15:
            lenses = [_oval(0, _EYE_MM[1], rng.uniform(58, 72), rng.uniform(14, 24), 6)]
        for each in lenses:
            self._fill(each, lens, opacity)
            if has_glints:
                spot = each.mean(axis=0) + rng.normal(0, (9, 5))
                self._fill(
                    _oval(*spot, *rng.uniform(1.5, 8, 2), 2), np.full(3, 235), rng.random(), 0.8
                )
        if rng.random() < 0.6:
            self._rims(lenses)

    def spectacles(self) -> None:
        lenses = self._lenses()
        for each in lenses:
            self._fill(each, self._any_color(), self._rng.uniform(0, 0.15))
        self._rims(lenses)

    def beard(self) -> None:
        rng, before = self._rng, self.picture.copy()
        hair = rng.choice([rng.uniform(5, 70), rng.uniform(5, 210)]) * np.array([1, 0.9, 0.8])
        strands = 1 + cv2.blur(rng.normal(0, 0.35, before.shape[:2]), (1, 3))[..., None]
        self._fill(_oval(0, 58, rng.uniform(35, 75), 40, 3), hair * strands, rng.uniform(0.6, 1), 2)
        self._fill(_oval(0, 42, 26, rng.uniform(5, 10), 2), before, 1, 1)

    def _lenses(self) -> list[np.ndarray]:
        rng, (x, y) = self._rng, np.add(_EYE_MM, self._rng.normal(0, (2.5, 4.5)))
        shape = rng.uniform(21, 33), rng.uniform(13, 27), rng.choice([2, 2, 3, 12])
        return [_oval(side * x, y, *shape) for side in (-1, 1)]

    def _rims(self, lenses: list[np.ndarray]) -> None:
        color = self._any_color() * self._rng.choice([0.15, 1])
        width = max(round(self._rng.uniform(1, 5) * self._to_pixels.scale), 1)
        bridge = np.array([(-8, _EYE_MM[1] - 5), (8, _EYE_MM[1] - 5)])
        lines = [self._pixels(each) for each in (*lenses, bridge)]
        cv2.polylines(self.picture, lines, True, color.tolist(), width, shift=4)

    def _any_color(self) -> np.ndarray:
        grey, color = self._rng.uniform(0, 255), self._rng.uniform(0, 255, 3)
        return grey + self._rng.choice([0, 0.4, 1]) * (color - grey)

    def _cloth(self, color: np.ndarray, *, plain: bool = False) -> np.ndarray:
        """`color` over the whole picture, with folds, a print or the face's own shading."""
        rng, size = self._rng, self.picture.shape[1::-1]
        cloth = np.ones_like(self.picture) * color
        if rng.random() < 0.5:
            cloth *= cv2.resize(rng.normal(1, 0.15, (8, 8)), size)[..., None]
        if rng.random() < 0.3:
            light = cv2.GaussianBlur(self.picture, (0, 0), 12 * self._to_pixels.scale)
            cloth *= (light.mean(axis=2, keepdims=True) / (self._skin.mean() + 5)).clip(0.3, 1.4)
        if rng.random() < 0.2:
            cells = rng.integers(12, 40)
            pattern = cv2.resize(rng.random((cells, cells)), size, interpolation=cv2.INTER_CUBIC)
            cloth[pattern > (0.95 if plain else 0.7)] = self._any_color()
        if not plain and rng.random() < 0.45:
            pleat = (color * rng.uniform(0.5, 1.15)).tolist()
            for y in np.arange(rng.uniform(5, 25), 80, rng.uniform(10, 25)):
                fold = self._pixels(np.array([(-60, y), (0, y + rng.normal(0, 3)), (60, y)]))
                cv2.polylines(cloth, [fold], False, pleat, shift=4)
        return cloth + rng.normal(0, rng.choice([0, 6]), cloth.shape[:2])[..., None]

    def _fill(
        self, outline_mm: np.ndarray, paint: np.ndarray, opacity: float = 1, blur: float = 0.4
    ) -> None:
        inside = np.zeros(self.picture.shape[:2], np.float32)
        cv2.fillPoly(inside, [self._pixels(outline_mm)], opacity, shift=4)
        inside = cv2.GaussianBlur(inside, (0, 0), blur)[..., None]
        self.picture += inside * (paint - self.picture)

    def _pixels(self, points_mm: np.ndarray) -> np.ndarray:
        """Convert to sixteenths of a pixel, taking the head to be a cylinder."""
        on_head = np.column_stack([points_mm, points_mm[:, 0] ** 2 / 100 - 10])
        return np.rint(self._to_pixels.apply(on_head)[:, :2] * 16).astype(np.int32)


def _oval(x: float, y: float, across: float, down: float, squareness: float) -> np.ndarray:
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    return np.sign(circle) * abs(circle) ** (2 / squareness) * (across, down) + (x, y)


def through_a_camera(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Simulate another light and another camera's colours, blur and noise. Return RGB uint8."""
    picture, size = picture.astype(np.float32).clip(0, 255), picture.shape[1::-1]
    if rng.random() < 0.4:
        y, x = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
        slope = x * rng.normal(0, 4) + y * rng.normal(0, 2) + rng.uniform(0, 1)
        picture = picture * (0.7 + rng.uniform(0.2, 0.6) * np.tanh(slope))[..., None]
    if rng.random() < 0.25:
        picture = (picture @ rng.dirichlet((3, 2, 1)))[..., None].repeat(3, axis=2)
    else:
        picture = picture * rng.normal(1, 0.08, 3)
    picture = 255 * (picture.clip(0) / 255) ** rng.uniform(0.7, 1.7) * rng.uniform(0.6, 1.25)
    if rng.random() < 0.4:
        scale = rng.uniform(0.45, 1)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(small, size)
    noise = rng.normal(0, rng.choice([0, 0, 4]), picture.shape[:2])[..., None]
    return (picture + noise).clip(1, 255).astype(np.uint8)
