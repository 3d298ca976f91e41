"""Which pixels of a crop are the person: from the fitted head, the depth and the colour."""

import cv2
import numpy as np

from rgbd_app.face.canonical.crop import Crop
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.imaging.grid_surface import blurred, dot, ramp
from rgbd_app.imaging.holes import fill_holes

PERSON_MM = (-130.0, 175.0)  # the depths, from the face's, that belong to a head and shoulders
_HAIR_MM = 36.0  # how far hair that the depth does not show is looked for around the skull
_EDGE_MM = 9.0  # how far from the true edge the depth's or the fitted head's may be
_UNLIKE = 55.0  # pixel values: a rim this far from the person's colours is background, seen or not
_SMOOTHING_MM = 5.5
_OVERHANG_MM = 15.0  # how far the fitted head may reach beyond a face in profile
_STEEPEST = 5.0  # millimetres of depth for each one across: no sensor reads a steeper surface
_EARS_MM = 60.0  # behind the face


def on_person(crop: Crop) -> np.ndarray:
    """The pixels whose depth is the person's."""
    if crop.depth_mm is None:
        return np.zeros(crop.shape, bool)
    near, far = crop.head.pose.translation_mm[2] + PERSON_MM
    return (crop.depth_mm > max(near, 0)) & (crop.depth_mm < far)


def fading(crop: Crop) -> np.ndarray:
    """1, but for a photograph it falls to 0 down the neck: nothing says where its shoulders are."""
    if crop.depth_mm is not None:
        return np.ones(crop.shape, np.float32)
    pose = crop.head.pose
    middle, neck = crop.camera.project(pose.to_camera(np.array([[0, 0, 40], [0, 100, 40]])))
    down = (neck - middle) / np.square(neck - middle).sum() * 100
    rows, columns = np.indices(crop.shape)
    below_mm = (columns - middle[0]) * down[0] + (rows - middle[1]) * down[1]
    lowest = below_mm[crop.on_face > 0.5].max(initial=90)
    return ramp(below_mm, lowest + 28, lowest + 4).astype(np.float32)


def outline(crop: Crop) -> np.ndarray:
    """A smooth field that is over 0.5 on the person."""
    model, drawing, pixel_mm = head_model(), crop.drawing, crop.pixel_mm
    head = drawing.mask
    near_hair = _distance(~head | (drawing.show(model.scalp) < 0.3)) * pixel_mm < _HAIR_MM
    if crop.depth_mm is None:
        likely, unknown = head, near_hair
    else:
        measured, missing = on_person(crop), crop.depth_mm == 0
        skull = head & (drawing.show(model.bust) > 0.5)
        flying = _flying(crop) & ~skull & (_distance(~skull) * pixel_mm < _HAIR_MM + _EDGE_MM)
        likely = measured & ~flying | (skull & missing)
        likely |= (crop.on_face > 0.5) & (crop.depth_mm < drawing.z)
        overhang = _distance(head) * pixel_mm < _OVERHANG_MM * crop.head.in_profile
        likely &= ~(overhang & missing & (crop.on_face > 0.5))
        unknown = (near_hair | skull) & (missing | flying)
    likely = _solid(blurred(likely.astype(np.float32), 1) > 0.5, crop.on_face)
    field = likely.astype(np.float32)
    if crop.color is not None:
        blank, outward = crop.blank, _distance(~likely) * pixel_mm
        sure = likely if crop.depth_mm is None else _solid(likely & ~unknown, crop.on_face)
        inside, outside = _distance(sure) * pixel_mm > _EDGE_MM, (outward > _EDGE_MM) & ~unknown
        own, other = _differences(crop.mended, inside & (blank < 0.5), outside & (blank < 0.9))
        tone = cv2.mean(crop.mended, (crop.on_face > 0.5).astype(np.uint8))[:3]
        skin = crop.mended - np.array(tone, np.float32)
        own, other = np.minimum(own, dot(skin, skin)), np.minimum(other, _UNLIKE**2)
        vote = (other - own) / (other + own + 200) * (1 - blank)
        lean = np.where(likely, 0.35 + 0.4 * crop.on_face, -0.25 - outward / (2 * _HAIR_MM))
        field = np.where(inside | outside, field, ramp(vote + lean, -0.15, 0.15))
    field = blurred(field, _SMOOTHING_MM / pixel_mm)
    return blurred(_solid(field > 0.5, crop.on_face).astype(np.float32), 1.6)


def _flying(crop: Crop) -> np.ndarray:
    """Readings that trail from the head towards the background, as time of flight leaves them."""
    assert crop.depth_mm is not None
    depth_mm, around = crop.depth_mm, np.ones((3, 3), np.uint8)
    nearest = cv2.erode(np.where(depth_mm > 0, depth_mm, np.inf), around)
    steep = cv2.dilate(depth_mm, around) - nearest > _STEEPEST * 2 * crop.pixel_mm
    return steep & (depth_mm > crop.head.pose.translation_mm[2] + _EARS_MM)


def _differences(
    color: np.ndarray, inside: np.ndarray, outside: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's squared distance in colour from the person nearby, and from the background."""
    full, coarse = color.astype(np.float32), np.s_[::2, ::2]
    gaps = (
        full - cv2.resize(fill_holes(full[coarse], known[coarse]), color.shape[1::-1])
        for known in (inside, outside)
    )
    own, other = (dot(gap, gap) for gap in gaps)
    return own, other


def _distance(mask: np.ndarray) -> np.ndarray:
    """From each pixel of `mask` to the nearest outside it."""
    return np.minimum(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3), 1000)


def _solid(mask: np.ndarray, face: np.ndarray) -> np.ndarray:
    """The part of `mask` that holds most of the face, with what it encloses."""
    outlines, _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    parts = [
        cv2.drawContours(np.zeros(mask.shape, np.uint8), [each], -1, 1, cv2.FILLED) > 0
        for each in sorted(outlines, key=cv2.contourArea)[-3:]
    ]
    return max(parts, key=lambda part: face[part].sum(), default=mask)
