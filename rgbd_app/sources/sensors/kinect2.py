"""What the Kinect v2's two bindings share: undoing its mirroring, and fitting a calibration.

Neither SDK gives the colour camera's intrinsics and extrinsics. Both can tell where a 3-D point
appears in each image, so a pair of cameras is fitted to a grid of such points.
"""

import cv2
import numpy as np

from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from rgbd_app.imaging.registration import Registration
from rgbd_app.sources.raw import RawCapture, RawImage

DEPTH_SIZE, COLOR_SIZE = (512, 424), (1920, 1080)
DISTANCES_MM = (600, 1000, 2500)  # the distances of the grid's points
GRID = np.s_[12::25, 8::26]  # the depth pixels of the grid's points

_FOCAL_PX = {DEPTH_SIZE: 365.0, COLOR_SIZE: 1060.0}  # where the fit starts
_WORST_FIT_PX = 6.0  # two depth pixels, in the colour image
_FEWEST_POINTS = 100
_ITERATIONS = 8
_EPSILON = 1e-5  # the step of the finite differences


def unmirrored(
    seconds: float,
    color: np.ndarray | None,
    depth_mm: np.ndarray | None,
    infrared: np.ndarray | None,
    color_order: str = "BGR",
) -> RawCapture:
    """Make a capture from the SDK's mirrored arrays.

    `color` has an unused fourth channel. `depth_mm` and `infrared` are uint16.
    """

    def flipped(image_format: str, pixels: np.ndarray | None) -> RawImage | None:
        if pixels is None:
            return None
        height, width = pixels.shape[:2]
        return RawImage(image_format, width, height, seconds, cv2.flip(pixels, 1).tobytes())

    three_bytes = None if color is None else cv2.cvtColor(color, cv2.COLOR_BGRA2BGR)
    images = {f"{color_order}8": three_bytes, "Z16": depth_mm, "Y16": infrared}
    return RawCapture(seconds, *(flipped(*image) for image in images.items()))


def fit_cameras(points_mm: np.ndarray, depth_px: np.ndarray, color_px: np.ndarray) -> Registration:
    """Fit the depth and colour cameras of the unmirrored images.

    points_mm: (n, 3) points in the depth camera's coordinates. Their x and y grow in the same
        directions as the columns and rows of the mirrored image.
    depth_px, color_px: (n, 2) positions of those points in the mirrored images.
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

    def cameras(parameters: np.ndarray) -> Registration:
        depth, color, rotation_vector, shift_mm = np.split(parameters, [9, 18, 21])
        lenses = _lens(depth, DEPTH_SIZE), _lens(color, COLOR_SIZE)
        return Registration(*lenses, cv2.Rodrigues(rotation_vector)[0], shift_mm)

    def residuals(parameters: np.ndarray) -> np.ndarray:
        fitted = cameras(parameters)
        in_depth = fitted.depth_lens.project(points) - depth_px
        in_color = fitted.color_lens.project(fitted.to_color(points)) - color_px
        return np.nan_to_num(np.hstack([in_depth, in_color]).ravel(), nan=COLOR_SIZE[0])

    parameters = np.concatenate([_initial_lens(DEPTH_SIZE), _initial_lens(COLOR_SIZE), np.zeros(6)])
    # This is Gauss-Newton, written out because importing SciPy would double the time to connect.
    for _ in range(_ITERATIONS):
        current = residuals(parameters)
        changes = [
            residuals(parameters + step) - current for step in _EPSILON * np.eye(len(parameters))
        ]
        parameters = parameters - _EPSILON * np.linalg.lstsq(np.transpose(changes), current)[0]
    if np.percentile(abs(residuals(parameters)), 99) > _WORST_FIT_PX:
        raise SourceError("The Kinect v2's calibration fits no pair of cameras.")
    return cameras(parameters)


def _initial_lens(size: tuple[int, int]) -> list[float]:
    return [_FOCAL_PX[size], _FOCAL_PX[size], size[0] / 2, size[1] / 2, 0, 0, 0, 0, 0]


def _lens(parameters: np.ndarray, size: tuple[int, int]) -> Lens:
    """Make a lens from the parameters fx, fy, cx, cy, k1, k2, p1, p2 and k3."""
    return Lens(Pinhole(*parameters[:4].tolist()), *size, tuple(parameters[4:].tolist()))
