"""Whether a mask or sunglasses hide part of a face. tools/train_covering.py trains the network."""

from functools import cache

import cv2
import numpy as np

from rgbd_app.face.face import probability
from rgbd_app.face.features import alignment
from rgbd_app.face.onnx_network import OnnxNetwork

_SIZE = (32, 40)

_network = cache(OnnxNetwork)


def covering(picture: np.ndarray, mesh: np.ndarray) -> tuple[float, float]:
    """How sure it is, from 0 to 1, that the mouth and nose are covered, and that the eyes are."""
    mouth, eyes = _network("covering")(network_input(picture, mesh))
    return probability(mouth), probability(eyes)


def network_input(picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """(5, 40, 32): the face warped to the mean shape, free of exposure and tint."""
    texture = alignment.texture(*alignment.face_crop(picture, mesh))
    logs = np.log(texture.image.clip(0) + 12)
    logs -= np.median(logs[8:48:2, 12:52:2], axis=(0, 1))
    grey = logs.mean(axis=2)
    detail = abs(grey - cv2.GaussianBlur(grey, (0, 0), 1.2))
    tints = 2 * (logs[..., ::2] - logs[..., 1:2])
    maps = np.tanh(np.dstack([grey, 8 * detail, tints]), dtype=np.float32)
    small = [cv2.resize(m, _SIZE, interpolation=cv2.INTER_AREA) for m in (maps, texture.weight)]
    return np.dstack(small).transpose(2, 0, 1).astype(np.float32)
