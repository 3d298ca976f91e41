"""Measuring a face's relief: the part of its depth that no flat or bent sheet could have.

Paper and screens can be flat, tilted or bent, but they bend about one axis only. So the best such
sheet is taken away from the measured depth, and what is left is compared with what the mean face
would leave. Sensor noise is unlike a face, so it hardly affects the comparison.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.posing import fit_mean_mesh
from rgbd_app.face.range_image import FACE_GRID

MIN_READINGS = 40
FACING = -0.4  # a normal's z: surfaces that are turned further from the camera are not read
_NEARBY_MM = 13  # slopes are measured over this distance at most, which is short beside a hand
_BEND_AXES = np.radians(np.arange(0, 180, 22.5))


class Relief(NamedTuple):
    """The measured depth of a face, compared with that of the mean face in the same pose.

    ratio: the measured relief as a multiple of the mean face's. Real faces have about 1.
    correlation: how alike the two reliefs are, from -1 to 1, whatever the depth's unit.
    overall_ratio, overall_correlation: the same for the surface's slopes, with its tilt and bend.
    """

    ratio: float = 0
    correlation: float = 0
    overall_ratio: float = 0
    overall_correlation: float = 0


def relief_under(mesh: np.ndarray, depth_mm: np.ndarray) -> Relief:
    """Measure the relief. The mesh alone places the face, so the depth may be in any unit."""
    fit, (points, normals) = fit_mean_mesh(mesh), mean_surface()
    points = points @ fit.rotation.T
    columns, rows = np.rint(points[:, :2] * fit.scale + fit.shift[:2]).astype(int).T
    height, width = depth_mm.shape
    depth = depth_mm[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    is_read = (normals @ fit.rotation[2] < FACING) & (depth > 0)
    if is_read.sum() < MIN_READINGS:
        return Relief()
    is_read[is_read] = _is_inlier(depth[is_read] - np.median(depth[is_read]))  # not background
    depths, pairs = np.column_stack([depth, points[:, 2]]), _neighbours()
    relief = beyond_a_sheet(points[is_read, :2], depths[is_read])
    one, other = pairs[is_read[pairs].all(axis=1)].T
    slopes = depths[one] - depths[other]
    slopes = slopes[_is_inlier(slopes[:, 0])]  # not across an edge, such as that of a hand
    return Relief(*_slope_and_cosine(*relief.T), *_slope_and_cosine(*slopes.T))


def beyond_a_sheet(across_mm: np.ndarray, depths_mm: np.ndarray) -> np.ndarray:
    """Subtract the best sheet from each column of depths (n, 2), at places (n, 2) in the view.

    Both sheets bend about the axis that best suits the first column.
    """
    x, y = ((across_mm - across_mm.mean(axis=0)) / 50).T
    cos, sin = np.cos(_BEND_AXES)[:, None], np.sin(_BEND_AXES)[:, None]
    u, v = cos * x + sin * y, cos * y - sin * x
    square = u * u
    # The terms in both u and v allow for perspective, and for axes between those tried.
    terms = [np.ones_like(u), u, square, square * u, square * square, v, u * v, square * v]
    basis = np.stack(terms, axis=1)
    depths_mm = depths_mm - depths_mm.mean(axis=0)
    gram = basis @ basis.mT + 1e-6 * np.eye(basis.shape[1])
    left = depths_mm - basis.mT @ np.linalg.solve(gram, basis @ depths_mm)
    return left[np.square(left[..., 0]).sum(axis=1).argmin()]


@cache
def mean_surface() -> tuple[np.ndarray, np.ndarray]:
    """Points 4 mm apart from forehead to chin, and their outward normals, in head coordinates."""
    (x, y), z = FACE_GRID.coordinates_mm(), mean_face().surface_mm
    down, across = np.gradient(z, FACE_GRID.pitch_mm)
    normals = np.dstack([across, down, -np.ones_like(z)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    inside = (np.hypot(x / 56, y / 70) < 1)[::2, ::2]
    return np.dstack([x, y, z])[::2, ::2][inside], normals[::2, ::2][inside]


@cache
def _neighbours() -> np.ndarray:
    """The indices (n, 2) of the points of `mean_surface` that lie close to one another."""
    across_mm = mean_surface()[0][:, :2]
    distances_mm = np.linalg.norm(across_mm[:, None] - across_mm, axis=2)
    return np.argwhere(np.triu(distances_mm < _NEARBY_MM, 1))


def _is_inlier(offsets: np.ndarray) -> np.ndarray:
    return abs(offsets) <= 3 * np.percentile(abs(offsets), 75)


def _slope_and_cosine(measured: np.ndarray, expected: np.ndarray) -> tuple[float, float]:
    product, norms = measured @ expected, np.linalg.norm([measured, expected], axis=1) + 1e-3
    return float(product / norms[1] ** 2), float(product / norms.prod())
