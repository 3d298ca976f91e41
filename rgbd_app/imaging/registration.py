"""Depth and infrared as the colour camera would have seen them."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.imaging.lens import Lens

# Neighbouring readings belong to one surface unless the slope between them exceeds this, tan 85°.
_STEEPEST_SURFACE = 12.0
# Whatever varies slowly is worked out on a coarse grid with this many cells across.
_CELLS_ACROSS = 160
# A pixel with no depth takes the nearest reading in a square of this many cells a side.
_HOLE_CELLS = 7
_FAR_MM = 2000  # the distance that is assumed if that square has no reading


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
        """Return the depth as the colour camera would see it, on that camera's distorted grid.

        The result is uint16, in millimetres along the colour camera's axis.

        The depth image is drawn as a mesh, so the result has no holes at any colour resolution.
        The nearest surface hides the others, and what the depth camera could not see stays 0.
        """
        from rgbd_app.imaging.mesh_drawing import draw_depth  # numba is slow to import

        lens = self.color_lens
        self._check_shape("depth", depth_mm)
        return draw_depth(
            np.array(depth_mm, np.float32, order="C"),
            self._depth_rays,
            np.array(self.translation_mm, np.float32),
            _lens_parameters(lens),
            np.float32(_STEEPEST_SURFACE / self.depth_lens.pinhole.fx),
            lens.width,
            lens.height,
        )

    def register_infrared(
        self, infrared: np.ndarray, depth_mm: np.ndarray, registered_mm: np.ndarray
    ) -> np.ndarray:
        """Return the infrared image as the colour camera would see it, as uint16.

        `depth_mm` came with `infrared`, and `registered_mm` is what `register` made of it. Where
        there is no depth, as in eyes and hair, the nearest surface close by is used. What the depth
        camera could not see is 0.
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
            self._color_rays,
            np.array(self.to_depth(np.zeros(3)), np.float32),
            _lens_parameters(self.depth_lens),
        )

    def _check_shape(self, kind: str, image: np.ndarray) -> None:
        shape = (self.depth_lens.height, self.depth_lens.width)
        if image.shape != shape:
            raise InputError(
                f"The {kind} image has shape {image.shape}, but its calibration is for "
                f"{shape}; use the calibration that was recorded with it."
            )

    @cached_property
    def _color_rays(self) -> np.ndarray:
        """Each colour pixel's point at 1 mm, in the depth camera's axes: (3, height, width).

        The rays are interpolated from a coarse grid, because undistorting them all takes seconds.
        """
        lens = self.color_lens
        columns, rows = _cell_centres(lens.width), _cell_centres(lens.height)
        rays = lens.unproject(columns, rows[:, None], np.ones(1)) @ self.rotation
        planes = np.moveaxis(rays, -1, 0).astype(np.float32, order="C")
        return np.array([cv2.resize(plane, (lens.width, lens.height)) for plane in planes])

    @cached_property
    def _depth_rays(self) -> np.ndarray:
        """Each depth pixel's point at 1 mm, turned to the colour camera: (3, height, width)."""
        x, y = np.moveaxis(self.depth_lens.rays(), -1, 0)
        return np.array([a * x + b * y + c for a, b, c in self.rotation], np.float32)


def _cell_centres(n_pixels: int) -> np.ndarray:
    n_cells = min(n_pixels, 2 * _CELLS_ACROSS)
    return (np.arange(n_cells) + 0.5) * n_pixels / n_cells - 0.5


def _lens_parameters(lens: Lens) -> np.ndarray:
    """A lens as the compiled loops take it."""
    camera = lens.centred
    numbers = (camera.fx, camera.fy, camera.cx, camera.cy, lens.max_radius, lens.cross_factor)
    return np.array([*numbers, *lens.centre, *lens.coefficients], np.float32)
