"""Adds a time-of-flight sensor's noise to exactly rendered images."""

from functools import cache

import cv2
import numpy as np

_MARGIN = 64  # each frame takes its noise from another window of one larger field
_DEPTH_NOISE = 1.1e-3  # of the distance: about a millimetre on a face
_COLOR_NOISE = 1.5
# The emitter sits beside the lens, so near things shade a strip of far ones on one side.
_NEIGHBOURS = np.array([[1, 1, 1, 0, 0, 0, 0], [1] * 7, [1, 1, 1, 0, 0, 0, 0]], np.uint8)
_EDGE_MM = 120.0
_INFRARED_AT_A_METRE = 3000 * np.linspace(0, 1, 256, dtype=np.float32) ** 2.2
_DROPOUT_SIGMAS = 3.3
_RAGGED_SIGMAS = -0.8  # a fifth of the pixels at an edge keep their reading


def noisy_depth(depth_mm: np.ndarray, seed: int) -> np.ndarray:
    """Return whole millimetres with noise, ragged holes at edges, a shadow and stray dropouts."""
    window = _window(depth_mm.shape, seed)
    gain, edge_mm = (each[window] for each in _depth_errors(depth_mm.shape))
    step = cv2.erode(depth_mm, _NEIGHBOURS, anchor=(1, 1))
    np.subtract(depth_mm, step, out=step)
    measured = depth_mm * gain
    np.rint(measured, out=measured)
    measured[step > edge_mm] = 0
    return measured


def noisy_color(color: np.ndarray, seed: int) -> np.ndarray:
    grain = _grain(color.shape[:2])[_window(color.shape, seed)]
    return cv2.addWeighted(color, 1, grain, 1, -128)


def noisy_infrared(lit_from_the_front: np.ndarray, depth_mm: np.ndarray, seed: int) -> np.ndarray:
    """Imitate infrared with the picture's red channel, dimmed by the square of the distance."""
    light = cv2.LUT(noisy_color(lit_from_the_front, seed)[..., 0].copy(), _INFRARED_AT_A_METRE)
    return (light * np.square(1000 / depth_mm.clip(300))).astype(np.uint16)


def _window(shape: tuple[int, ...], seed: int) -> tuple[slice, slice]:
    top, left = np.random.default_rng(seed).integers(_MARGIN, size=2)
    return np.s_[top : top + shape[0], left : left + shape[1]]


@cache
def _field(shape: tuple[int, int]) -> np.ndarray:
    """Unit noise, correlated over a pixel or two, as registered depth's is."""
    white = np.random.default_rng(0).standard_normal(np.add(shape, _MARGIN), np.float32)
    field = cv2.GaussianBlur(white, (0, 0), 0.8)
    return field / field.std()


@cache
def _depth_errors(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return two maps of errors for a depth image.

    The first is each pixel's gain, which is 0 for a dropout. The second is how far a pixel may lie
    behind a neighbour before it loses its reading.
    """
    noise = _field(shape)
    gain = (1 + _DEPTH_NOISE * noise) * (noise <= _DROPOUT_SIGMAS)
    return gain, np.where(noise > _RAGGED_SIGMAS, _EDGE_MM, np.inf).astype(np.float32)


@cache
def _grain(shape: tuple[int, int]) -> np.ndarray:
    grey = np.rint(128 + _COLOR_NOISE * _field(shape)[::-1]).astype(np.uint8)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
