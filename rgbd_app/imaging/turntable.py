"""Draws a mesh from any side in software, so that a 3-D view needs no OpenGL."""

import cv2
import numba
import numpy as np

from rgbd_app.imaging.pictures import BACKDROP
from rgbd_app.imaging.surface_mesh import SurfaceMesh

_SPAN_MM = 330.0  # a head fits in this from every side


def draw_turned(
    mesh: SurfaceMesh, shape: tuple[int, int], *, yaw: float, pitch: float, zoom: float = 1
) -> np.ndarray:
    """RGB uint8 of `shape`: the mesh turned `yaw` degrees to the right, then `pitch` upwards."""
    picture = np.full((*shape, 3), BACKDROP, np.uint8)
    if len(mesh.points_mm):
        about_y, about_x = (
            cv2.Rodrigues(np.radians(turn))[0] for turn in ([0, yaw, 0], [-pitch, 0, 0])
        )
        middle = (mesh.points_mm.min(axis=0) + mesh.points_mm.max(axis=0)) / 2
        turned = (mesh.points_mm - middle) @ (about_x @ about_y).T * (1, -1, 1)
        pixels = turned * zoom * min(shape) / _SPAN_MM + (shape[1] / 2, shape[0] / 2, 0)
        _rasterise(pixels, mesh.colors, mesh.triangles, picture)
    return picture


@numba.njit(cache=True, nogil=True)
def _rasterise(
    points: np.ndarray, colors: np.ndarray, triangles: np.ndarray, picture: np.ndarray
) -> None:
    """Each pixel takes the nearest triangle. One that is seen from behind is dimmed."""
    height, width = picture.shape[:2]
    nearest = np.full((height, width), -np.inf)
    for n in range(len(triangles)):
        a, b, c = triangles[n, 0], triangles[n, 1], triangles[n, 2]
        ax, bx, cx = points[a, 0], points[b, 0], points[c, 0]
        ay, by, cy = points[a, 1], points[b, 1], points[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area == 0:
            continue
        dimming = 1.0 if area < 0 else 0.4
        for y in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, height)):
            for x in range(max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, width)):
                of_b = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) / area
                of_c = ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / area
                of_a = 1 - of_b - of_c
                z = of_a * points[a, 2] + of_b * points[b, 2] + of_c * points[c, 2]
                if min(of_a, of_b, of_c) >= -1e-9 and z > nearest[y, x]:
                    nearest[y, x] = z
                    for k in range(3):
                        mixed = of_a * colors[a, k] + of_b * colors[b, k] + of_c * colors[c, k]
                        picture[y, x, k] = dimming * mixed + 0.5
