"""Faces and their poses from depth alone.

Head-sized blobs are proposed by geometry. Two small networks then turn each one to face the
front, step by step: they look at the surface from the present guess and say how to correct it.
They see a face in some necks and shoulders too, so a third, trained on their mistakes, verifies
where they end. tools/train_depth_finder.py and tools/train_depth_verifier.py train them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.face import Pose, probability
from rgbd_app.face.liveness import shape_mismatch_mm
from rgbd_app.face.onnx_network import OnnxNetwork
from rgbd_app.face.posing import angles_of, line_of_sight
from rgbd_app.face.range_image import Cloud, Grid, cloud_around, render
from rgbd_app.imaging.camera import Camera, Pinhole

COARSE_GRID = Grid(width=48, height=48, pitch_mm=5.5, top_mm=-129.0)
FINE_GRID = Grid(width=56, height=56, pitch_mm=3.0, top_mm=-80.0)
VERIFIER_GRID = Grid(width=48, height=48, pitch_mm=4.2, top_mm=-95.0)
CLOUD_REACH_MM, CLOUD_PITCH_MM = 150.0, 3.0
OUTPUT_UNIT_MM = 50.0
MIN_CONFIDENCE = 0.5
MIN_COARSE_CONFIDENCE = 0.05  # below this a blob is not worth the fine network's time
MAX_PROPOSALS = 8
HEAD_SPACING_MM = 110.0
MOST_MISFIT = 13.5  # see `_is_on_a_head`; training faces have about 5, and none has over 12
ABOVE_THE_CROWN_MM = np.array([(x, y, 30.0) for x in (-60, 0, 60) for y in (-220, -250, -280)])
FOCAL_LENGTHS_PX = np.geomspace(250, 2000, 17).tolist()  # from a binned Kinect to one at 2160p

# Says whether to examine a proposed head, given its position and its size in pixels.
IsWanted = Callable[[np.ndarray, float], bool]


@dataclass(frozen=True, eq=False)
class DepthFace:
    pose: Pose
    confidence: float


def network_input(cloud: Cloud, pose: Pose, grid: Grid) -> np.ndarray:
    """Return maps (3, height, width) of the surface's z, its fine relief, and where it was seen."""
    image = render(cloud, pose, grid)
    seen = np.minimum(image.weight * 5, 1)
    smooth = cv2.blur(image.z_mm * seen, (7, 7)) / np.maximum(cv2.blur(seen, (7, 7)), 1e-3)
    relief = np.clip((image.z_mm - smooth) / grid.pitch_mm, -3, 3)
    return np.stack([image.z_mm / OUTPUT_UNIT_MM * seen, relief * seen, seen])


def propose_heads(depth_mm: np.ndarray, camera: Camera) -> list[np.ndarray]:
    """Return points where a surface continues for 40 mm around, and ends within 150 mm."""
    stride = max(round(13 / camera.pixel_size_mm(1000)), 1)
    depth = depth_mm[::stride, ::stride]
    padded = np.pad(depth, 1)
    rows, columns = np.nonzero(depth)
    z = depth[rows, columns]
    cell_mm = stride * (z / camera.fx if isinstance(camera, Pinhole) else camera.mm_per_pixel)
    turns = np.arange(8)[:, None] * np.pi / 4

    def ring(radius_mm: float) -> np.ndarray:
        y = np.rint(rows + 1 + np.sin(turns) * radius_mm / cell_mm).astype(np.intp)
        x = np.rint(columns + 1 + np.cos(turns) * radius_mm / cell_mm).astype(np.intp)
        return padded[y.clip(0, padded.shape[0] - 1), x.clip(0, padded.shape[1] - 1)]

    outer = ring(150)
    solid = np.mean(np.abs(ring(40) - z) < 70, axis=0)
    free = np.mean((outer == 0) | (np.abs(outer - z) > 70), axis=0)
    score = np.zeros(depth.shape, np.float32)
    score[rows, columns] = solid**2 * free
    scores = np.minimum(score, cv2.blur(score, (3, 3)))[rows, columns]
    points = camera.unproject(columns * stride, rows * stride, z)
    proposals: list[np.ndarray] = []
    while len(proposals) < MAX_PROPOSALS and scores.max(initial=0) > 0.4:
        proposals.append(points[scores.argmax()])
        scores[np.linalg.norm(points - proposals[-1], axis=1) < HEAD_SPACING_MM] = 0
    return proposals


class _Corrector:
    """A network that gives the face's pose relative to a guess, and whether it is a face."""

    def __init__(self, name: str, grid: Grid) -> None:
        self._network, self._grid = OnnxNetwork(f"depth_{name}"), grid

    def __call__(self, cloud: Cloud, guess: Pose) -> DepthFace:
        output = self._network(network_input(cloud, guess, self._grid)).astype(float)
        left, _, right = np.linalg.svd(np.eye(3) + output[:9].reshape(3, 3))
        left[:, -1] *= np.linalg.det(left @ right)
        origin = guess.to_camera(output[9:12] * OUTPUT_UNIT_MM)
        return DepthFace(Pose(guess.rotation @ left @ right, origin), probability(output[12]))


class DepthFinder:
    """Finds and follows faces in a depth image. Each thread must make its own."""

    def __init__(self) -> None:
        self._coarse, self._fine = _Corrector("coarse", COARSE_GRID), _Corrector("fine", FINE_GRID)

    def find(
        self, depth_mm: np.ndarray, camera: Camera, is_wanted: IsWanted = lambda pixel, side: True
    ) -> list[DepthFace]:
        faces: list[DepthFace] = []
        for point in propose_heads(depth_mm, camera):
            side = CLOUD_REACH_MM / camera.pixel_size_mm(point[2])
            if _is_taken(point, faces) or not is_wanted(camera.project(point), side):
                continue
            face = self._search(depth_mm, camera, Pose(line_of_sight(camera, point), point))
            if face and not _is_taken(face.pose.translation_mm, faces):
                faces.append(face)
        return faces

    def estimate_camera(self, depth_mm: np.ndarray, is_wanted: IsWanted) -> Pinhole:
        """Estimate the intrinsics, as those under which a face is most like the mean face."""
        height, width = depth_mm.shape
        cameras = [Pinhole(f, f, (width - 1) / 2, (height - 1) / 2) for f in FOCAL_LENGTHS_PX]

        def mismatch_mm(camera: Pinhole) -> float:
            poses = [face.pose for face in self.find(depth_mm, camera, is_wanted)]
            return min(
                (shape_mismatch_mm(depth_mm, camera, pose) for pose in poses), default=np.inf
            )

        return min(cameras, key=mismatch_mm)

    def follow(self, depth_mm: np.ndarray, camera: Camera, before: Pose) -> DepthFace | None:
        """The face that was at `before` a frame ago, or None if it has gone."""
        return self.refine(depth_mm, camera, before) or self._search(depth_mm, camera, before)

    def refine(
        self, depth_mm: np.ndarray, camera: Camera, guess: Pose, steps: int = 2
    ) -> DepthFace | None:
        """The exact pose from one that is nearly right, or None if no face is there."""
        cloud = _cloud_at(depth_mm, camera, guess)
        face = self._fine(cloud, guess)
        for _ in range(steps - 1):
            face = self._fine(cloud, face.pose)
        return face if face.confidence >= MIN_CONFIDENCE else None

    def converge(self, depth_mm: np.ndarray, camera: Camera, guess: Pose) -> DepthFace | None:
        """Correct a rough guess of the pose step by step. The result is not verified."""
        cloud = _cloud_at(depth_mm, camera, guess)
        for _ in range(3):
            face = self._coarse(cloud, guess)
            if face.confidence < MIN_COARSE_CONFIDENCE:
                return None
            guess = face.pose
        return self.refine(depth_mm, camera, guess, steps=3)

    def _search(self, depth_mm: np.ndarray, camera: Camera, guess: Pose) -> DepthFace | None:
        face = self.converge(depth_mm, camera, guess)
        if face is None:
            return None
        image = network_input(_cloud_at(depth_mm, camera, face.pose), face.pose, VERIFIER_GRID)
        confidence = probability(self._verifier(image).item())
        is_a_face = confidence >= MIN_CONFIDENCE and _is_on_a_head(depth_mm, camera, face.pose)
        return DepthFace(face.pose, confidence) if is_a_face else None

    @cached_property
    def _verifier(self) -> OnnxNetwork:
        return OnnxNetwork("depth_verifier")


def _cloud_at(depth_mm: np.ndarray, camera: Camera, pose: Pose) -> Cloud:
    return cloud_around(depth_mm, camera, pose.translation_mm, CLOUD_REACH_MM, CLOUD_PITCH_MM)


def _is_on_a_head(depth_mm: np.ndarray, camera: Camera, pose: Pose) -> bool:
    """Reject folds of clothing, which fit a face poorly, lie at odd angles or continue upwards."""
    _, pitch, roll = angles_of(line_of_sight(camera, pose.translation_mm).T @ pose.rotation)
    misfit = shape_mismatch_mm(depth_mm, camera, pose) + abs(roll) / 12 + abs(pitch) / 40
    if misfit > MOST_MISFIT:
        return False
    above = pose.to_camera(ABOVE_THE_CROWN_MM)
    columns, rows = np.rint(camera.project(above)).astype(int).T
    inside = (rows >= 0) & (rows < len(depth_mm)) & (columns >= 0) & (columns < depth_mm.shape[1])
    filled = abs(depth_mm[rows[inside], columns[inside]] - above[inside, 2]) < 70
    return bool(filled.sum() < 0.75 * len(above))


def _is_taken(point_mm: np.ndarray, faces: list[DepthFace]) -> bool:
    return any(np.linalg.norm(point_mm - f.pose.translation_mm) < HEAD_SPACING_MM for f in faces)
