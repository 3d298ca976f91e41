"""A head drawn from a formula, so that its normals, albedo and light are known exactly."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.face.face import Angles, Face, Pose
from rgbd_app.imaging.camera import Orthographic
from rgbd_app.imaging.frame import Box, Frame

FIDUCIALS_MM = np.array(
    [(-45, -24), (-16, -24), (16, -24), (45, -24),
     (0, 12), (-16, 16), (16, 16), (-25, 42), (25, 42)]
)  # fmt: skip


@dataclass(frozen=True)
class Head:
    frame: Frame
    face: Face
    normals: np.ndarray  # x right, y up, z towards the camera
    albedo: np.ndarray  # grey, in units of light
    inner: np.ndarray  # the pixels of the face, away from the outline


def _height_mm(x, y):
    """Towards the camera: an ellipsoid with a nose and eye sockets. y is down."""
    skull = 90 * np.sqrt(np.maximum(1 - (x / 78) ** 2 - (y / 115) ** 2, 0))
    nose = 20 * np.exp(-((x / 14) ** 2) - ((y - 6) / 22) ** 2)
    sockets = 6 * np.exp(-(((abs(x) - 30) / 18) ** 2) - ((y + 24) / 13) ** 2)
    return skull + nose - sockets


def draw_head(light=(0, 0, 1), *, pixel_mm=2.0, noise_mm=0.0, holes=0.0, distance_mm=800, seed=0):
    """The head facing the camera under one light, with a dark mark beside its mouth."""
    rng = np.random.default_rng(seed)
    side = round(340 / pixel_mm)
    camera = Orthographic(pixel_mm, (side - 1) / 2, (side - 1) / 2)
    x, y = np.meshgrid(*[(np.arange(side) - camera.cx) * pixel_mm] * 2)
    radius = np.hypot(x / 78, y / 115)
    slope_x = (_height_mm(x + 0.01, y) - _height_mm(x - 0.01, y)) / 0.02
    slope_y = (_height_mm(x, y + 0.01) - _height_mm(x, y - 0.01)) / 0.02
    normals = np.dstack([-slope_x, slope_y, np.ones_like(x)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    albedo = np.where(np.hypot(x + 20, y - 55) < 14, 0.2, 0.5) * (radius < 1)
    seen = albedo * np.maximum(normals @ np.asarray(light), 0.01)
    color = np.repeat(np.rint(255 * seen[..., None] ** (1 / 2.2)), 3, axis=2).astype(np.uint8)
    depth = distance_mm + 85 - _height_mm(x, y) + rng.normal(0, noise_mm, x.shape)
    depth *= (radius < 1) & (rng.random(x.shape) >= holes)

    def pixels(points_mm):
        return np.asarray(points_mm) / pixel_mm + camera.cx

    box = Box.around(pixels([(-72, -80), (72, 95)]))
    mesh = np.column_stack([np.resize(pixels(FIDUCIALS_MM), (468, 2)), np.zeros(468)])
    pose = Pose(np.eye(3), np.array([0.0, 0.0, distance_mm]))
    face = Face(box, 1.0, pixels(FIDUCIALS_MM), Angles(0, 0, 0), mesh, pose, camera)
    return Head(Frame(color, depth, camera), face, normals, albedo, radius < 0.7)
