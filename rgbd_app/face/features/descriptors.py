"""Local descriptors of a grey image."""

from functools import cache

import cv2
import numpy as np

ORIENTATIONS = 8
_TURNS = (np.arange(ORIENTATIONS) + 0.5) * 2 * np.pi / ORIENTATIONS
_MIRRORED = (ORIENTATIONS // 2 - 1 - np.arange(ORIENTATIONS)) % ORIENTATIONS
_BIN_EDGE = 0.6  # the cosine at which a gradient stops counting towards an orientation
_VOTES = np.array([(np.cos(turn), np.sin(turn), -_BIN_EDGE) for turn in _TURNS], np.float32)


@cache
def _pooling(length: int, cell: int) -> np.ndarray:
    """Return overlapping triangular windows (cells, length), each summing to 1."""
    centres = (np.arange(length // cell) + 0.5) * length / (length // cell) - 0.5
    tents = np.maximum(1 - np.abs(np.arange(length) - centres[:, None]) / cell, 0)
    return (tents / tents.sum(axis=1, keepdims=True)).astype(np.float32)


def _pooled(maps: np.ndarray, cell: int) -> np.ndarray:
    """Local means (..., rows, columns) of maps (..., height, width)."""
    height, width = maps.shape[-2:]
    return _pooling(height, cell) @ (maps @ _pooling(width, cell).T)


def gradient_histograms(
    image: np.ndarray, weight: np.ndarray, cells: tuple[int, ...], floor: float = 0.3
) -> np.ndarray:
    """Return square-rooted orientation histograms, averaged over the two halves of the face.

    Each pixel is weighted by `weight`. A cell is divided by its contrast plus `floor` times the
    mean contrast, so that noise in flat cells is not amplified.
    """
    across, down = (cv2.Sobel(image, cv2.CV_32F, *d, ksize=1) * weight for d in ((1, 0), (0, 1)))
    gradient = np.stack([across, down, np.sqrt(across * across + down * down)], dtype=np.float32)
    votes = np.tensordot(_VOTES, gradient, 1).clip(0)
    parts = []
    for cell in cells:
        sums, seen = _pooled(votes, cell), _pooled(weight, cell)
        histograms = (sums + sums[_MIRRORED, :, ::-1]) / (seen + seen[:, ::-1] + 0.05)
        histograms = np.moveaxis(histograms[..., : (seen.shape[1] + 1) // 2], 0, -1)
        energy = histograms.sum(axis=-1, keepdims=True)
        part = np.sqrt(histograms / (energy + floor * energy.mean() + 1e-9)).ravel()
        parts.append(part / np.sqrt(len(part) / ORIENTATIONS))
    return np.concatenate(parts).astype(np.float32)


def sift_at(image: np.ndarray, points: np.ndarray, size_px: float) -> np.ndarray:
    """Upright SIFT descriptors of a uint8 image at points (n, 2), each of unit length, in a row."""
    keypoints = [cv2.KeyPoint(float(x), float(y), size_px, 0) for x, y in points]
    _, descriptors = cv2.SIFT.create().compute(image, keypoints)
    lengths = np.linalg.norm(descriptors, axis=1, keepdims=True)
    return (descriptors / np.maximum(lengths, 1e-6)).ravel()


@cache
def _uniform_bins() -> np.ndarray:
    """Map patterns to bins. The 58 uniform patterns have one each, and the rest share bin 0."""
    patterns = np.arange(256, dtype=np.uint8)
    is_uniform = np.bitwise_count(patterns ^ (patterns >> 1 | patterns << 7)) <= 2
    return np.cumsum(is_uniform) * is_uniform


def lbp_histograms(image: np.ndarray, cells: int, radius: int = 2) -> np.ndarray:
    """Square-rooted histograms of uniform local binary patterns, on a grid of cells × cells."""
    height, width = image.shape
    padded = np.pad(image, radius, mode="edge")
    ring = np.array([(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]) * radius
    brighter = [padded[y : y + height, x : x + width] > image for y, x in ring]
    bins, count = _uniform_bins()[np.packbits(brighter, axis=0)[0]], _uniform_bins().max() + 1
    rows, columns = np.indices(image.shape)
    cell = rows * cells // height * cells + columns * cells // width
    histograms = np.bincount((cell * count + bins).ravel(), minlength=cells**2 * count)
    return np.sqrt(histograms / image.size, dtype=np.float32)
