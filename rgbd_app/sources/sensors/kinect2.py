"""What the Kinect v2's two bindings share: undoing its mirror, and a calibration of our kind.

Neither SDK has lenses and a motion for the colour camera. Each can say where a point is seen, so
those are fitted to its answers.
"""

import cv2
import numpy as np

from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from rgbd_app.imaging.registration import Registration
from rgbd_app.sources.raw import RawCapture, RawImage

DEPTH_SIZE, COLOR_SIZE = (512, 424), (1920, 1080)
DISTANCES_MM = (600, 1000, 2500)  # at which to ask the SDK
GRID = np.s_[12::25, 8::26]  # the depth pixels to ask about

_FOCAL_PX = {DEPTH_SIZE: 365.0, COLOR_SIZE: 1060.0}  # where the fit starts
_WORST_FIT_PX = 6.0  # two depth pixels, in the colour image
_FEWEST_POINTS = 100
_STEPS, _NUDGE = 8, 1e-5


def unmirrored(
    seconds: float,
    color: np.ndarray | None,
    depth_mm: np.ndarray | None,
    infrared: np.ndarray | None,
    color_order: str = "BGR",
) -> RawCapture:
    """A capture of the SDK's arrays: colour with an unused fourth byte, and uint16 planes."""

    def flipped(image_format: str, pixels: np.ndarray | None) -> RawImage | None:
        if pixels is None:
            return None
        height, width = pixels.shape[:2]
        return RawImage(image_format, width, height, seconds, cv2.flip(pixels, 1).tobytes())

    three_bytes = None if color is None else cv2.cvtColor(color, cv2.COLOR_BGRA2BGR)
    images = {f"{color_order}8": three_bytes, "Z16": depth_mm, "Y16": infrared}
    return RawCapture(seconds, *(flipped(*image) for image in images.items()))


def fit_cameras(points_mm: np.ndarray, depth_px: np.ndarray, color_px: np.ndarray) -> Registration:
    """The unmirrored cameras, from points (n, 3) and where the mirrored images show them (n, 2).

    The points are in the depth camera's coordinates, with x and y growing as its pixels' do.
    """
    seen = np.isfinite(np.hstack([points_mm, depth_px, color_px])).all(axis=1)
    seen &= ((color_px > 0) & (color_px < COLOR_SIZE)).all(axis=1) & (points_mm[:, 2] > 0)
    if seen.sum() < _FEWEST_POINTS:
        raise SourceError("The Kinect v2 gave no calibration.")
    points = points_mm[seen] * (-1, 1, 1)
    depth_px, color_px = (
        pixels[seen] * (-1, 1) + (size[0] - 1, 0)
        for pixels, size in ((depth_px, DEPTH_SIZE), (color_px, COLOR_SIZE))
    )

    def cameras(numbers: np.ndarray) -> Registration:
        depth, color, turn, shift_mm = np.split(numbers, [9, 18, 21])
        lenses = _lens(depth, DEPTH_SIZE), _lens(color, COLOR_SIZE)
        return Registration(*lenses, cv2.Rodrigues(turn)[0], shift_mm)

    def misses(numbers: np.ndarray) -> np.ndarray:
        fitted = cameras(numbers)
        in_depth = fitted.depth_lens.project(points) - depth_px
        in_color = fitted.color_lens.project(fitted.to_color(points)) - color_px
        return np.nan_to_num(np.hstack([in_depth, in_color]).ravel(), nan=COLOR_SIZE[0])

    numbers = np.concatenate([_plain_lens(DEPTH_SIZE), _plain_lens(COLOR_SIZE), np.zeros(6)])
    for _ in range(_STEPS):  # Gauss-Newton: importing SciPy would double the time to connect
        now = misses(numbers)
        changes = [misses(numbers + nudge) - now for nudge in _NUDGE * np.eye(len(numbers))]
        numbers = numbers - _NUDGE * np.linalg.lstsq(np.transpose(changes), now)[0]
    if np.percentile(abs(misses(numbers)), 99) > _WORST_FIT_PX:
        raise SourceError("The Kinect v2's calibration fits no pair of cameras.")
    return cameras(numbers)


def _plain_lens(size: tuple[int, int]) -> list[float]:
    return [_FOCAL_PX[size], _FOCAL_PX[size], size[0] / 2, size[1] / 2, 0, 0, 0, 0, 0]


def _lens(numbers: np.ndarray, size: tuple[int, int]) -> Lens:
    """numbers: fx, fy, cx, cy, k1, k2, p1, p2, k3."""
    return Lens(Pinhole(*numbers[:4].tolist()), *size, tuple(numbers[4:].tolist()))
