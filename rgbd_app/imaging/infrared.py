"""Making infrared look like a grey photograph, for the networks that were trained on those.

The result does not depend on the sensor's scale, on the distance or on glints.
"""

import cv2
import numpy as np

from rgbd_app.imaging.frame import Box
from rgbd_app.imaging.pictures import GAMMA

# Skin is exposed to this share of white, which leaves room for a brighter nose and forehead.
_SKIN_LIGHT = 0.42
_COARSE_PIXELS = 48  # the local brightness is worked out on a picture this small


def exposed_for(infrared: np.ndarray, box: Box) -> np.ndarray:
    """Return RGB uint8, exposed for what fills the middle of `box`."""
    middle = infrared[box.grown(0.6).slices(infrared.shape)]
    lit = middle[middle > 0]
    brightness = float(np.median(lit)) if lit.size else 1.0
    values = np.arange(int(infrared.max()) + 1, dtype=np.float32)
    return cv2.cvtColor(_grey(values / brightness)[infrared], cv2.COLOR_GRAY2RGB)


def exposed_evenly(infrared: np.ndarray) -> np.ndarray:
    """Return RGB uint8 in which near and far things are equally bright, for finding faces."""
    step = max(max(infrared.shape) // _COARSE_PIXELS, 1)
    coarse = cv2.medianBlur(np.ascontiguousarray(infrared[::step, ::step]), 3).astype(np.float32)
    # Weighted by brightness, so that a dark wall does not overexpose the face before it.
    squares, values = (cv2.GaussianBlur(each, (0, 0), 4) for each in (coarse**2, coarse))
    brightness = cv2.resize(squares / np.maximum(values, 1e-6), infrared.shape[::-1])
    return cv2.cvtColor(_grey(infrared / np.maximum(brightness, 1)), cv2.COLOR_GRAY2RGB)


def _grey(light: np.ndarray) -> np.ndarray:
    """Encode light as pixel values from 1 up, because 0 marks what the camera did not see."""
    encoded = cv2.pow(np.minimum(light * _SKIN_LIGHT, 1), 1 / GAMMA)
    return (1.5 + 254 * encoded).astype(np.uint8).reshape(light.shape)
