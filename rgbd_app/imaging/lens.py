"""A real camera: a pinhole, an image size and lens distortion."""

from dataclasses import dataclass, replace

import numpy as np

from rgbd_app.imaging.camera import Pinhole

_NEWTON_STEPS = 20
_CONVERGED_PX = 1e-3
_STEP = 1e-6  # the finite difference that gives the radial distortion's slope
_WIDEST_PINHOLE = 1.0  # tan 45°: further out, a pinhole spends most pixels on stretched edges


@dataclass(frozen=True)
class Lens:
    """A camera whose distortion follows OpenCV's rational model.

    distortion: k1, k2, p1, p2, k3, k4, k5, k6. Those left out are 0.
    max_radius: the tangent of the angle from the axis beyond which the model does not hold.
    cross_factor: multiplies the tangential xy terms. Early Azure Kinects ("Rational6KT") have 1.
    centre: x/z and y/z of the centre of distortion, which is off the axis in those same devices.
    """

    pinhole: Pinhole
    width: int
    height: int
    distortion: tuple[float, ...] = ()
    max_radius: float = 1.7
    cross_factor: float = 2.0
    centre: tuple[float, float] = (0.0, 0.0)

    @property
    def coefficients(self) -> tuple[float, ...]:
        """`distortion`, padded with zeros to eight numbers."""
        return (*self.distortion, *[0.0] * (8 - len(self.distortion)))

    @property
    def centred(self) -> Pinhole:
        """The pinhole whose principal point is the centre of distortion."""
        camera, (x, y) = self.pinhole, self.centre
        return replace(camera, cx=camera.cx + camera.fx * x, cy=camera.cy + camera.fy * y)

    def project(self, points_mm: np.ndarray) -> np.ndarray:
        """The pixels (..., 2) at which points (..., 3) are seen; NaN outside the model."""
        x, y, z = np.moveaxis(np.asarray(points_mm, float), -1, 0)
        z = np.where(z > 0, z, np.nan)
        x, y = x / z - self.centre[0], y / z - self.centre[1]
        across, down = self._distort(x, y)
        pixels = self.centred.project(np.stack([across, down, np.ones_like(z)], axis=-1))
        return np.where((np.hypot(x, y) <= self.max_radius)[..., None], pixels, np.nan)

    def unproject(self, x: np.ndarray, y: np.ndarray, depth_mm: np.ndarray) -> np.ndarray:
        """The points (..., 3) seen at pixels x, y; NaN across and down outside the model."""
        x, y, depth_mm = np.broadcast_arrays(x, y, depth_mm)
        camera = self.centred
        across, down = (x.ravel() - camera.cx) / camera.fx, (y.ravel() - camera.cy) / camera.fy
        rays = self._undistort(across, down) + np.reshape(self.centre, (2, 1))
        return np.stack([*(ray.reshape(x.shape) * depth_mm for ray in rays), depth_mm], axis=-1)

    def rays(self) -> np.ndarray:
        """x/z and y/z of every pixel, (height, width, 2)."""
        columns, rows = np.arange(self.width), np.arange(self.height)[:, None]
        return self.unproject(columns, rows, np.ones(1))[..., :2]

    def straightened(self) -> "Lens":
        """A lens with no distortion, this focal length and this field of view, up to 90°."""
        camera = self.pinhole
        corners = self.unproject(np.array([0, camera.cx]), np.array([camera.cy, 0]), np.ones(1))
        reach = np.fmin(-corners.diagonal(), _WIDEST_PINHOLE)
        cx, cy = round(reach[0] * camera.fx), round(reach[1] * camera.fy)
        return Lens(Pinhole(camera.fx, camera.fy, cx, cy), 2 * cx, 2 * cy)

    def _radial(self, r2: np.ndarray) -> np.ndarray:
        k1, k2, _, _, k3, k4, k5, k6 = self.coefficients
        return (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))

    def _distort(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        p1, p2 = self.coefficients[2:4]
        r2, cross = x * x + y * y, self.cross_factor * x * y
        scale = self._radial(r2)
        return (
            x * scale + p1 * cross + p2 * (r2 + 2 * x * x),
            y * scale + p2 * cross + p1 * (r2 + 2 * y * y),
        )

    def _undistort(self, across: np.ndarray, down: np.ndarray) -> np.ndarray:
        """Invert `_distort` by Newton's method, with the slope of the radial part alone."""
        rays = np.full((2, len(across)), np.nan)
        pending, x, y = np.arange(len(across)), across, down
        with np.errstate(all="ignore"):  # pixels outside the model diverge, and stay NaN
            for _ in range(_NEWTON_STEPS):
                seen_x, seen_y = self._distort(x, y)
                miss_x, miss_y = across[pending] - seen_x, down[pending] - seen_y
                done = abs(miss_x) + abs(miss_y) < _CONVERGED_PX / self.pinhole.fx
                r2 = x * x + y * y
                scale = self._radial(r2)
                slope = 2 * (self._radial(r2 + _STEP) - scale) / _STEP
                outward = slope * (x * miss_x + y * miss_y) / (scale + slope * r2)
                x, y = x + (miss_x - outward * x) / scale, y + (miss_y - outward * y) / scale
                found = done & (r2 <= self.max_radius**2)
                rays[0, pending[found]], rays[1, pending[found]] = x[found], y[found]
                pending, x, y = pending[~done], x[~done], y[~done]
        return rays
