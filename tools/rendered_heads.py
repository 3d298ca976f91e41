"""Depth images of generated people (ICT-FaceKit) among clutter, as a sensor would see them."""

from pathlib import Path

import cv2
import numba
import numpy as np
from scipy.spatial.transform import Rotation

from rgbd_app.face.face import FIDUCIALS, Pose
from rgbd_app.face.mean_face import mean_face
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.warping import Similarity
from tools.head_labels import DepthScene, register

FIDUCIALS_OF_68 = [36, 39, 42, 45, 30, 31, 35, 48, 54]
TO_CAMERA_AXES = np.array([1, -1, -1], np.float32)
FOCAL_PX = 365.0
FIELD_MM = 440.0


@numba.njit(cache=True, fastmath=True)
def _rasterize(pixels: np.ndarray, z: np.ndarray, triangles: np.ndarray, depth: np.ndarray) -> None:
    for a, b, c in triangles:
        (ax, ay), (bx, by), (cx, cy) = pixels[a], pixels[b], pixels[c]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        left, right = max(int(min(ax, bx, cx) + 1), 0), min(int(max(ax, bx, cx)) + 1, len(depth))
        top, bottom = max(int(min(ay, by, cy) + 1), 0), min(int(max(ay, by, cy)) + 1, len(depth))
        for y in range(top, bottom):
            for x in range(left, right):
                u = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                v = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if u >= 0 and v >= 0 and u + v <= 1:
                    depth[y, x] = min(depth[y, x], z[a] + u * (z[b] - z[a]) + v * (z[c] - z[a]))


def _unit_sphere(steps: int = 16) -> tuple[np.ndarray, np.ndarray]:
    polar, around = np.meshgrid(np.linspace(0, np.pi, steps), np.linspace(0, 2 * np.pi, steps))
    points = [np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)]
    corner = np.arange(steps * steps).reshape(steps, steps)[:-1, :-1].reshape(-1, 1)
    halves = [corner + np.array(half) for half in ([0, 1, steps], [1, steps, steps + 1])]
    return np.stack(points, axis=-1).reshape(-1, 3), np.vstack(halves)


def rise(values: np.ndarray, width: float) -> np.ndarray:
    return np.clip(values / width, 0, 1)


class HeadRenderer:
    DISTANCES_MM = 600, 1500
    TURNS_DEGREES = 36, 20, 11  # deviations of yaw, pitch and roll

    def __init__(self, face_kit: Path, random: np.random.Generator) -> None:
        with np.load(face_kit) as kit:
            self._neutral = kit["neutral"] * TO_CAMERA_AXES
            self._identity = kit["identity"] * TO_CAMERA_AXES
            self._expression = kit["expression"] * TO_CAMERA_AXES
            self._triangles = kit["triangles"]
            self._fiducials = kit["landmarks68"][FIDUCIALS_OF_68]
        self._random, self._sphere = random, _unit_sphere()

    def person(self) -> np.ndarray:
        """A new head's vertices in head coordinates, with hair and perhaps a beard."""
        random = self._random
        weights = random.normal(size=len(self._identity)).astype(np.float32)
        return self._with_hair(
            self._placed(self._neutral + np.tensordot(weights, self._identity, 1))
        )

    def _placed(self, head: np.ndarray) -> np.ndarray:
        fit = Similarity.fit(mean_face().mesh_mm[FIDUCIALS], head[self._fiducials])
        guess = Pose(fit.rotation, head[self._fiducials].mean(axis=0))
        return register(head[::3], guess, mean_face().surface_mm)[0].to_head(head)

    def _with_hair(self, head: np.ndarray) -> np.ndarray:
        random, (x, y, z) = self._random, head.T
        outward = head - (0, -10, 85)
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        waves = self._waves(head, 0.06)
        fringe = rise(-y - random.uniform(40, 100) + 25 * waves, 12)
        sides = rise(z - random.uniform(50, 110), 20) * rise(random.uniform(-20, 160) - y, 20)
        hair = np.maximum(fringe, sides) * random.uniform(0, 32) * (1 + waves)
        beard = rise(y - 40 + 0.3 * np.abs(x), 40) * rise(110 - y, 20) * rise(80 - z, 30)
        thickness = hair + beard * max(random.uniform(-25, 16), 0) * (1 + waves)
        return head + outward * thickness[:, None]

    def _waves(self, head: np.ndarray, per_mm: float) -> np.ndarray:
        """A smooth random number for each vertex, of spread 0.3."""
        phases = self._random.normal(0, per_mm, (3, 6)).T @ head.T
        return np.sin(phases + self._random.uniform(0, 7, (6, 1)), dtype=np.float32).mean(axis=0)

    def scene(self, head: np.ndarray | None, *, facing: bool = True) -> DepthScene:
        """`head` in a new pose and expression. With none, or not `facing`, there is no face."""
        random = self._random
        distance_mm = random.uniform(*self.DISTANCES_MM)
        side = round(FIELD_MM * FOCAL_PX / distance_mm)
        camera = Pinhole(FOCAL_PX, FOCAL_PX, side / 2, side / 2)
        depth = np.full((side, side), np.inf)
        angles = np.clip(random.normal(0, self.TURNS_DEGREES), (-90, -55, -40), (90, 55, 40))
        if not facing:
            angles[0] = random.uniform(125, 235)
        rotation = Rotation.from_euler("YXZ", angles, degrees=True).as_matrix()
        pose = Pose(rotation, np.array([0, 0, distance_mm]))

        def draw(points: np.ndarray, triangles: np.ndarray) -> None:
            _rasterize(camera.project(points), points[:, 2].copy(), triangles, depth)

        def blob(centre: np.ndarray, radii: np.ndarray, tilt: float) -> None:
            sphere, triangles = self._sphere
            shape = np.sign(sphere) * np.abs(sphere) ** random.uniform(0.2, 1.1) * radii
            draw(Rotation.from_rotvec(random.normal(0, tilt, 3)).apply(shape) + centre, triangles)

        if head is not None:
            count = len(self._expression)
            weights = (random.random(count) * (random.random(count) < 0.25)).astype(np.float32)
            weights[0] *= 0.7  # the jaw, which is rarely wide open
            weights[2] = weights[1]  # people smile on both sides
            expression = np.tensordot(weights, self._expression, 1)
            draw(pose.to_camera(head + expression), self._triangles)
            chest = pose.to_camera(np.array([0, 90, 100]))
            chest[1] += random.uniform(210, 270)
            blob(chest, random.uniform((170, 190, 80), (240, 220, 130)), 0.12)
        if head is None or random.random() < 0.15:  # a hand beside the face, or furniture
            for _ in range(random.integers(1, 5)):
                turn, away = random.uniform(0, 7), random.uniform(0 if head is None else 90, 160)
                offset = (away * np.cos(turn), away * np.sin(turn), random.uniform(-50, 90))
                radii = random.uniform(8, 130 if head is None else 45, 3)
                blob(pose.translation_mm + offset, radii, 1.0)
        if random.random() < 0.4:
            blob(np.array([0, 0, distance_mm + random.uniform(220, 400)]), [500, 500, 20], 0.2)
        depth[np.isinf(depth)] = 0
        has_face = head is not None and facing
        return DepthScene(
            self._as_sensed(depth.astype(np.float32)), camera, pose if has_face else None
        )

    def _as_sensed(self, depth: np.ndarray) -> np.ndarray:
        """Blur, noise at three scales, steps, drop-outs at grazing angles, and holes."""
        random = self._random

        def noise(size_px: float) -> np.ndarray:
            field = cv2.GaussianBlur(random.standard_normal(depth.shape, "f4"), (0, 0), size_px)
            return field / field.std()

        seen, blur = (depth > 0).astype(np.float32), random.uniform(0.2, 0.9)
        share = np.maximum(cv2.GaussianBlur(seen, (0, 0), blur), 1e-6)
        sensed = cv2.GaussianBlur(depth, (0, 0), blur) / share
        slope = np.hypot(*np.gradient(sensed)) * FOCAL_PX / np.maximum(sensed, 1)
        sensed += noise(0.3) * random.uniform(0.4, 2.8) * (1 + 0.4 * np.minimum(slope, 4))
        sensed += noise(1.2) * random.uniform(0, 1.2) + noise(7) * random.uniform(0, 1.5)
        step_mm = random.choice([1, 1, 4, 4, 8])
        lost = (slope > random.uniform(2.5, 12)) | (noise(2.5) > random.uniform(1.8, 6))
        return (np.rint(sensed / step_mm) * step_mm * seen * ~lost).astype(np.float32)
