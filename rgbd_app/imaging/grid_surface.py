"""A surface whose vertices form a grid, so that anything known about them is a small image."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from rgbd_app.imaging.arrays import linear_step, sample, unit


def refined(values: np.ndarray, step: int) -> np.ndarray:
    """Values at the vertices, on the grid that cuts each cell into `step` by `step`."""
    size = [(length - 1) * step + 1 for length in values.shape[1::-1]]
    scale = np.eye(2, 3) * step
    values = values.astype(np.float32, copy=False)
    return cv2.warpAffine(values, scale, size, borderMode=cv2.BORDER_REPLICATE)


def grid_normals(points: np.ndarray) -> np.ndarray:
    """Unit normals of points (rows, columns, 3), on the side that sees columns run rightwards."""
    across, down = (
        cv2.split(cv2.Sobel(points, cv2.CV_32F, *order, ksize=3, borderType=cv2.BORDER_REPLICATE))
        for order in ((1, 0), (0, 1))
    )
    pairs = (1, 2), (2, 0), (0, 1)
    return unit(cv2.merge([down[i] * across[j] - down[j] * across[i] for i, j in pairs]))


@cache
def grid_triangles(rows: int, columns: int) -> np.ndarray:
    corner = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1]
    steps = np.array([0, columns, 1, 1, columns, columns + 1], np.int32)
    return (corner[..., None] + steps).reshape(-1, 3)


@cache
def _places(rows: int, columns: int) -> np.ndarray:
    return np.indices((rows, columns), np.float32)[::-1].reshape(2, -1).T


@dataclass(frozen=True, eq=False)
class Drawing:
    """A grid surface as an image sees it.

    places: for each pixel, the column and row of the grid that it shows.
    z: the surface's distance there, ∞ where there is none.
    """

    places: np.ndarray
    z: np.ndarray

    @staticmethod
    def of(pixels: np.ndarray, z: np.ndarray, shape: tuple[int, int]) -> "Drawing":
        """From each vertex's pixel (rows, columns, 2) and distance (rows, columns)."""
        from rgbd_app.imaging.raster import rasterise

        points = np.dstack([pixels, z]).reshape(-1, 3)
        return Drawing(*rasterise(points, _places(*z.shape), grid_triangles(*z.shape), shape))

    @cached_property
    def mask(self) -> np.ndarray:
        return np.isfinite(self.z)

    def show(self, values: np.ndarray) -> np.ndarray:
        """Values at the vertices as an image. It means nothing outside `mask`."""
        return sample(values, self.places)

    def shows(self, pixels: np.ndarray, z: np.ndarray, slack: float) -> np.ndarray:
        """From 1 for points on the drawn surface to 0 for those twice `slack` behind it."""
        farthest = cv2.dilate(np.minimum(self.z, 1e6), np.ones((2, 2), np.uint8))
        return linear_step(z - sample(farthest, pixels), 2 * slack, slack)
