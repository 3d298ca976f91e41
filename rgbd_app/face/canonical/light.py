"""The light on a fitted head: ambient light and distant lamps, each coloured, with cast shadows."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rgbd_app.face.canonical.fitting import FittedHead
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.imaging.arrays import blurred, unit
from rgbd_app.imaging.grid_surface import Rendering
from rgbd_app.imaging.normals import viewer_axes

_LAMPS = 64  # the fit chooses among this many directions, about 22° apart
_FARTHEST_BEHIND = 0.45  # the sine of the angle by which a lamp may be behind the ears
_SHADOW_MAP_MM, _SHADOW_MAP_SIDE = 3.0, 112
# Skin that differs from the fit by this share has its weight halved.
_OUTLIER = 0.6
_RIDGE = 2e-4


@dataclass(frozen=True, eq=False)
class Light:
    """Ambient light and distant lamps. Their strengths are linear RGB.

    directions: (n, 3), unit vectors towards the lamps: x right, y up, z towards the camera.
    lamps: (n, 3), the lamps' strengths.
    ambient: (3,), the ambient light's strength.
    """

    directions: np.ndarray
    lamps: np.ndarray
    ambient: np.ndarray

    def shade(self, normals: np.ndarray) -> np.ndarray:
        """The light (..., 3) on a surface that nothing shadows."""
        return np.maximum(normals @ self.directions.T, 0) @ self.lamps + self.ambient

    @property
    def direction(self) -> np.ndarray:
        """The lamps' mean direction, weighted towards those that light the front of a face."""
        weights = self.lamps.sum(axis=1) * (1 + self.directions[:, 2]) ** 2
        return unit(weights @ self.directions + (0, 0, 1e-6))


def fit_light(head: FittedHead, observed: np.ndarray, skin: np.ndarray) -> tuple[Light, np.ndarray]:
    """Fit the light to the skin, by robust non-negative least squares.

    Return the light, and the colour (rows, columns, 3) that skin would have under it at each
    vertex. Both include the skin's own colour.

    observed: (rows, columns, 3), the linear RGB at each vertex.
    skin: (rows, columns), each vertex's weight in the fit.
    """
    from scipy.optimize import nnls

    directions, unshadowed, ambient = _lamps()
    normals = head.head_normals.reshape(-1, 3)
    used = np.flatnonzero(skin > 0.05)[::2]
    colors, prior = observed.reshape(-1, 3)[used], skin.ravel()[used]
    grey = colors.mean(axis=1)
    mean_brightness = float(grey @ prior / max(prior.sum(), 1e-6)) + 1e-6

    def solve(rows: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        weighted = rows * (weights / max(weights.sum(), 1e-6))
        root = np.linalg.cholesky(weighted @ rows.T + _RIDGE * np.eye(len(rows)))
        targets = np.linalg.solve(root, weighted @ values)
        return np.column_stack([nnls(root.T, each)[0] for each in targets.T]).astype(np.float32)

    facing = np.maximum(directions @ normals[used].T, 0)
    rows, weights = np.vstack([facing * unshadowed[:, used], ambient[used]]), prior
    for _ in range(3):
        amounts = solve(rows, grey[:, None], weights)[:, 0]
        fitted = amounts @ rows
        scale = np.maximum(fitted, 0.3 * mean_brightness)
        weights = (
            prior * mean_brightness / scale / (1 + np.square((grey - fitted) / (_OUTLIER * scale)))
        )
    lit = np.flatnonzero(amounts[:-1])
    visibility = unshadowed[lit]
    if lit.size:  # the strongest lamp's shadow is cast by this head; the others' by the mean head
        lamp = amounts[lit].argmax()
        visibility[lamp] = light_visibility(
            head.shape_mm, head.head_normals, directions[lit[lamp]]
        ).ravel()
    basis = np.vstack([np.maximum(directions[lit] @ normals.T, 0) * visibility, ambient])
    amounts = solve(basis[:, used], colors, weights)
    light = Light(directions[lit] @ head.to_viewer.T, amounts[:-1], amounts[-1])
    return light, (basis.T @ amounts).reshape(observed.shape)


def light_visibility(
    points_mm: np.ndarray, normals: np.ndarray, direction: np.ndarray
) -> np.ndarray:
    """For each vertex, 1 if a lamp in `direction` reaches it, and 0 in a cast shadow."""
    axes = viewer_axes(-direction + (0, 0, 1e-4)) * np.array([[1], [1], [-1]], np.float32)
    middle = points_mm[::8, ::8].mean(axis=(0, 1))
    motion = np.column_stack([axes, -axes @ middle]) / _SHADOW_MAP_MM
    motion[:2, 3] += _SHADOW_MAP_SIDE / 2
    casting, lifted = (cv2.transform(p, motion) for p in (points_mm, points_mm + 2 * normals))
    rendering = Rendering.of(casting[..., :2], casting[..., 2], (_SHADOW_MAP_SIDE,) * 2)
    return blurred(rendering.visibility(lifted[..., :2], lifted[..., 2], 0.5), 0.7)


@cache
def _lamps() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the candidate lamps, as they light the mean head.

    The arrays are their directions (n_lamps, 3) in head coordinates, their `light_visibility`
    (n_lamps, n_vertices), and the share (n_vertices,) of ambient light that reaches each vertex.
    """
    model, turn = head_model(), np.arange(_LAMPS) * np.pi * (3 - np.sqrt(5))
    z = np.linspace(-1, _FARTHEST_BEHIND, _LAMPS)
    ring = np.sqrt(1 - z * z)
    directions = np.column_stack([ring * np.cos(turn), ring * np.sin(turn), z]).astype(np.float32)
    unshadowed = np.array(
        [light_visibility(model.mean_mm, model.normals, d).ravel() for d in directions]
    )
    facing = np.maximum(directions @ model.normals.reshape(-1, 3).T, 0)
    return directions, unshadowed, (facing * unshadowed).sum(axis=0) / facing.sum(axis=0)
