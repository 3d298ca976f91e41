"""The files that make up one frame, and how they are put together."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Camera, Orthographic
from rgbd_app.imaging.files import read_color, read_depth, read_infrared, reading
from rgbd_app.imaging.frame import Frame, Use

MAX_LANDMARKS_MB = 1
_FACE_RANGE_MM = (256, 10_000)  # 8-bit values kept in a wider file all fall short of it
_MIN_SHARE_IN_RANGE = 0.01


@dataclass(frozen=True, kw_only=True, slots=True)
class FrameFiles:
    """A sample's loader, for images that share a pixel grid."""

    color: Path | None = None
    depth: Path | None = None
    infrared: Path | None = None
    landmarks: Path | None = None
    camera: Camera | None = None
    timestamp: float | None = None
    depth_reader: Callable[[Path], np.ndarray] = read_depth

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        color = read_color(self.color) if self.color and use.has_color else None
        depth = self.depth_reader(self.depth) if self.depth and use.has_depth else None
        infrared = read_infrared(self.infrared) if self.infrared and use.reads_infrared else None
        if color is None and depth is None and infrared is None:
            held = Use.RGB if self.color else Use.DEPTH if self.depth else Use.IR
            raise InputError(
                f"{self.color or self.depth or self.infrared} comes with no {use.label} image; "
                f"use its {held.label} instead."
            )
        if color is not None and depth is not None and color.shape[:2] != depth.shape:
            remedy = "register the depth to the colour image's pixels first"
            if color.shape[:2] == depth.shape[::-1]:
                remedy = "turn both the same way, and mind that an EXIF rotation counts"
            raise InputError(
                f"{self.depth} is {_size(depth)} but {self.color} is {_size(color)}; {remedy}."
            )
        other = depth if color is None else color
        if infrared is not None and other is not None and infrared.shape != other.shape[:2]:
            raise InputError(
                f"{self.infrared} is {_size(infrared)} but the frame is {_size(other)}; "
                "register the infrared to the same pixels first."
            )
        if depth is not None and not isinstance(self.camera, Orthographic):
            self._check_units(depth)
        landmarks = read_landmarks(self.landmarks) if self.landmarks else None
        return Frame(color, depth, self.camera, self.timestamp, landmarks, infrared=infrared)

    def _check_units(self, depth_mm: np.ndarray) -> None:
        some = depth_mm[::4, ::4]
        readings, (near, far) = some[some > 0], _FACE_RANGE_MM
        if np.sum((readings >= near) & (readings <= far)) < _MIN_SHARE_IN_RANGE * readings.size:
            raise InputError(
                f"{self.depth} gives distances of about {np.median(readings):g} mm, where no "
                "sensor sees a face; save real distances, and if they are not millimetres, give "
                "the millimetres per unit in a manifest's depth_scale column."
            )


def read_landmarks(path: Path) -> np.ndarray:
    """(n, 2) pixel positions, from a text file with an `x y` line for each."""
    with reading(path, MAX_LANDMARKS_MB):
        lines = [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    try:
        points = np.array([line for line in lines if line], float)
    except ValueError:
        points = np.empty(0)
    if points.shape[1:] != (2,) or not np.isfinite(points).all():
        raise InputError(f"{path} is not a list of landmarks; put one `x y` pair on each line.")
    return points


def _size(image: np.ndarray) -> str:
    return f"{image.shape[1]}×{image.shape[0]}"
