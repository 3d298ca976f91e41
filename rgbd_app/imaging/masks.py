"""Tidying the region that an object covers."""

import cv2
import numpy as np


def solid(mask: np.ndarray) -> np.ndarray:
    """The largest part of `mask`, with what it encloses, as uint8."""
    closed = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = sorted(outlines, key=cv2.contourArea)[-1:]
    return cv2.drawContours(np.zeros_like(closed), largest, -1, 1, cv2.FILLED)
