"""A head's pose from its colour mesh, and the angles that a pose amounts to."""

import math
from functools import cache

import cv2
import numpy as np

from rgbd_app.face.face import Angles, Pose
from rgbd_app.face.mean_face import mean_face
from rgbd_app.imaging.camera import Camera, Orthographic, Pinhole
from rgbd_app.imaging.warping import Similarity

# Mesh points above the mouth and inside the outline, which expression moves least.
RIGID_BELOW_MM, RIGID_WITHIN_MM = 20.0, 58.0
MIN_DEPTH_SHARE = 0.3  # of those points; with fewer readings the face has no usable depth


@cache
def rigid_points() -> np.ndarray:
    x, y, _ = mean_face().mesh_mm.T
    return (y < RIGID_BELOW_MM) & (np.abs(x) < RIGID_WITHIN_MM)


def fit_mean_mesh(mesh: np.ndarray) -> Similarity:
    """Fit the transform from head coordinates to the mesh's pixels.

    Its rotation is relative to the line of sight.
    """
    rigid = rigid_points()
    return Similarity.fit(mean_face().mesh_mm[rigid], mesh[rigid])


def line_of_sight(camera: Camera, point_mm: np.ndarray) -> np.ndarray:
    """The rotation that turns the camera's axis towards a point."""
    if isinstance(camera, Orthographic):
        return np.eye(3)
    across, down, _ = point_mm / np.linalg.norm(point_mm)
    sine = math.hypot(across, down)
    return cv2.Rodrigues(np.array([-down, across, 0.0]) * math.asin(sine) / max(sine, 1e-9))[0]


def pose_from_mesh(
    mesh: np.ndarray, depth_mm: np.ndarray, camera: Camera | None
) -> tuple[Pose, Camera] | None:
    """Return a pose with the mesh's rotation and the depth's distance, or None without depth.

    Without a camera, one is estimated that gives this face the mean face's size.
    """
    fit = fit_mean_mesh(mesh)
    points = mesh[rigid_points()]
    height, width = depth_mm.shape
    columns, rows = np.rint(points[:, :2]).astype(int).T
    readings = depth_mm[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    if np.mean(readings > 0) < MIN_DEPTH_SHARE:
        return None
    relief_mm = (points[:, 2] - fit.shift[2]) / fit.scale
    distance = np.median((readings - relief_mm)[readings > 0])
    if distance <= 0:
        return None
    if camera is None:
        focal = float(fit.scale * distance)
        camera = Pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2)
    origin = camera.unproject(fit.shift[0], fit.shift[1], distance)
    return Pose(line_of_sight(camera, origin) @ fit.rotation, origin), camera


def angles_of(rotation: np.ndarray) -> Angles:
    """Convert a rotation, which is relative to the line of sight, to angles."""
    across, down, away = rotation[:, 2]  # where the back of the head points
    return Angles(
        yaw=math.degrees(math.atan2(-across, away)),
        pitch=math.degrees(math.asin(np.clip(down, -1, 1))),
        roll=math.degrees(math.atan2(-rotation[0, 1], rotation[1, 1])),
    )
