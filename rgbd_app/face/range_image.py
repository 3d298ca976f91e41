"""The depth around a head as points, and those points seen from straight in front of the face."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbd_app.face.face import Pose
from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.warping import Similarity, cut_out

NEAREST_MM, FARTHEST_MM = -80.0, 130.0  # in head coordinates: before the nose, behind the ears
LAYER_MM = 20.0  # points this far behind the nearest in their cell belong to a hidden surface
MAX_SLOPE = 5.0  # steeper steps between neighbours are the flying pixels of an edge


@dataclass(frozen=True)
class Grid:
    """Square cells over head x and y, symmetric about x = 0."""

    width: int
    height: int
    pitch_mm: float
    top_mm: float

    def to_cells(self, points_mm: np.ndarray) -> np.ndarray:
        """Column and row (..., 2) of points (..., 2 or 3)."""
        origin = np.array([(self.width - 1) / 2, -self.top_mm / self.pitch_mm], np.float32)
        return points_mm[..., :2] / self.pitch_mm + origin

    def coordinates_mm(self) -> tuple[np.ndarray, np.ndarray]:
        """x and y of every cell, each (height, width) and read-only."""
        x = (np.arange(self.width, dtype=np.float32) - (self.width - 1) / 2) * self.pitch_mm
        y = np.arange(self.height, dtype=np.float32)[:, None] * self.pitch_mm + self.top_mm
        shape = self.height, self.width
        return np.broadcast_to(x, shape), np.broadcast_to(y, shape)


FACE_GRID = Grid(width=96, height=112, pitch_mm=2.0, top_mm=-112.0)  # hairline to below the chin


@dataclass(frozen=True, eq=False)
class Cloud:
    """Camera points (n, 3), evenly spaced at `pitch_mm` as the camera sees them."""

    points_mm: np.ndarray
    pitch_mm: float


@dataclass(frozen=True, eq=False)
class RangeImage:
    """Head z per cell, and how well the camera saw the cell: about 1 head-on, 0 not at all."""

    z_mm: np.ndarray
    weight: np.ndarray


def cloud_around(
    depth_mm: np.ndarray, camera: Camera, centre_mm: np.ndarray, reach_mm: float, pitch_mm: float
) -> Cloud:
    """The surface within `reach_mm` of a point. Its cost does not depend on the resolution."""
    side = round(2 * reach_mm / pitch_mm)
    step = pitch_mm / camera.pixel_size_mm(centre_mm[2])
    corner = camera.project(centre_mm) - step * (side - 1) / 2
    left, top = np.maximum(corner, 0).astype(int)
    extent = int(step * side) + 3
    window = depth_mm[top : top + extent, left : left + extent]
    if not window.size:
        return Cloud(np.empty((0, 3), np.float32), pitch_mm)
    near = ((np.abs(window - np.float32(centre_mm[2])) < reach_mm) & (window > 0)).astype("f4")
    to_window = Similarity(step, np.eye(2), corner - (left, top))
    share = cut_out(near, to_window, (side, side))
    seen = share > 0.5
    depth = cut_out(window * near, to_window, (side, side)) / np.maximum(share, 0.5)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    highest = cv2.dilate(depth * seen, cross)
    lowest = cv2.erode(np.where(seen, depth, depth.max()), cross)
    rows, columns = np.nonzero(seen & (highest - lowest < 2 * MAX_SLOPE * max(pitch_mm, 3)))
    x, y = columns * step + corner[0], rows * step + corner[1]
    return Cloud(camera.unproject(x, y, depth[rows, columns]).astype(np.float32), pitch_mm)


def render(cloud: Cloud, pose: Pose, grid: Grid) -> RangeImage:
    """The nearest surface in each cell of `grid`. Unseen cells have weight 0 and z 0."""
    points = pose.to_head(cloud.points_mm)
    columns, rows = np.rint(grid.to_cells(points)).astype(np.intp).T
    z = points[:, 2]
    inside = (columns >= 0) & (columns < grid.width) & (rows >= 0) & (rows < grid.height)
    inside &= (z > NEAREST_MM) & (z < FARTHEST_MM)
    cells, z = (rows * grid.width + columns)[inside], z[inside]
    nearest = np.full(grid.height * grid.width, np.inf)
    np.minimum.at(nearest, cells, z)
    front = z < nearest[cells] + LAYER_MM

    def spread(values: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(cells[front], values, len(nearest)).astype(np.float32)
        return cv2.GaussianBlur(sums.reshape(grid.height, grid.width), (3, 3), 0.7)

    count = spread(None)
    density = (cloud.pitch_mm / grid.pitch_mm) ** 2
    return RangeImage(spread(z[front]) / np.maximum(count, 1e-6), np.minimum(count * density, 1))
