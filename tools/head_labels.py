"""Model-labelled poses of real captures: the colour mesh's pose, refined on the depth."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.face import Pose
from rgbd_app.face.finding.color_finder import ColorFinder
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.posing import pose_from_mesh
from rgbd_app.face.range_image import FACE_GRID, cloud_around, render
from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.frame import Use
from rgbd_app.imaging.holes import fill_holes

MAX_RESIDUAL_MM = 3.0  # a capture that fits its person's surface worse than this gets no label


@dataclass(frozen=True)
class DepthScene:
    """A depth image and the pose of the one face in it, if there is one."""

    depth_mm: np.ndarray
    camera: Camera
    pose: Pose | None


def register(points_mm: np.ndarray, pose: Pose, surface_mm: np.ndarray) -> tuple[Pose, float]:
    """Robust point-to-plane ICP of the face above the mouth to a surface on the face grid.

    Returns the pose and the median distance that is left.
    """
    down, across = np.gradient(cv2.GaussianBlur(surface_mm, (0, 0), 0.8), FACE_GRID.pitch_mm)
    maps = np.dstack([surface_mm, across, down]).astype(np.float32)
    for tolerance_mm in np.geomspace(8, 2.5, 15):
        points = pose.to_head(points_mm)
        x, y, z = points.T
        points = points[(np.hypot(x / 62, (y + 20) / 52) < 1) & (np.abs(z) < 70)]
        if len(points) < 100:
            return pose, np.inf
        cells = FACE_GRID.to_cells(points).astype(np.float32)[None]
        height, slope_x, slope_y = cv2.remap(maps, cells, None, cv2.INTER_LINEAR)[0].T
        normals = np.column_stack([-slope_x, -slope_y, np.ones_like(height)])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        distance = (points[:, 2] - height) * normals[:, 2]
        jacobian = np.hstack([np.cross(points, normals), normals])
        weighted = jacobian.T / (1 + (distance / tolerance_mm) ** 2)
        step = np.linalg.solve(weighted @ jacobian + 1e-3 * np.eye(6), -weighted @ distance)
        rotation = pose.rotation @ cv2.Rodrigues(step[:3])[0].T
        pose = Pose(rotation, pose.translation_mm - rotation @ step[3:])
    return pose, float(np.median(np.abs(distance)))


def real_scenes(dataset: Path) -> Iterator[DepthScene]:
    """Each person's most frontal capture is registered to the mean face, and the rest to it."""
    finder, people = ColorFinder(), defaultdict(list)
    for sample in open_dataset(dataset).samples:
        frame = sample.load(Use.RGBD)
        for face in finder.find(frame.color)[:1]:
            if placed := pose_from_mesh(face.mesh, frame.depth_mm, frame.camera):
                pose, camera = placed
                cloud = cloud_around(frame.depth_mm, camera, pose.translation_mm, 130, 2)
                people[sample.labels.subject].append((frame, cloud, pose))
    for captures in people.values():
        _, cloud, pose = max(captures, key=lambda capture: capture[2].rotation[2, 2])
        pose, _ = register(cloud.points_mm, pose, mean_face().surface_mm)
        own = render(cloud, pose, FACE_GRID)
        surface = fill_holes(own.z_mm, own.weight > 0.05)
        for frame, cloud, guess in captures:
            pose, residual_mm = register(cloud.points_mm, guess, surface)
            turn = np.linalg.norm(cv2.Rodrigues(pose.rotation.T @ guess.rotation)[0])
            shift_mm = np.linalg.norm(pose.translation_mm - guess.translation_mm)
            if residual_mm < MAX_RESIDUAL_MM and turn < np.radians(30) and shift_mm < 20:
                yield DepthScene(frame.depth_mm, frame.camera, pose)
