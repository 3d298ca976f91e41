"""The part of a frame that holds a head, on the small grid where shape and light are worked out."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.canonical.fitting import FittedHead
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.face import Face
from rgbd_app.imaging.arrays import linear_step, sample
from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.frame import Box, Frame
from rgbd_app.imaging.grid_surface import Rendering
from rgbd_app.imaging.holes import fill_holes

# The crop's side is this multiple of the face's longer side, which leaves room for hair.
_SIDE = 1.9
_GRID = 112  # pixels on the longer side: about 3 mm each


@dataclass(frozen=True, eq=False)
class Crop:
    """A head's part of a frame. `box` is in whole pixels of the frame, and lies inside it.

    Its images are on a small working grid of `shape`, unless they say otherwise. Values for each
    vertex of the head are (rows, columns).
    """

    frame: Frame
    head: FittedHead
    box: Box

    @staticmethod
    def of(frame: Frame, face: Face, head: FittedHead) -> "Crop":
        (x, y), side = face.box.centre, _SIDE * max(face.box.width, face.box.height)
        # A turned head's skull lies to one side of its face.
        x -= 0.15 * side * np.sin(np.radians(face.angles.yaw))
        rows, columns = Box(x - side / 2, y - 0.57 * side, side, side).slices(frame.shape)
        box = Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
        return Crop(frame, head, box)

    def shape_at(self, side: int) -> tuple[int, int]:
        """Rows and columns, when the longer side has `side` pixels."""
        scale = side / max(self.box.width, self.box.height)
        return max(round(self.box.height * scale), 2), max(round(self.box.width * scale), 2)

    def camera_at(self, side: int) -> Camera:
        scale = side / max(self.box.width, self.box.height)
        return self.head.camera.cropped(self.box.x, self.box.y).scaled(scale)

    def cut(self, image: np.ndarray) -> np.ndarray:
        x, y, width, height = map(int, self.box)
        return image[y : y + height, x : x + width]

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.shape_at(_GRID)

    @cached_property
    def camera(self) -> Camera:
        return self.camera_at(_GRID)

    @cached_property
    def pixel_mm(self) -> float:
        return float(self.camera.pixel_size_mm(self.head.pose.translation_mm[2]))

    @cached_property
    def pixels(self) -> np.ndarray:
        """The pixel (rows, columns, 2) at which each of the head's vertices is seen."""
        return self.camera.project(self.head.points_mm).astype(np.float32)

    @cached_property
    def rendering(self) -> Rendering:
        return Rendering.of(self.pixels, self.head.points_mm[..., 2], self.shape)

    @cached_property
    def on_face(self) -> np.ndarray:
        """How much each pixel belongs to the fitted face, from 0 to 1."""
        return self.rendering.interpolate(head_model().face) * self.rendering.mask

    @cached_property
    def inside(self) -> np.ndarray:
        """For each vertex, whether it is within the picture."""
        return (
            cv2.inRange(self.pixels, (-0.5, -0.5), (self.shape[1] - 0.5, self.shape[0] - 0.5)) > 0
        )

    @cached_property
    def visibility(self) -> np.ndarray:
        """For each vertex, 1 if it is in the picture, faces the camera and is not covered."""
        shown = self.rendering.visibility(self.pixels, self.head.points_mm[..., 2], 3)
        facing = linear_step(self.head.normals[..., 2], 0.1, 0.35)
        return shown * facing * self.inside * (1 - self.head.far_side)

    def at_vertices(self, image: np.ndarray) -> np.ndarray:
        """Sample an image of the working grid at each of the head's vertices."""
        return sample(image, self.pixels)

    @cached_property
    def depth_mm(self) -> np.ndarray | None:
        """The measured depth, shifted so that the head lies where it does in the colour."""
        if self.frame.depth_mm is None or self.head.estimated:
            return None
        step = max(self.box.width, self.box.height) / _GRID
        parts = min(round(step + 0.25), 3) or 1  # readings averaged along a pixel's side
        x, y = self.box[:2] + self.head.depth_shift_mm / self.pixel_mm * step
        start = step / parts / 2 - 0.5
        place = np.array([[step / parts, 0, x + start], [0, step / parts, y + start]])
        size = self.shape[1] * parts, self.shape[0] * parts
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        depth = cv2.warpAffine(self.frame.depth_mm, place, size, None, flags, cv2.BORDER_REPLICATE)
        picked = depth[parts // 2 :: parts, parts // 2 :: parts]
        mean = resized(depth, self.shape)
        return np.where(abs(mean - picked) < 10, mean, picked) * (picked > 0)

    @cached_property
    def color(self) -> np.ndarray | None:
        """The colour as it was captured, at the frame's resolution."""
        return None if self.frame.color is None else self.cut(self.frame.color)

    @cached_property
    def blank(self) -> np.ndarray:
        """1 where the colour is pure black, which is how registration marks an occlusion."""
        return resized(self._black.astype(np.float32), self.shape)

    @cached_property
    def inpainted(self) -> np.ndarray:
        """The colour, with its `blank` pixels filled from their neighbours."""
        return self.inpainted_at(_GRID)

    def inpainted_at(self, side: int) -> np.ndarray:
        return resized(self._inpainted, self.shape_at(side))

    @cached_property
    def _black(self) -> np.ndarray:
        assert self.color is not None
        return cv2.inRange(self.color, (0, 0, 0), (0, 0, 0)) > 0

    @cached_property
    def _inpainted(self) -> np.ndarray:
        assert self.color is not None
        if not self._black.any():
            return self.color
        step = max(round(max(self._black.shape) / _GRID), 1)
        fill = fill_holes(self.color[::step, ::step], ~self._black[::step, ::step])
        fill = cv2.resize(cv2.convertScaleAbs(fill), self._black.shape[::-1])
        return cv2.copyTo(fill, self._black.view(np.uint8), self.color.copy())


def resized(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resize an image to `shape`, averaging its pixels if it shrinks."""
    while image.shape[0] >= 2 * shape[0] and image.shape[1] >= 2 * shape[1]:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image, half)  # at exactly half, this is the mean of four, and quick
    smooth = image.dtype == np.uint8 and shape[0] > image.shape[0]
    interpolation = cv2.INTER_CUBIC if smooth else cv2.INTER_LINEAR
    return cv2.resize(image, shape[1::-1], interpolation=interpolation)
