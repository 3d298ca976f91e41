"""Depth and infrared as the colour camera would have seen them."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.imaging.lens import Lens

# Neighbouring readings are one surface unless it would be seen more edge-on than this, tan 85°.
_STEEPEST_SURFACE = 12.0
_CELLS_ACROSS = 160  # of the coarse grid on which smooth things are worked out
_HOLE_CELLS = 7  # the side of the square in which a hole looks for a reading
_FAR_MM = 2000  # for pixels with no reading in that square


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

        lens = self.color_lens
        self._check_shape("depth", depth_mm)
        return draw_depth(
            np.array(depth_mm, np.float32, order="C"),
            self._rays,
            np.array(self.translation_mm, np.float32),
            _optics(lens),
            np.float32(_STEEPEST_SURFACE / self.depth_lens.pinhole.fx),
            lens.width,
            lens.height,
        )

    def carry(
        self, infrared: np.ndarray, depth_mm: np.ndarray, registered_mm: np.ndarray
    ) -> np.ndarray:
        """The picture that came with `depth_mm`, on the grid of its registered form, uint16.

        Where there is no depth, as in eyes and hair, the nearest surface close by stands in. What
        the depth camera could not see is 0.
        """
        from rgbd_app.imaging.mesh_drawing import fetch_pixels

        self._check_shape("infrared", infrared)
        cell = max(self.color_lens.width // _CELLS_ACROSS, 1)
        coarse = registered_mm[::cell, ::cell]
        nearby = np.where(coarse > 0, coarse, _FAR_MM).astype(np.float32)
        return fetch_pixels(
            np.array(infrared, np.uint16, order="C"),
            np.array(depth_mm, np.float32, order="C"),
            registered_mm,
            cv2.erode(nearby, np.ones((_HOLE_CELLS, _HOLE_CELLS), np.uint8)),
            cell,
            self._rays_back,
            np.array(self.to_depth(np.zeros(3)), np.float32),
            _optics(self.depth_lens),
        )

    def _check_shape(self, kind: str, image: np.ndarray) -> None:
        shape = (self.depth_lens.height, self.depth_lens.width)
        if image.shape != shape:
            raise InputError(
                f"The {kind} image has shape {image.shape}, but its calibration is for "
                f"{shape}; use the calibration that was recorded with it."
            )

    @cached_property
    def _rays_back(self) -> np.ndarray:
        """As `_rays`, from colour to depth. Interpolated, as undistorting takes seconds."""
        lens = self.color_lens
        columns, rows = (
            (np.arange(cells) + 0.5) * size / cells - 0.5
            for size in (lens.width, lens.height)
            for cells in [min(size, 2 * _CELLS_ACROSS)]
        )
        rays = lens.unproject(columns, rows[:, None], np.ones(1)) @ self.rotation
        planes = np.moveaxis(rays, -1, 0).astype(np.float32, order="C")
        return np.array([cv2.resize(plane, (lens.width, lens.height)) for plane in planes])

    @cached_property
    def _rays(self) -> np.ndarray:
        """Each depth pixel's point at 1 mm, turned to the colour camera: (3, height, width)."""
        x, y = np.moveaxis(self.depth_lens.rays(), -1, 0)
        return np.array([a * x + b * y + c for a, b, c in self.rotation], np.float32)


def _optics(lens: Lens) -> np.ndarray:
    """A lens as the compiled loops take it."""
    camera = lens.centred
    numbers = (camera.fx, camera.fy, camera.cx, camera.cy, lens.max_radius, lens.cross_factor)
    return np.array([*numbers, *lens.centre, *lens.coefficients], np.float32)
