"""Surface normals from noisy depth with holes.

Normals and lights use the viewer's axes: x right, y up, z towards the camera. A camera's points
have y down and z away.
"""

import cv2
import numpy as np

from rgbd_app.imaging.camera import Camera, point_map
from rgbd_app.imaging.holes import fill_holes

# This σ removes the noise of a Kinect at 1.2 m, and keeps the sides of a nose.
_SMOOTHING_MM = 5.0
_EDGE_MM = 20.0  # a larger step in depth separates two surfaces, such as the chin and the neck


def smooth_depth(depth_mm: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Depth with its holes filled and its noise averaged, but not across edges.

    The smoothing is measured on the surface, so the result does not depend on the
    image's resolution. The cost does, so shrink the image to about 2 mm a pixel first.
    """
    depth = fill_holes(depth_mm, depth_mm > 0)
    sigma = _SMOOTHING_MM / pixel_mm / np.sqrt(2)  # two narrow passes cost less than a wide one
    for _ in range(2):
        depth = cv2.bilateralFilter(depth, 2 * int(np.ceil(2 * sigma)) + 1, _EDGE_MM, sigma)
    return depth


def surface_normals(
    depth_mm: np.ndarray, camera: Camera, *, line_of_sight: np.ndarray | None = None
) -> np.ndarray:
    """Unit normals, float32 (height, width, 3), of depth without holes.

    With `line_of_sight`, a vector in the camera's axes, z points back along it in place of the
    optical axis, so that an object at the side of a wide image is treated as one in its middle.
    """
    points = point_map(depth_mm, camera)
    across, down = (
        cv2.split(cv2.Sobel(points, cv2.CV_32F, *order, ksize=1, borderType=cv2.BORDER_REPLICATE))
        for order in ((1, 0), (0, 1))
    )
    x, y, z = (down[i] * across[j] - down[j] * across[i] for i, j in ((1, 2), (2, 0), (0, 1)))
    length = np.maximum(np.sqrt(x * x + y * y + z * z), 1e-12)
    normals = cv2.merge([x / length, y / length, z / length])
    return cv2.transform(normals, viewer_axes(line_of_sight))


def viewer_axes(line_of_sight: np.ndarray | None = None) -> np.ndarray:
    """The rotation from the camera's axes to those of a viewer who looks along `line_of_sight`."""
    x, y, z = (0, 0, 1) if line_of_sight is None else line_of_sight
    right, back = np.array([z, 0, -x]) / np.hypot(x, z), np.array([-x, -y, -z], float)
    back /= np.linalg.norm(back)
    return np.array([right, np.cross(back, right), back], np.float32)
