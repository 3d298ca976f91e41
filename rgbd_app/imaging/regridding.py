"""Resampling depth and intrinsics to another resolution of the same view."""

import cv2
import numpy as np

from rgbd_app.imaging.camera import Pinhole

Size = tuple[int, int]  # width and height

_SHAPE_TOLERANCE = 0.01  # ScanNet's 1296×968 colour and 640×480 depth differ by 0.4%
_EDGE = 0.03  # neighbours whose distances differ by more than this share are two surfaces


def have_one_shape(one: Size, other: Size) -> bool:
    """Whether two sizes have the same aspect ratio."""
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) <= _SHAPE_TOLERANCE


def resized_camera(camera: Pinhole, size: Size, new_size: Size) -> Pinhole:
    if size == new_size:
        return camera
    across, down = new_size[0] / size[0], new_size[1] / size[1]
    cx, cy = (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    return Pinhole(camera.fx * across, camera.fy * down, cx, cy)


def off_centre(camera: Pinhole, size: Size) -> float:
    """How far the principal point is from the middle of an image, as a share of the side."""
    return max(abs(camera.cx / size[0] - 0.5), abs(camera.cy / size[1] - 0.5))


def regridded(
    depth_mm: np.ndarray, size: Size, cameras: tuple[Pinhole, Pinhole] | None = None
) -> np.ndarray:
    """The depth at `size`, smooth within a surface and with no made-up distance at an edge.

    cameras: the depth's own and the new grid's. Without them the two show the same view.
    """
    unit = Pinhole(1, 1, 0, 0)
    old, new = cameras or (unit, resized_camera(unit, (depth_mm.shape[1], len(depth_mm)), size))
    across, down = new.fx / old.fx, new.fy / old.fy
    matrix = np.array([[across, 0, new.cx - across * old.cx], [0, down, new.cy - down * old.cy]])
    nearest = cv2.warpAffine(depth_mm, matrix, size, flags=cv2.INTER_NEAREST)
    smooth = cv2.warpAffine(depth_mm, matrix, size, flags=cv2.INTER_LINEAR)
    return np.where(abs(smooth - nearest) <= _EDGE / 2 * nearest, smooth, nearest)
