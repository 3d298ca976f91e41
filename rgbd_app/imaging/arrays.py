"""Small operations on images and on arrays of vectors."""

import cv2
import numpy as np


def linear_step(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    """Map `values` linearly so that `zero` becomes 0 and `one` becomes 1, and clip to that range.

    This is a soft threshold. If `zero` is the larger, the result falls as the values rise.
    """
    return np.clip((values - zero) * (1 / (one - zero)), 0, 1)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the dot products along the last axis."""
    return np.einsum("...k,...k->...", a, b)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale the vectors along the last axis to length 1."""
    return vectors / np.sqrt(np.maximum(dot(vectors, vectors), 1e-12))[..., None]


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def sample(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Interpolate `image` at `pixels` (rows, columns, 2), given as x, y. Its edges are repeated."""
    at = np.ascontiguousarray(pixels, np.float32)
    return cv2.remap(image, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
