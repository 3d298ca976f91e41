"""Giving hair to the fitted head, which is bald."""

from dataclasses import replace

import numpy as np

from rgbd_app.face.canonical.crop import Crop
from rgbd_app.face.canonical.fitting import FittedHead
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.outline import on_person
from rgbd_app.imaging.arrays import blurred, linear_step, sample, unit
from rgbd_app.imaging.grid_surface import grid_normals
from rgbd_app.imaging.holes import fill_holes

_THICKNESS_MM = np.arange(-12, 36, 4, dtype=np.float32)  # the thicknesses that are tried
_NECK_AXIS_MM, _NECK_RADIUS_MM = np.array([0, 100], np.float32), 66.0  # x and z


def with_hair(crop: Crop, outline: np.ndarray) -> FittedHead:
    """Return the crop's head, with its scalp pushed out to the person's outline and depth."""
    head, model = crop.head, head_model()
    smooth = blurred(head.shape_mm, 2)
    outward = unit(blurred(grid_normals(smooth), 1.5))
    outward[0] = 0, -1, 0
    across, up, facing = np.moveaxis(outward @ head.to_viewer.T, 2, 0)

    # At the skull's rim, the thickness is how far the person's outline lies beyond it.
    step = np.dstack([across, -up]) / crop.pixel_mm
    framed = np.pad(outline, 1)
    inside = [
        linear_step(sample(framed, crop.pixels + 1 + t * step), 0.5, 0.8) for t in _THICKNESS_MM
    ]
    thickness = _THICKNESS_MM[0] - 2 + 4 * np.minimum.accumulate(inside).sum(axis=0)
    weight = linear_step(abs(facing), 0.3, 0.1) * crop.inside
    total = thickness * weight
    # Where the head faces the camera, it is how far the depth lies in front of the skull.
    if crop.depth_mm is not None:
        in_front_mm = (head.points_mm[..., 2] - sample(crop.depth_mm, crop.pixels)) * facing
        has_reading = sample(on_person(crop).astype(np.float32), crop.pixels) > 0.99
        depth_weight = 0.4 * has_reading * crop.visibility * linear_step(facing, 0.4, 0.7)
        total += depth_weight * in_front_mm.clip(_THICKNESS_MM[0], _THICKNESS_MM[-1])
        weight += depth_weight
    # Where little was seen, the other side of the head gives the thickness.
    mirror_share = 1 - 0.8 * np.minimum(blurred(weight, 2) * 3, 1)
    total, weight = total + mirror_share * total[:, ::-1], weight + mirror_share * weight[:, ::-1]
    free = (1 - model.face) * (model.scalp + (1 - model.scalp) * model.bust * 0.7)
    thickness = total / np.maximum(weight, 1e-6) * free
    thickness = blurred(fill_holes(thickness, np.maximum(weight.clip(0, 1), model.face)), 1.8)
    thickness *= 1 - model.face
    # The columns meet at the crown, so they must all have the same thickness there.
    crown = linear_step(model.mean_mm[..., 1], -125, -136)
    thickness += (np.average(thickness, weights=crown) - thickness) * crown
    # Thick hair covers the ears, so the smoothed shape is used under it.
    shape = head.shape_mm + (smooth - head.shape_mm) * linear_step(thickness, 6, 16)[..., None]
    shape += outward * thickness[..., None]
    shape += (_without_shoulders(blurred(shape, 1.5)) - shape) * linear_step(model.bust, 1, 0.8)[
        ..., None
    ]
    shape[:, [0, -1]] = shape[:, [0, -1]].mean(axis=1, keepdims=True)  # closed at the back
    shape[0] = shape[0].mean(axis=0)
    return replace(head, shape_mm=shape.astype(np.float32))


def _without_shoulders(shape_mm: np.ndarray) -> np.ndarray:
    """Narrow the shape to the neck's width, because shoulders should not turn with the head."""
    around = shape_mm[..., ::2] - _NECK_AXIS_MM
    radius = np.linalg.norm(around, axis=2, keepdims=True)
    shape_mm[..., ::2] = _NECK_AXIS_MM + around * _NECK_RADIUS_MM / radius.clip(_NECK_RADIUS_MM)
    return shape_mm
