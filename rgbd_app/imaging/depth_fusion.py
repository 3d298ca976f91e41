"""Reducing the noise in a moving, rigid object's depth, by averaging several frames."""

from collections.abc import Iterable
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from rgbd_app.errors import RgbdError
from rgbd_app.imaging.camera import Camera, point_map

if TYPE_CHECKING:
    from open3d.geometry import PointCloud

_VOXEL_MM = 5.0
# ICP pairs points within these distances: first to catch the motion, and then to refine it.
_MATCH_MM = (25.0, 6.0)
_MIN_OVERLAP = 0.75  # with less of the object matched, the frame shows something else
_SAME_SURFACE_MM = 12.0  # a reading farther off than this is of a part that moved or was hidden
_MIN_POINTS = 100


class FusedDepth(NamedTuple):
    depth_mm: np.ndarray
    frames: int  # how many went into it, the reference included


def load_open3d() -> ModuleType:
    """Import Open3D, which is slow to load and fails without system libraries such as libusb."""
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise RgbdError(
            f"Fusing depth needs Open3D, which does not load ({error}); run `rgbd-app doctor`."
        ) from None
    return open3d


def fuse_depth(
    reference_mm: np.ndarray,
    others_mm: Iterable[np.ndarray],
    camera: Camera,
    centre_mm: np.ndarray,
    radius_mm: float,
) -> FusedDepth:
    """Align the other depth images with the reference by Open3D's ICP, and average them.

    The object is what lies within `radius_mm` of `centre_mm` in the reference. Give the others in
    order of their distance in time, since each alignment starts from the previous one's motion.
    """
    open3d = load_open3d()
    icp = open3d.pipelines.registration
    points = point_map(reference_mm, camera)
    reference = _cloud(points, centre_mm, radius_mm)
    total, count = reference_mm.astype(np.float32), np.ones(reference_mm.shape, np.float32)
    motion, frames = np.eye(4), 1
    for other in others_mm:
        scene = _cloud(point_map(other, camera), centre_mm, 2 * radius_mm)
        if min(len(reference.points), len(scene.points)) < _MIN_POINTS:
            continue
        scene.estimate_normals(open3d.geometry.KDTreeSearchParamHybrid(3 * _VOXEL_MM, 30))
        trial = motion
        for match_mm in _MATCH_MM:
            fit = icp.registration_icp(
                reference, scene, match_mm, trial, icp.TransformationEstimationPointToPlane()
            )
            trial = fit.transformation
        if fit.fitness < _MIN_OVERLAP:
            continue
        motion, frames = trial, frames + 1
        offset = _offset_mm(points, motion, other, camera)
        agrees = (reference_mm > 0) & (abs(offset) < _SAME_SURFACE_MM)
        total += np.where(agrees, reference_mm + offset, 0)
        count += agrees
    return FusedDepth(total / count, frames)


def _cloud(points_mm: np.ndarray, centre_mm: np.ndarray, radius_mm: float) -> "PointCloud":
    open3d = load_open3d()
    near = (np.linalg.norm(points_mm - centre_mm, axis=2) < radius_mm) & (points_mm[..., 2] > 0)
    points = open3d.utility.Vector3dVector(points_mm[near].astype(float))
    return open3d.geometry.PointCloud(points).voxel_down_sample(_VOXEL_MM)


def _offset_mm(
    points_mm: np.ndarray, motion: np.ndarray, depth_mm: np.ndarray, camera: Camera
) -> np.ndarray:
    """Return how far behind each moved point `depth_mm` reads, or NaN where it has no reading."""
    moved = cv2.transform(points_mm, motion[:3])
    moved[..., 2] = np.maximum(moved[..., 2], 1)
    x, y = cv2.split(camera.project(moved).astype(np.float32))
    known = np.where(depth_mm > 0, depth_mm, np.nan).astype(np.float32)
    return cv2.remap(known, x, y, cv2.INTER_LINEAR, borderValue=(np.nan,)) - moved[..., 2]
