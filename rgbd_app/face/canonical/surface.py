"""A head's surface in a crop: the readings, cleaned and completed by the fitted head."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgbd_app.face.canonical.crop import Crop
from rgbd_app.face.canonical.outline import on_person
from rgbd_app.imaging.arrays import blurred, linear_step, unit
from rgbd_app.imaging.holes import fill_holes
from rgbd_app.imaging.normals import smooth_depth, surface_normals

# The fitted head gives the face's detail, so the readings are smoothed more there than elsewhere.
_FACE_SMOOTHING_MM = 9.0
_SMOOTHING_MM = 6.0
# A reading that is this far from the fitted face is an outlier.
_STRAY_MM = 15.0
# Readings are of hair at the first distance from the fitted head, and of skin at the second.
_BARE_MM = (12.0, 6.0)


@dataclass(frozen=True, eq=False)
class Surface:
    """A head's depth and normals on the crop's grid, without holes.

    The normals are in the viewer's axes.
    """

    crop: Crop

    @cached_property
    def depth_mm(self) -> np.ndarray:
        crop, rendering = self.crop, self.crop.rendering
        fitted = fill_holes(np.where(rendering.mask, rendering.z, 0), rendering.mask)
        if crop.depth_mm is None:
            return self._blend(blurred(fitted, _SMOOTHING_MM / crop.pixel_mm), fitted)
        known, offset = on_person(crop), crop.depth_mm - fitted
        around = np.where(known, crop.depth_mm, fitted)
        around = fill_holes(around, np.maximum(known, 0.1 * rendering.mask))
        around = blurred(around, _SMOOTHING_MM / crop.pixel_mm)
        weight = known * crop.on_face * (abs(offset) < _STRAY_MM)
        total, count = (
            blurred(each, _FACE_SMOOTHING_MM / crop.pixel_mm) for each in (offset * weight, weight)
        )
        return self._blend(around, fitted + total / (count + 0.1))

    @cached_property
    def fitted_normals(self) -> np.ndarray:
        """The fitted head's normals on the face and bare skin, and the depth's elsewhere."""
        crop, rendering = self.crop, self.crop.rendering
        bare = crop.on_face
        if crop.depth_mm is not None:
            read = (rendering.mask & (crop.depth_mm > 0)).astype(np.float32)
            offset = np.clip(crop.depth_mm - rendering.z, -2 * _STRAY_MM, 2 * _STRAY_MM) * read
            offset = blurred(offset, 2) / (blurred(read, 2) + 1e-3)
            bare = np.maximum(bare, linear_step(abs(offset), *_BARE_MM))
        # The normals are extended beyond the head's rim. Otherwise, enlarging the image would turn
        # the rim to face the camera.
        own = fill_holes(
            np.dstack([rendering.interpolate(crop.head.normals), bare]), rendering.mask
        )
        share = own[..., 3] * linear_step(blurred(rendering.mask.astype(np.float32), 1), 0.05, 0.3)
        around = self._normals(self.depth_mm)
        return unit(around + (own[..., :3] - around) * share[..., None])

    @cached_property
    def measured_normals(self) -> np.ndarray | None:
        """The normals of the smoothed readings alone, or None without depth."""
        if (depth := self.crop.depth_mm) is None:
            return None
        return self._normals(smooth_depth(depth * on_person(self.crop), self.crop.pixel_mm))

    @cached_property
    def _face(self) -> np.ndarray:
        return linear_step(blurred(self.crop.on_face, 1), 0.4, 1) * self.crop.rendering.mask

    def _blend(self, around: np.ndarray, face: np.ndarray) -> np.ndarray:
        return around + (face - around) * self._face

    def _normals(self, depth_mm: np.ndarray) -> np.ndarray:
        return surface_normals(depth_mm, self.crop.camera, line_of_sight=self.crop.head.sight)
