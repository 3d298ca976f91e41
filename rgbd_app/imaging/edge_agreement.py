"""Whether depth lies on its colour image, told from where the two have edges."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.imaging.frame import Frame

_WIDTH = 640  # at which edges are compared
_REACH = 24  # the largest offset that is looked for, at that width
_STEP = 0.1  # a change by this share of the depth is an edge
_GAP = 15  # the widest shadow beside an edge
_FEWEST_EDGE_PIXELS = 150
_CLEAR = 5.0  # in standard deviations over all offsets, by which the best must stand out
_AS_GOOD = 0.9  # straight edges leave an offset along them open, so the least of such is taken


class Agreement(NamedTuple):
    """offset_px: right and down, from depth's edges to colour's; None when edges do not tell."""

    offset_px: tuple[int, int] | None
    is_mirrored: bool = False


def edge_agreement(frames: Iterable[Frame]) -> Agreement:
    """Over frames of one size. Those that lack colour or depth are passed over."""
    side = 2 * _REACH + 1
    scores, pixels, scale = np.zeros((2, side, side)), 0, 1.0
    for frame in frames:
        if frame.color is None or frame.depth_mm is None:
            continue
        scale = max(frame.shape[1] / _WIDTH, 1)
        size = (round(frame.shape[1] / scale), round(frame.shape[0] / scale))
        depth = cv2.resize(frame.depth_mm, size, interpolation=cv2.INTER_NEAREST_EXACT)
        color = cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA)
        rims, contrast = _rims(depth)[_REACH:-_REACH, _REACH:-_REACH], _contrast(color)
        if rims.any():
            pixels += int(np.count_nonzero(rims.any(axis=2)))
            for score, seen in zip(scores, (contrast, cv2.flip(contrast, 1)), strict=True):
                score += cv2.matchTemplate(seen, rims, cv2.TM_CCORR)
    plain, mirrored = scores.max(axis=(1, 2))
    if pixels < _FEWEST_EDGE_PIXELS or max(plain, mirrored) <= _CLEAR * scores.std():
        return Agreement(None)
    if mirrored > plain:
        return Agreement(None, is_mirrored=bool(plain < mirrored / 2))
    good = np.argwhere(scores[0] >= _AS_GOOD * plain) - _REACH
    down, right = good[np.argmin(np.hypot(*good.T))] * scale
    return Agreement((round(right), round(down)))


def _rims(depth_mm: np.ndarray) -> np.ndarray:
    """The outlines of things that stand before others, or before nothing in range."""
    small, large = (np.ones((side, side), np.uint8) for side in (3, 2 * _GAP + 1))
    gaps = cv2.morphologyEx((depth_mm == 0).astype(np.uint8), cv2.MORPH_OPEN, small)
    farthest = cv2.dilate(depth_mm, large)
    filled = np.where(gaps, np.where(farthest > 0, farthest, np.inf), depth_mm)
    behind = np.where(gaps, cv2.dilate(filled, large), depth_mm)
    on_rim = (depth_mm > 0) & (cv2.dilate(behind, small) > (1 + _STEP) * depth_mm)
    slopes = _slopes(np.log(np.where(behind > 0, behind, farthest).clip(1, 10_000)))
    return slopes / (np.linalg.norm(slopes, axis=2, keepdims=True) + 1e-6) * on_rim[..., None]


def _contrast(color: np.ndarray) -> np.ndarray:
    """How far each edge stands out, damped so that a few strong ones cannot outvote an outline."""
    slopes = np.sqrt(np.max([_slopes(plane) for plane in cv2.split(color)], axis=0))
    return slopes - cv2.GaussianBlur(slopes, (0, 0), 6)


def _slopes(plane: np.ndarray) -> np.ndarray:
    """The size of the change across and down, (height, width, 2)."""
    smooth = cv2.GaussianBlur(plane.astype(np.float32), (0, 0), 1)
    return abs(np.dstack([cv2.Sobel(smooth, cv2.CV_32F, *axis) for axis in ((1, 0), (0, 1))]))
