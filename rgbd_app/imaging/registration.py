"""Depth as the colour camera would have measured it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.imaging.lens import Lens

# Neighbouring readings are one surface unless it would be seen more edge-on than this, tan 85°.
_STEEPEST_SURFACE = 12.0


@dataclass(frozen=True, eq=False)
class Registration:
    """Two cameras, and the motion between them: P_colour = rotation · P_depth + translation_mm."""

    depth_lens: Lens
    color_lens: Lens
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    translation_mm: np.ndarray = field(default_factory=lambda: np.zeros(3))

    def to_color(self, points_mm: np.ndarray) -> np.ndarray:
        """Points (..., 3) of the depth camera, in the colour camera's coordinates."""
        return points_mm @ self.rotation.T + self.translation_mm

    def to_depth(self, points_mm: np.ndarray) -> np.ndarray:
        return (points_mm - self.translation_mm) @ self.rotation

    def register(self, depth_mm: np.ndarray) -> np.ndarray:
        """Whole millimetres along the colour camera's axis, uint16, on its own distorted grid.

        The depth image is drawn as a mesh, so the result has no holes at any colour resolution.
        The nearest surface hides the others, and what the depth camera could not see stays 0.
        """
        from rgbd_app.imaging.mesh_drawing import draw_depth  # numba is slow to import

        lens, camera = self.color_lens, self.color_lens.centred
        if depth_mm.shape != self._rays.shape[1:]:
            raise InputError(
                f"The depth image has shape {depth_mm.shape}, but its calibration is for "
                f"{self._rays.shape[1:]}; use the calibration that was recorded with it."
            )
        optics = (camera.fx, camera.fy, camera.cx, camera.cy, lens.max_radius, lens.cross_factor)
        return draw_depth(
            np.array(depth_mm, np.float32, order="C"),
            self._rays,
            np.array(self.translation_mm, np.float32),
            np.array([*optics, *lens.centre, *lens.coefficients], np.float32),
            np.float32(_STEEPEST_SURFACE / self.depth_lens.pinhole.fx),
            lens.width,
            lens.height,
        )

    @cached_property
    def _rays(self) -> np.ndarray:
        """Each depth pixel's point at 1 mm, turned to the colour camera: (3, height, width)."""
        x, y = np.moveaxis(self.depth_lens.rays(), -1, 0)
        return np.array([a * x + b * y + c for a, b, c in self.rotation], np.float32)
