"""The shape of the bare, resting face, read from depth by a network.

Its people were all generated (tools/train_shape.py), so it favours nobody whom a model is
trained or calibrated on. Where the face is hidden it answers with the average, which is 0.
"""

from functools import cache

import cv2
import numpy as np

from rgbd_app.face.features.alignment import Aligned
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.onnx_network import OnnxNetwork

SHAPE_SIZE = 64
HALF_FACE = np.s_[12:108, 8:48]  # of the face grid, whose other half is a mirror image

_network = cache(OnnxNetwork)


def shape_measures(surface: Aligned) -> np.ndarray:
    """Principal components of the shape. Among people at large, each has a spread of 1 at most."""
    return _network("shape")(shape_input(surface))


def shape_input(surface: Aligned) -> np.ndarray:
    """(3, 96, 40): the offset from the mean face, its detail, and the weight."""
    offset = (surface.image - mean_face().surface_mm).astype(np.float32)
    detail = (offset - cv2.GaussianBlur(offset, (0, 0), 4))[HALF_FACE]
    seen = np.minimum(surface.weight[HALF_FACE] * 10, 1)
    maps = [3 * np.tanh(offset[HALF_FACE] / 20), 2 * np.tanh(detail / 4)]
    return np.stack([*(each * seen for each in maps), np.sqrt(surface.weight[HALF_FACE])])
