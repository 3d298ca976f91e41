"""Filling the gaps that sensors leave in depth and in registered colour."""

import cv2
import numpy as np


def fill_holes(image: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Return `image` as float32, with the pixels outside `valid` filled smoothly from the rest.

    image: (height, width) or (height, width, channels). With nothing valid the result is 0.
    """
    weight: np.ndarray = valid.astype(np.float32)
    if image.ndim == 3:
        weight = cv2.merge([weight] * image.shape[2])
    return _push_pull(image.astype(np.float32) * weight, weight)


def _push_pull(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    height, width = weight.shape[:2]
    if max(height, width) <= 2:
        mean = weighted.sum(axis=(0, 1)) / np.maximum(weight.sum(axis=(0, 1)), 1e-12)
        return np.full_like(weighted, mean)
    # Where a coarser pixel is at least a quarter known, it is trusted in full.
    coarse_weight = cv2.pyrDown(weight)
    gain = 1 / np.maximum(coarse_weight, 0.25)
    coarse = _push_pull(cv2.pyrDown(weighted) * gain, coarse_weight * gain)
    return weighted + (1 - weight) * cv2.pyrUp(coarse, dstsize=(width, height))


def fill_shadows(color: np.ndarray) -> np.ndarray:
    """Fill the pure black pixels of an RGB uint8 image, which registration leaves in occlusions."""
    shadow = cv2.inRange(color, (0, 0, 0), (0, 0, 0))
    if not cv2.countNonZero(shadow):
        return color
    return cv2.convertScaleAbs(fill_holes(color, shadow == 0))
