"""Checking that depth is registered to its colour image, by comparing their edges."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.imaging.frame import Frame

_WIDTH = 640  # edges are compared in images of this width
_MOST_OFFSET = 24  # the largest offset that is looked for, at that width
_STEP = 0.1  # a change by this share of the depth is an edge
_GAP = 15  # the widest gap in the readings beside an edge, in pixels
_FEWEST_EDGE_PIXELS = 150
# The best offset's score must exceed this many standard deviations of all offsets' scores.
_LEAST_PEAK = 5.0
# An offset along a straight edge changes nothing. So of the offsets that reach this share of the
# best score, the smallest is taken.
_AS_GOOD = 0.9


class EdgeAgreement(NamedTuple):
    """How the depth's edges lie on the colour's.

    offset_px: how far right and down the colour's edges are from the depth's. It is None if no
        offset stands out.
    is_mirrored: whether the edges agree far better once one image is mirrored.
    """

    offset_px: tuple[int, int] | None
    is_mirrored: bool = False


def edge_agreement(frames: Iterable[Frame]) -> EdgeAgreement:
    """Compare edges over frames of one size, skipping any that lack colour or depth."""
    side = 2 * _MOST_OFFSET + 1
    scores, pixels, scale = np.zeros((2, side, side)), 0, 1.0
    for frame in frames:
        if frame.color is None or frame.depth_mm is None:
            continue
        scale = max(frame.shape[1] / _WIDTH, 1)
        size = (round(frame.shape[1] / scale), round(frame.shape[0] / scale))
        depth = cv2.resize(frame.depth_mm, size, interpolation=cv2.INTER_NEAREST_EXACT)
        color = cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA)
        edges, contrast = (
            _depth_edges(depth)[_MOST_OFFSET:-_MOST_OFFSET, _MOST_OFFSET:-_MOST_OFFSET],
            _color_edges(color),
        )
        if edges.any():
            pixels += int(np.count_nonzero(edges.any(axis=2)))
            for score, seen in zip(scores, (contrast, cv2.flip(contrast, 1)), strict=True):
                score += cv2.matchTemplate(seen, edges, cv2.TM_CCORR)
    plain, mirrored = scores.max(axis=(1, 2))
    if pixels < _FEWEST_EDGE_PIXELS or max(plain, mirrored) <= _LEAST_PEAK * scores.std():
        return EdgeAgreement(None)
    if mirrored > plain:
        return EdgeAgreement(None, is_mirrored=bool(plain < mirrored / 2))
    good = np.argwhere(scores[0] >= _AS_GOOD * plain) - _MOST_OFFSET
    down, right = good[np.argmin(np.hypot(*good.T))] * scale
    return EdgeAgreement((round(right), round(down)))


def _depth_edges(depth_mm: np.ndarray) -> np.ndarray:
    """Return the unit gradients (height, width, 2) on the outlines of foreground objects."""
    small, large = (np.ones((side, side), np.uint8) for side in (3, 2 * _GAP + 1))
    gaps = cv2.morphologyEx((depth_mm == 0).astype(np.uint8), cv2.MORPH_OPEN, small)
    farthest = cv2.dilate(depth_mm, large)
    filled = np.where(gaps, np.where(farthest > 0, farthest, np.inf), depth_mm)
    behind = np.where(gaps, cv2.dilate(filled, large), depth_mm)
    on_edge = (depth_mm > 0) & (cv2.dilate(behind, small) > (1 + _STEP) * depth_mm)
    gradients = _gradients(np.log(np.where(behind > 0, behind, farthest).clip(1, 10_000)))
    return (
        gradients / (np.linalg.norm(gradients, axis=2, keepdims=True) + 1e-6) * on_edge[..., None]
    )


def _color_edges(color: np.ndarray) -> np.ndarray:
    """Return each edge's contrast, damped so that a few strong edges cannot outweigh the rest."""
    gradients = np.sqrt(np.max([_gradients(plane) for plane in cv2.split(color)], axis=0))
    return gradients - cv2.GaussianBlur(gradients, (0, 0), 6)


def _gradients(plane: np.ndarray) -> np.ndarray:
    """Return the absolute gradient across and down, (height, width, 2)."""
    smooth = cv2.GaussianBlur(plane.astype(np.float32), (0, 0), 1)
    return abs(np.dstack([cv2.Sobel(smooth, cv2.CV_32F, *axis) for axis in ((1, 0), (0, 1))]))
