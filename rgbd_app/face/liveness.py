"""Telling a face from a picture of one, by its depth.

Paper and screens can be flat, tilted or bent, but they bend about one axis only. So the best such
sheet is taken away from the measured depth, and what is left is compared with what the mean face
would leave. Sensor noise is unlike a face, so it hardly affects the comparison.
"""

from enum import StrEnum
from functools import cache

import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.posing import fit_mean_mesh, line_of_sight
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.imaging.frame import Frame

SIZE_LIMITS = (0.7, 1.35)  # of the mean face: the lower one leaves room for children

_MIN_RELIEF = 0.2  # of the mean face's: training faces have about 0.8, and sheets under 0.15
_PROFILE_DEGREES = 40.0
_MIN_PROFILE_RELIEF_MM = 1.8
_BEND_AXES = np.radians(np.arange(0, 180, 22.5))
_OFF_FACE_MM = 45.0  # a reading this far from where the face should be is of something else
_MIN_READINGS = 40


class Liveness(StrEnum):
    """It is not checked without depth on the face, or where that depth cannot tell."""

    PASSED = "passed"
    FAILED = "failed"
    NOT_CHECKED = "not_checked"


def spoof_reason(frame: Frame, face: Face) -> str | None:
    """Why this is no real face, or None. A face without depth cannot be checked, and passes."""
    if frame.depth_mm is None or face.pose is None:
        return None
    size = real_size(face)
    if frame.camera is not None and not SIZE_LIMITS[0] <= size <= SIZE_LIMITS[1]:
        return f"The face is {size:.0%} of life size, like a picture or a model."
    if _is_a_sheet(frame, face, size):
        return "The face is flat or evenly bent, like a photograph or a screen."
    return None


def real_size(face: Face) -> float:
    """The size of a face that has a pose, as a share of the mean face's.

    In depth alone it is 1: that finder looks for life-size heads, and does not measure them.
    """
    assert face.pose is not None and face.camera is not None
    if face.mesh is None:
        return 1.0
    pixel_mm = face.camera.pixel_size_mm(face.pose.translation_mm[2])
    return float(fit_mean_mesh(face.mesh).scale * pixel_mm)


def readings_on(frame: Frame, face: Face, size: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Camera points (n, 3) of the mean face in this pose, their pixels, and the depth read there.

    Only points that face the camera are given. The depth is 0 where there is no reading.
    """
    assert frame.depth_mm is not None and face.pose is not None and face.camera is not None
    points, normals = _mean_surface()
    sight = line_of_sight(face.camera, face.pose.translation_mm)[:, 2]
    facing = normals @ (face.pose.rotation.T @ sight) < -0.4
    expected = face.pose.to_camera(points[facing] * size)
    pixels = np.rint(face.camera.project(expected)).astype(int)
    inside = ((pixels >= 0) & (pixels < frame.shape[::-1])).all(axis=1)
    depth = np.zeros(len(pixels))
    depth[inside] = frame.depth_mm[pixels[inside, 1], pixels[inside, 0]]
    return expected, pixels, depth


def _is_a_sheet(frame: Frame, face: Face, size: float) -> bool:
    assert face.camera is not None
    expected, pixels, depth = readings_on(frame, face, size)
    if np.count_nonzero(depth) < _MIN_READINGS:
        return False  # there is no telling; `quality.find_flaw` refuses such a face
    gap = depth - expected[:, 2]
    middle = _middle(gap[depth > 0])
    kept = (depth > 0) & (abs(gap - middle) < _OFF_FACE_MM)
    if kept.sum() < _MIN_READINGS:
        return True
    x, y = pixels[kept].T
    across = face.camera.unproject(x, y, _middle(depth[kept]))[:, :2]
    measured, wanted = _beyond_a_sheet(across, np.column_stack([depth, expected[:, 2]])[kept]).T
    if measured @ wanted >= _MIN_RELIEF * (wanted @ wanted):
        return False
    # Near a profile the pose is too rough to line the two up, so any relief counts. Noise is
    # left out of it by multiplying each reading by another, 8 mm away.
    relief_mm2 = np.mean(measured[2:] * measured[:-2])
    return bool(abs(face.angles.yaw) < _PROFILE_DEGREES or relief_mm2 < _MIN_PROFILE_RELIEF_MM**2)


def _middle(values: np.ndarray) -> np.ndarray:
    """A median that is one of the values, so that it never falls between two surfaces."""
    return np.sort(values)[len(values) // 2]


def _beyond_a_sheet(across_mm: np.ndarray, depths_mm: np.ndarray) -> np.ndarray:
    """What is left of depths (n, 2) by sheets bent about the axis that best suits the first."""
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
def _mean_surface() -> tuple[np.ndarray, np.ndarray]:
    """Points 4 mm apart from forehead to chin, and their outward normals, in head coordinates."""
    (x, y), z = FACE_GRID.coordinates_mm(), mean_face().surface_mm
    down, across = np.gradient(z, FACE_GRID.pitch_mm)
    normals = np.dstack([across, down, -np.ones_like(z)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    inside = (np.hypot(x / 56, y / 70) < 1)[::2, ::2]
    return np.dstack([x, y, z])[::2, ::2][inside], normals[::2, ::2][inside]
