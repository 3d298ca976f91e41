"""Infrared as a grey photograph, whatever its scale, its fall with distance and its glints."""

import cv2
import numpy as np

from rgbd_app.imaging.frame import Box

_GAMMA = 2.2
_SKIN_LIGHT = 0.42  # of white, which leaves room for the nose and forehead
_COARSE_PIXELS = 48  # the local level is worked out on a picture this small


def exposed_for(infrared: np.ndarray, box: Box) -> np.ndarray:
    """RGB uint8, exposed for what fills the middle of `box`."""
    middle = infrared[box.grown(0.6).slices(infrared.shape)]
    lit = middle[middle > 0]
    level = float(np.median(lit)) if lit.size else 1.0
    levels = np.arange(int(infrared.max()) + 1, dtype=np.float32)
    return cv2.cvtColor(_grey(levels / level)[infrared], cv2.COLOR_GRAY2RGB)


def exposed_evenly(infrared: np.ndarray) -> np.ndarray:
    """RGB uint8 in which near and far things are equally bright, for finding faces."""
    step = max(max(infrared.shape) // _COARSE_PIXELS, 1)
    coarse = cv2.medianBlur(np.ascontiguousarray(infrared[::step, ::step]), 3).astype(np.float32)
    # Weighted by brightness, so that a dark wall does not overexpose the face before it.
    squares, values = (cv2.GaussianBlur(each, (0, 0), 4) for each in (coarse**2, coarse))
    level = cv2.resize(squares / np.maximum(values, 1e-6), infrared.shape[::-1])
    return cv2.cvtColor(_grey(infrared / np.maximum(level, 1)), cv2.COLOR_GRAY2RGB)


def _grey(light: np.ndarray) -> np.ndarray:
    """Never 0, which in a picture stands for a pixel that the camera did not see."""
    return (
        (1.5 + 254 * cv2.pow(np.minimum(light * _SKIN_LIGHT, 1), 1 / _GAMMA))
        .astype(np.uint8)
        .reshape(light.shape)
    )
