"""Arrays on the face grid, outlines and matrices as RGB uint8 pictures."""

import cv2
import numpy as np

from rgbd_app.face.features.cross_modal import OUTLINE_SHAPE
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.imaging.arrays import linear_step
from rgbd_app.imaging.pictures import BACKDROP, on_backdrop

_LAMP = np.array([-0.35, -0.45, 0.82])  # above, and to the picture's left
_CLAY = np.array([238, 228, 214])
_POSITIVE, _NEGATIVE = np.array([110, 175, 255]), np.array([255, 180, 50])


def face_mask() -> np.ndarray:
    """On the face grid, 1 inside an oval from the hairline to the chin, and 0 outside."""
    x, y = FACE_GRID.coordinates_mm()
    return linear_step(np.hypot(x / 80, y / 108), 1.0, 0.92)


def face_picture(values: np.ndarray, scale: int = 3) -> np.ndarray:
    """Draw an RGB face as it is, or a depth face as a lit surface."""
    if values.ndim == 2:
        down, across = np.gradient(cv2.GaussianBlur(values, (0, 0), 1.3), FACE_GRID.pitch_mm)
        facing = np.dstack([across, down, np.ones_like(down)])
        light = facing @ _LAMP / np.linalg.norm(facing, axis=-1)
        values = (0.12 + 0.88 * light.clip(0) ** 1.5)[..., None] * _CLAY
    picture = on_backdrop(values.clip(0, 255).astype(np.uint8), face_mask())
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)


def signed_picture(values: np.ndarray) -> np.ndarray:
    """Draw a cell for each value, blue above 0 and orange below, and brighter if larger."""
    share = (np.abs(values) / max(np.abs(values).max(), 1e-12))[..., None]
    hue = np.where(values[..., None] > 0, _POSITIVE, _NEGATIVE)
    cells = (share * hue + (1 - share) * BACKDROP).astype(np.uint8)
    side = max(400 // len(values), 1)
    return cells.repeat(side, axis=0).repeat(side, axis=1)


def outline_picture(outline: np.ndarray) -> np.ndarray:
    """Draw an outline's four maps in a square, each mirrored to make a whole face."""
    halves = outline.reshape(OUTLINE_SHAPE)
    maps = np.pad(np.dstack([halves, halves[..., ::-1]]), [(0, 0), (1, 1), (1, 1)])
    return signed_picture(np.block([[maps[0], maps[1]], [maps[2], maps[3]]]))
