"""The shape of the bare, resting face, read from depth by a network.

The network learnt from generated heads (tools/train_shape.py), so it favours nobody whom a model is
trained or calibrated on. For a hidden face it gives the average shape, which is 0.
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
    """Return the shape's principal components. Each has a standard deviation of 1 at most."""
    return _network("shape")(shape_input(surface))


def shape_input(surface: Aligned) -> np.ndarray:
    """Return the network's input (3, 96, 40): offset from the mean face, detail and weight."""
    offset = (surface.image - mean_face().surface_mm).astype(np.float32)
    detail = (offset - cv2.GaussianBlur(offset, (0, 0), 4))[HALF_FACE]
    seen = np.minimum(surface.weight[HALF_FACE] * 10, 1)
    maps = [3 * np.tanh(offset[HALF_FACE] / 20), 2 * np.tanh(detail / 4)]
    return np.stack([*(each * seen for each in maps), np.sqrt(surface.weight[HALF_FACE])])
