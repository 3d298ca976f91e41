"""Generated people of known shape, on the face grid: turned, grimacing, and wearing things."""

from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rgbd_app.face.face import Pose
from rgbd_app.face.features.alignment import Aligned, frontal_depth
from rgbd_app.face.features.shape import SHAPE_SIZE
from tools.rendered_heads import HeadRenderer, rise

N_BUMPS = 120  # real faces differ in more ways than the kit's hundred
POSE_ERROR_DEGREES, POSE_ERROR_MM = (2.5, 2.0, 1.2), (1.0, 1.5, 1.2)  # about and along x, y, z


class ShapeRenderer(HeadRenderer):
    DISTANCES_MM = 750, 1700
    TURNS_DEGREES = 30, 16, 8

    def __init__(self, face_kit: Path, random: np.random.Generator) -> None:
        super().__init__(face_kit, random)
        mean = self._placed(self._neutral).astype(np.float32)
        kept, self._triangles = _coarser(mean, self._expression[0], self._triangles)
        self._mean = mean = mean[kept]
        self._expression = np.ascontiguousarray(self._expression[:, kept])
        normals = _vertex_normals(mean, self._triangles)
        x, y, z = mean.T
        is_front = (normals[:, 2] < -0.15) & (z < 75)
        face = np.flatnonzero(is_front & (np.hypot(x / 72, (y - 8) / 86) < 1))
        face = face[np.unique(mean[face, :2] // 3, axis=0, return_index=True)[1]]  # evenly spread
        modes = np.vstack([self._identity[:, kept], _bumps(mean, normals, face), 0.02 * mean[None]])
        rigid = face[np.hypot(x / 62, (y + 20) / 52)[face] < 1]
        self._modes = _held_still(modes, mean, normals, rigid).astype(np.float32)
        heights = np.einsum("mvd,vd->mv", self._modes[:, face], normals[face])
        apart = np.linalg.norm(mean[face, None] * (-1, 1, 1) - mean[face], axis=2)
        heights += heights[:, apart.argmin(axis=1)]  # the face grid is symmetric
        self._to_measures = np.linalg.svd(heights, full_matrices=False)[0][:, :SHAPE_SIZE]

    def sample(self) -> tuple[Aligned, np.ndarray]:
        """A new person's surface, and the measures of their bare, resting face, of spread 1."""
        random = self._random
        weights = random.standard_normal(len(self._modes), np.float32)
        head = self._with_hair(self._mean + np.tensordot(weights, self._modes, 1))
        for wear in (self._cap, self._glasses, self._mask):
            head = wear(head) if random.random() < 0.13 else head
        scene = self.scene(head * random.normal(1, 0.008))
        assert scene.pose is not None
        doubt = random.uniform(0.4, 1.5)
        turn = Rotation.from_rotvec(doubt * random.normal(0, POSE_ERROR_DEGREES), degrees=True)
        origin = scene.pose.to_camera(doubt * random.normal(0, POSE_ERROR_MM))
        found = Pose(scene.pose.rotation @ turn.as_matrix(), origin)
        return frontal_depth(scene.depth_mm, scene.camera, found), weights @ self._to_measures

    def _cap(self, head: np.ndarray) -> np.ndarray:
        random, (x, y, z) = self._random, head.T
        above = random.uniform(-80, -48) + random.uniform(0, 0.4) * z.clip(0) - y
        outward = head - (0, -10, 85)
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        worn = head + outward * (rise(above, 4) * random.uniform(3, 22))[:, None]
        peak = rise(above, 3) * rise(22 - above, 16) * rise(85 - abs(x), 50) * (z < 70)
        return worn + np.outer(peak, (0, random.uniform(-0.2, 0.3), -1)) * max(
            random.uniform(-40, 75), 0
        )

    def _glasses(self, head: np.ndarray) -> np.ndarray:
        random, (x, y, z) = self._random, head.T
        across = (abs(x) - random.uniform(30, 37)) / random.uniform(24, 36)
        radius = np.hypot(across, (y - random.uniform(-34, -23)) / random.uniform(14, 27))
        seen = (radius < 1) & (radius > random.choice([0, 0, 0.8])) & (z < 60)
        return _covered(head, seen, random.uniform(-20, -2) + x**2 / random.uniform(160, 450))

    def _mask(self, head: np.ndarray) -> np.ndarray:
        random, (x, y, z) = self._random, head.T
        seen = (y > random.uniform(-15, 28) + random.uniform(0, 0.3) * abs(x)) & (y < 105)
        seen &= (abs(x) < random.uniform(45, 80)) & (z < 80)
        bulge = (y - random.uniform(10, 45)) ** 2 / random.uniform(130, 500)
        folds = 4 * self._waves(head, 0.12)
        cloth = random.uniform(-36, -14) + x**2 / random.uniform(50, 130) + bulge
        return _covered(head, seen, np.minimum(cloth, z - 2) + folds * random.uniform(0, 1.2))

    def _as_sensed(self, depth: np.ndarray) -> np.ndarray:
        """Apply from a third of the usual noise to all of it, and at times stereo ripples."""
        random, sensed = self._random, super()._as_sensed(depth)
        field = random.standard_normal(depth.shape, np.float32)
        field = cv2.GaussianBlur(field, (0, 0), random.uniform(1, 3.5))
        ripples = field / field.std() * max(random.uniform(-6, 2.2), 0)
        quieter = (depth - sensed).clip(-8, 8) * random.uniform(0, 0.65)
        return (sensed + ripples + quieter) * (sensed > 0)


def _covered(head: np.ndarray, where: np.ndarray, z_mm: np.ndarray) -> np.ndarray:
    return np.column_stack([head[:, :2], np.where(where, np.minimum(head[:, 2], z_mm), head[:, 2])])


def _coarser(head: np.ndarray, jaw: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, ...]:
    """Keep one vertex in each 3.5 mm cube, which is quicker to draw. The lips can still part."""
    cubes = np.column_stack([head // 3.5, jaw[:, 1] // 10])
    _, kept, merged = np.unique(cubes, axis=0, return_index=True, return_inverse=True)
    corners = merged[triangles]
    return kept, corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]


def _vertex_normals(head: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = head[triangles.T]
    normals = np.zeros_like(head)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-9)


def _bumps(head: np.ndarray, normals: np.ndarray, face: np.ndarray) -> np.ndarray:
    """Modes that raise one place, and its mirror image, by half a millimetre."""
    random, folded = np.random.default_rng(0), np.column_stack([abs(head[:, 0]), head[:, 1:]])
    apart = np.linalg.norm(folded - folded[random.choice(face, N_BUMPS), None], axis=2)
    heights = 0.5 * np.exp(-((apart / random.uniform(8, 22, (N_BUMPS, 1))) ** 2))
    return heights[..., None] * normals


def _held_still(
    modes: np.ndarray, head: np.ndarray, normals: np.ndarray, rigid: np.ndarray
) -> np.ndarray:
    """The modes without the turn and shift that finding the pose on `rigid` would undo."""
    axes = np.eye(3)[:, None]
    motions = np.vstack([np.cross(axes, head), np.broadcast_to(axes, (3, *head.shape))])
    heights = (np.einsum("mvd,vd->vm", each[:, rigid], normals[rigid]) for each in (motions, modes))
    return modes - np.tensordot(np.linalg.lstsq(*heights)[0].T, motions, 1)
