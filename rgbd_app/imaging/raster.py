"""Drawing triangles with a depth buffer, compiled. Import it late: numba is slow to load."""

import numba
import numpy as np


def rasterise(
    points: np.ndarray, values: np.ndarray, triangles: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Draw triangles, and return the nearest surface's values and z at each pixel.

    The results are (height, width, k) and (height, width), with 0 and ∞ where there is no surface.

    points: (n, 3), each vertex's pixel x and y, and a z that grows away from the viewer.
    values: (n, k), which are interpolated across each triangle.
    triangles: (m, 3), indices of vertices.
    """
    image = np.zeros((*shape, values.shape[1]), np.float32)
    nearest = np.full(shape, np.inf, np.float32)
    points, values = (np.array(each, np.float32, order="C") for each in (points, values))
    _draw(points, values, triangles.astype(np.int32, copy=False), image, nearest)
    return image, nearest


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _draw(
    points: np.ndarray,
    values: np.ndarray,
    triangles: np.ndarray,
    image: np.ndarray,
    nearest: np.ndarray,
) -> None:
    height, width = nearest.shape
    for n in range(len(triangles)):
        a, b, c = triangles[n, 0], triangles[n, 1], triangles[n, 2]
        ax, bx, cx = points[a, 0], points[b, 0], points[c, 0]
        ay, by, cy = points[a, 1], points[b, 1], points[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not 0 < abs(area) < np.inf:
            continue
        left, right = max(np.ceil(min(ax, bx, cx)), 0), min(max(ax, bx, cx) + 1, width)
        top, bottom = max(np.ceil(min(ay, by, cy)), 0), min(max(ay, by, cy) + 1, height)
        for y in range(int(top), int(bottom)):
            for x in range(int(left), int(right)):
                of_b = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) / area
                of_c = ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / area
                of_a = 1 - of_b - of_c
                if min(of_a, of_b, of_c) < -1e-4:
                    continue
                z = of_a * points[a, 2] + of_b * points[b, 2] + of_c * points[c, 2]
                if z < nearest[y, x]:
                    nearest[y, x] = z
                    for k in range(values.shape[1]):
                        mixed = of_a * values[a, k] + of_b * values[b, k] + of_c * values[c, k]
                        image[y, x, k] = mixed
