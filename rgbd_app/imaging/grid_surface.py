"""A surface whose vertices form a grid, so that a value for each vertex is a small image."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from rgbd_app.imaging.arrays import linear_step, sample, unit


def subdivided(values: np.ndarray, step: int) -> np.ndarray:
    """Interpolate values at the vertices on a finer grid, which cuts each cell `step` by `step`."""
    size = [(length - 1) * step + 1 for length in values.shape[1::-1]]
    scale = np.eye(2, 3) * step
    values = values.astype(np.float32, copy=False)
    return cv2.warpAffine(values, scale, size, borderMode=cv2.BORDER_REPLICATE)


def grid_normals(points: np.ndarray) -> np.ndarray:
    """Return the unit normals of a grid of points (rows, columns, 3).

    They face a viewer who sees the columns run rightwards and the rows downwards.
    """
    across, down = (
        cv2.split(cv2.Sobel(points, cv2.CV_32F, *order, ksize=3, borderType=cv2.BORDER_REPLICATE))
        for order in ((1, 0), (0, 1))
    )
    pairs = (1, 2), (2, 0), (0, 1)
    return unit(cv2.merge([down[i] * across[j] - down[j] * across[i] for i, j in pairs]))


@cache
def grid_triangles(rows: int, columns: int) -> np.ndarray:
    """Return the vertex indices (n_triangles, 3) of two triangles for each cell."""
    corner = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1]
    steps = np.array([0, columns, 1, 1, columns, columns + 1], np.int32)
    return (corner[..., None] + steps).reshape(-1, 3)


@cache
def _grid_positions(rows: int, columns: int) -> np.ndarray:
    return np.indices((rows, columns), np.float32)[::-1].reshape(2, -1).T


@dataclass(frozen=True, eq=False)
class Rendering:
    """A grid surface, rasterised into an image.

    grid_positions: (height, width, 2), the column and row of the grid that each pixel shows.
    z: (height, width), the surface's distance at each pixel, or ∞ where there is no surface.
    """

    grid_positions: np.ndarray
    z: np.ndarray

    @staticmethod
    def of(pixels: np.ndarray, z: np.ndarray, shape: tuple[int, int]) -> "Rendering":
        """Rasterise vertices, given their pixels (rows, columns, 2) and z (rows, columns)."""
        from rgbd_app.imaging.raster import rasterise

        points = np.dstack([pixels, z]).reshape(-1, 3)
        return Rendering(
            *rasterise(points, _grid_positions(*z.shape), grid_triangles(*z.shape), shape)
        )

    @cached_property
    def mask(self) -> np.ndarray:
        return np.isfinite(self.z)

    def interpolate(self, values: np.ndarray) -> np.ndarray:
        """Turn values at the vertices into an image, which is meaningless outside `mask`."""
        return sample(values, self.grid_positions)

    def visibility(self, pixels: np.ndarray, z: np.ndarray, tolerance: float) -> np.ndarray:
        """Return 1 for points that the surface does not hide, and 0 for those that it does.

        The result falls from 1 to 0 between one and two times `tolerance` behind the surface.
        """
        farthest = cv2.dilate(np.minimum(self.z, 1e6), np.ones((2, 2), np.uint8))
        return linear_step(z - sample(farthest, pixels), 2 * tolerance, tolerance)
