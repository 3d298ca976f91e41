"""The map that unwraps a head, so that its shape is one radius per cell and its skin one picture.

Coordinates are millimetres: x right, y up, z out of the face. Below the brow, rays leave the y
axis horizontally. Above it they fan out from one point, to cover the crown.
"""

import cv2
import numpy as np

BROW_MM = 50.0
LOWEST_MM = -170.0
HALF_TURN = np.radians(125)  # the back of the head is never seen
RADIUS_MM = 100.0  # turns the angle above the brow into a height on the map
_HEIGHT_MM = BROW_MM - LOWEST_MM + RADIUS_MM * np.pi / 2


def rays(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The origin and unit direction, each (rows, columns, 3), of every cell of a map."""
    rows, columns = np.indices(shape[:2], np.float32) + 0.5
    turn = (columns / shape[1] * 2 - 1) * HALF_TURN
    height = LOWEST_MM + (1 - rows / shape[0]) * _HEIGHT_MM
    rise = np.maximum(height - BROW_MM, 0) / RADIUS_MM
    origins = np.dstack([0 * height, np.minimum(height, BROW_MM), 0 * height])
    directions = np.dstack([np.sin(turn) * np.cos(rise), np.sin(rise), np.cos(turn) * np.cos(rise)])
    return origins.astype(np.float32), directions.astype(np.float32)


def surface(radius_mm: np.ndarray) -> np.ndarray:
    """The point (rows, columns, 3) of every cell."""
    origins, directions = rays(radius_mm.shape)
    return origins + directions * radius_mm[..., None]


def look_up(picture: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Sample the unwrapped `picture` at points whose coordinates are three float32 images."""
    rows, columns = picture.shape[:2]
    reach, turn = cv2.cartToPolar(-z, -x)  # π at the nose, so that the seam is behind the head
    height = np.minimum(y, BROW_MM) + RADIUS_MM * cv2.phase(reach, np.maximum(y - BROW_MM, 0))
    column = (turn - np.float32(np.pi - HALF_TURN)) * np.float32(columns / 2 / HALF_TURN) - 0.5
    row = (LOWEST_MM + _HEIGHT_MM - height) * (rows / _HEIGHT_MM) - 0.5
    return cv2.remap(picture, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
