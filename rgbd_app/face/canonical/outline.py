"""Which pixels of a crop are the person: from the fitted head, the depth and the colour."""

import threading
from functools import cache

import cv2
import numpy as np

from rgbd_app.face.canonical.crop import Crop, resized
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.finding.tflite import Network
from rgbd_app.imaging.arrays import blurred, linear_step

# A head and shoulders lie within this range of depth, relative to the face's.
PERSON_MM = (-130.0, 175.0)
_HAIR_MM = 45.0  # how far hair stands off the skull
# The segmentation counts less and less over this range of distance outside the shape.
_REACH_MM = (25.0, 90.0)
# The edge of the depth, or of the fitted head, may be this far from the true edge.
_EDGE_MM = 9.0
_NETWORK_SIDE = 256
_NETWORK_LOCK = threading.Lock()
# The whole outline is smoothed by the first of these, and tufts of hair by the second.
_SMOOTHING_MM = (4.5, 11.0)
# Tufts of hair begin within this range of height above the chin.
_ABOVE_EARS_MM = (125.0, 160.0)
_OVERHANG_MM = 15.0  # how far the fitted head may reach beyond a face in profile
_STEEPEST = 5.0  # millimetres of depth for each one across: no sensor reads a steeper surface
_EARS_MM = 60.0  # how far the ears are behind the face


def on_person(crop: Crop) -> np.ndarray:
    """Return a mask of the pixels whose depth is within the range of the person."""
    if crop.depth_mm is None:
        return np.zeros(crop.shape, bool)
    near, far = crop.head.pose.translation_mm[2] + PERSON_MM
    return (crop.depth_mm > max(near, 0)) & (crop.depth_mm < far)


def neck_fade(crop: Crop) -> np.ndarray:
    """Return an opacity that fades out a photograph's neck, since its shoulders are unknown.

    With depth, it is 1 everywhere.
    """
    if crop.depth_mm is not None:
        return np.ones(crop.shape, np.float32)
    return linear_step(_below_chin_mm(crop), 28, 4).astype(np.float32)


def outline(crop: Crop) -> np.ndarray:
    """Return a smooth image, from 0 to 1, that is above 0.5 on the person."""
    shape = _by_shape(crop)
    field = shape.astype(np.float32) if crop.color is None else _by_color(crop, shape)
    fine, rounded = (blurred(field, each / crop.pixel_mm) for each in _SMOOTHING_MM)
    field = fine - (fine - rounded).clip(0) * linear_step(-_below_chin_mm(crop), *_ABOVE_EARS_MM)
    return blurred(_filled_component(field > 0.5, crop.on_face).astype(np.float32), 1.6)


def _by_color(crop: Crop, shape: np.ndarray) -> np.ndarray:
    """Refine the mask `shape` by the segmentation network, giving values from 0 to 1.

    The network also takes in neighbours and patches of wall, so it may add only what could be hair.
    """
    rendering, pixel_mm, person = crop.rendering, crop.pixel_mm, _segmented(crop)
    scalp = rendering.mask & (rendering.interpolate(head_model().scalp) > 0.3)
    beyond_mm = _distance(~shape) * pixel_mm
    sure = (crop.on_face > 0.5) & (crop.head.in_profile == 0)
    if crop.depth_mm is None:
        close = linear_step(beyond_mm, _HAIR_MM / 2, _EDGE_MM)
        allowed = np.maximum(close, _like_hair(crop, scalp * person))
    else:
        near_scalp = _distance(~scalp) * pixel_mm < _HAIR_MM
        allowed = np.maximum(near_scalp, linear_step(beyond_mm, _EDGE_MM, 0))
        sure |= shape & (crop.depth_mm > 0)
    field = linear_step(person - 0.55 * linear_step(beyond_mm, *_REACH_MM), 0.3, 0.7) * allowed
    field = np.maximum(field, linear_step(_distance(sure) * pixel_mm, _EDGE_MM, 2 * _EDGE_MM))
    return (field + (shape - field) * crop.blank).astype(np.float32)


def _like_hair(crop: Crop, scalp: np.ndarray) -> np.ndarray:
    """1 where the colour is at least as near to the scalp's as to the face's, falling to 0."""
    color = np.log(blurred(crop.inpainted.astype(np.float32), 1) + 20)
    hair, skin = (
        np.linalg.norm(color - np.average(color, (0, 1), part + 1e-9), axis=2)
        for part in (scalp, crop.on_face)
    )
    return linear_step(hair - skin, 0.5, 0.1)


def _below_chin_mm(crop: Crop) -> np.ndarray:
    pose = crop.head.pose
    middle, neck = crop.camera.project(pose.to_camera(np.array([[0, 0, 40], [0, 100, 40]])))
    down = (neck - middle) / np.square(neck - middle).sum() * 100
    rows, columns = np.indices(crop.shape)
    below_mm = (columns - middle[0]) * down[0] + (rows - middle[1]) * down[1]
    return below_mm - below_mm[crop.on_face > 0.5].max(initial=90)


def _by_shape(crop: Crop) -> np.ndarray:
    """The person according to the depth and the fitted head, both of which miss hair."""
    rendering, pixel_mm = crop.rendering, crop.pixel_mm
    if crop.depth_mm is None:
        return rendering.mask
    missing = crop.depth_mm == 0
    skull = rendering.mask & (rendering.interpolate(head_model().bust) > 0.5)
    flying = _flying_pixels(crop) & ~skull & (_distance(~skull) * pixel_mm < _HAIR_MM)
    likely = on_person(crop) & ~flying | (skull & missing)
    likely |= (crop.on_face > 0.5) & (crop.depth_mm < rendering.z)
    overhang = _distance(rendering.mask) * pixel_mm < _OVERHANG_MM * crop.head.in_profile
    likely &= ~(overhang & missing & (crop.on_face > 0.5))
    return _filled_component(blurred(likely.astype(np.float32), 1) > 0.5, crop.on_face)


def _segmented(crop: Crop) -> np.ndarray:
    """How likely each pixel is to be of a person, by MediaPipe's selfie segmentation."""
    image = cv2.resize(crop.inpainted_at(_NETWORK_SIDE), (_NETWORK_SIDE, _NETWORK_SIDE))
    with _NETWORK_LOCK:
        (person,) = _network()(image.astype(np.float32) / 255)
    return resized(person[..., 0], crop.shape)


@cache
def _network() -> Network:
    return Network("selfie_segmentation.tflite")


def _flying_pixels(crop: Crop) -> np.ndarray:
    """Readings that trail from the head towards the background, as time of flight leaves them."""
    assert crop.depth_mm is not None
    depth_mm, around = crop.depth_mm, np.ones((3, 3), np.uint8)
    nearest = cv2.erode(np.where(depth_mm > 0, depth_mm, np.inf), around)
    steep = cv2.dilate(depth_mm, around) - nearest > _STEEPEST * 2 * crop.pixel_mm
    return steep & (depth_mm > crop.head.pose.translation_mm[2] + _EARS_MM)


def _distance(mask: np.ndarray) -> np.ndarray:
    """From each pixel of `mask` to the nearest outside it."""
    return np.minimum(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3), 1000)


def _filled_component(mask: np.ndarray, face: np.ndarray) -> np.ndarray:
    """The part of `mask` that holds most of the face, with what it encloses."""
    outlines, _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    parts = [
        cv2.drawContours(np.zeros(mask.shape, np.uint8), [each], -1, 1, cv2.FILLED) > 0
        for each in sorted(outlines, key=cv2.contourArea)[-3:]
    ]
    return max(parts, key=lambda part: face[part].sum(), default=mask)
