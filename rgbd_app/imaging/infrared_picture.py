"""Infrared as an RGB uint8 picture for people to look at."""

import numpy as np

from rgbd_app.imaging.pictures import light_picture

_SATURATED = 65535


def infrared_picture(infrared: np.ndarray) -> np.ndarray:
    """Scaled by its own bright parts, since sensors' scales differ and glints reach their top."""
    step = 1 + max(infrared.shape) // 128
    levels = infrared[::step, ::step]
    levels = levels[(levels > 0) & (levels < _SATURATED)]
    white = np.percentile(levels, 99.5) if levels.size else _SATURATED
    return light_picture(infrared / np.float32(white))
