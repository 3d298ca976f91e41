"""Small operations on images and on arrays of vectors."""

import cv2
import numpy as np


def linear_step(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    """0 at `zero` and 1 at `one`, linear between them and level beyond."""
    return np.clip((values - zero) * (1 / (one - zero)), 0, 1)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...k,...k->...", a, b)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.maximum(dot(vectors, vectors), 1e-12))[..., None]


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def sample(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """`image` at `pixels` (rows, columns, 2), which are x, y. Beyond its edges it is continued."""
    at = np.ascontiguousarray(pixels, np.float32)
    return cv2.remap(image, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
