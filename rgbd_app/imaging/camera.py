"""Camera models. Axes: x right, y down, z away, in millimetres. Pixel centres are integers."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Pinhole:
    """A perspective camera with no lens distortion. All four numbers are in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    def unproject(self, x: np.ndarray, y: np.ndarray, depth_mm: np.ndarray) -> np.ndarray:
        """Return the points (..., 3) seen at pixels x, y. The three arrays broadcast together."""
        across, down = (x - self.cx) / self.fx * depth_mm, (y - self.cy) / self.fy * depth_mm
        return np.stack(np.broadcast_arrays(across, down, depth_mm), axis=-1)

    def project(self, points_mm: np.ndarray) -> np.ndarray:
        """The pixels (..., 2) at which points (..., 3) are seen."""
        return points_mm[..., :2] / points_mm[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def pixel_size_mm(self, depth_mm: float) -> float:
        return depth_mm / self.fx

    def cropped(self, left: float, top: float) -> "Pinhole":
        return replace(self, cx=self.cx - left, cy=self.cy - top)

    def scaled(self, factor: float) -> "Pinhole":
        """The camera of the image resized by `factor`."""
        cx, cy = (self.cx + 0.5) * factor - 0.5, (self.cy + 0.5) * factor - 0.5
        return Pinhole(self.fx * factor, self.fy * factor, cx, cy)


@dataclass(frozen=True)
class Orthographic:
    """A parallel projection, as range scanners give. It has the same methods as `Pinhole`."""

    mm_per_pixel: float
    cx: float
    cy: float

    def unproject(self, x: np.ndarray, y: np.ndarray, depth_mm: np.ndarray) -> np.ndarray:
        across, down = (x - self.cx) * self.mm_per_pixel, (y - self.cy) * self.mm_per_pixel
        return np.stack(np.broadcast_arrays(across, down, depth_mm), axis=-1)

    def project(self, points_mm: np.ndarray) -> np.ndarray:
        return points_mm[..., :2] / self.mm_per_pixel + (self.cx, self.cy)

    def pixel_size_mm(self, depth_mm: float) -> float:
        return self.mm_per_pixel

    def cropped(self, left: float, top: float) -> "Orthographic":
        return replace(self, cx=self.cx - left, cy=self.cy - top)

    def scaled(self, factor: float) -> "Orthographic":
        cx, cy = (self.cx + 0.5) * factor - 0.5, (self.cy + 0.5) * factor - 0.5
        return Orthographic(self.mm_per_pixel / factor, cx, cy)


Camera = Pinhole | Orthographic


def point_map(depth_mm: np.ndarray, camera: Camera) -> np.ndarray:
    """The 3-D point of every pixel, float32 (height, width, 3). z is 0 where there is none."""
    rows, columns = (np.arange(size, dtype=np.float32) for size in depth_mm.shape)
    return camera.unproject(columns, rows[:, None], depth_mm).astype(np.float32, copy=False)
