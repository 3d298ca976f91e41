"""Soft masks, noise and colour mixing. Colours are linear RGB until they are saved."""

import cv2
import numpy as np

GAMMA = 2.2


def linear(srgb: tuple[int, int, int]) -> np.ndarray:
    return (np.array(srgb, np.float32) / 255) ** GAMMA


def to_srgb(image: np.ndarray) -> np.ndarray:
    return np.rint(255 * image.clip(0, 1) ** (1 / GAMMA)).astype(np.uint8)


def ramp(values: np.ndarray, zero_at: float, one_at: float) -> np.ndarray:
    share = np.clip((values - zero_at) / (one_at - zero_at), 0, 1)
    return share * share * (3 - 2 * share)


def blob(
    x: np.ndarray, y: np.ndarray, at: tuple[float, float], size: tuple[float, float]
) -> np.ndarray:
    return np.exp(-(((x - at[0]) / size[0]) ** 2) - ((y - at[1]) / size[1]) ** 2)


def mix(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Blends as paint does, so that thin dark hair darkens light skin."""
    share = np.clip(share, 0, 1)[..., None]
    return (np.sqrt(under) * (1 - share) + np.sqrt(over) * share) ** 2


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def noise(rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Smooth noise of about unit size, with one bump to each unit of x and y."""
    values = rng.standard_normal((256, 256), np.float32)
    x, y = (np.asarray(axis % 256, np.float32) for axis in (x, y))
    return cv2.remap(values, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
