"""Whether a mask or sunglasses hide part of a face. tools/train_covering.py trains the network."""

from enum import Enum, auto
from functools import cache

import cv2
import numpy as np

from rgbd_app.face.face import probability
from rgbd_app.face.features import alignment
from rgbd_app.face.onnx_network import OnnxNetwork

_SIZE = (32, 40)
_COVERED, _SURELY_COVERED = 0.4, 0.98

_network = cache(OnnxNetwork)


class Covering(Enum):
    MASK = auto()
    SUNGLASSES = auto()
    OTHER = auto()


def find_covering(picture: np.ndarray, mesh: np.ndarray) -> Covering | None:
    """Return what hides the eyes, or the mouth and nose. The face must be sharp and not small.

    The network often takes a hand, hair or another head for a mask or sunglasses. Those two
    cover both sides alike, so each half of the face must show them when joined to its mirror image.
    """
    whole = network_input(picture, mesh)
    if _confidences(whole).max() <= _COVERED:
        return None
    left, right = np.split(whole, 2, axis=2)
    mirrored = np.dstack([left, left[..., ::-1]]), np.dstack([right[..., ::-1], right])
    mouth, eyes = np.min([_confidences(each) for each in mirrored], axis=0)
    if max(mouth, eyes) <= _SURELY_COVERED:
        return Covering.OTHER
    return Covering.MASK if mouth > eyes else Covering.SUNGLASSES


def _confidences(maps: np.ndarray) -> np.ndarray:
    """Return the probabilities that the mouth and nose are covered, and that the eyes are."""
    return np.array([probability(logit) for logit in _network("covering")(maps)])


def network_input(picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """Return maps (5, 40, 32) of the face in the mean shape, without its exposure and tint."""
    texture = alignment.texture(*alignment.face_crop(picture, mesh))
    logs = np.log(texture.image.clip(0) + 12)
    logs -= np.median(logs[8:48:2, 12:52:2], axis=(0, 1))
    grey = logs @ np.full(3, 1 / 3, np.float32)
    detail = abs(grey - cv2.GaussianBlur(grey, (0, 0), 1.2))
    tints = 2 * (logs[..., ::2] - logs[..., 1:2])
    maps = np.tanh(np.dstack([grey, 8 * detail, tints]), dtype=np.float32)
    small = [cv2.resize(m, _SIZE, interpolation=cv2.INTER_AREA) for m in (maps, texture.weight)]
    return np.dstack(small).transpose(2, 0, 1).astype(np.float32)
