"""Faces and their 468-point meshes in a colour image, with MediaPipe's three small networks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rgbd_app.face.face import probability
from rgbd_app.face.finding.tflite import Network
from rgbd_app.imaging.frame import Box
from rgbd_app.imaging.warping import Similarity, cut_out

MESH_INPUT = 192
MESH_MARGIN = 1.5  # the mesh network was trained on crops this much larger than the face
MIN_DETECTION = 0.35  # generous, because the mesh network then has to agree
MIN_CONFIDENCE = 0.5
SAME_FACE_OVERLAP = 0.3
TILED_FROM_PX = 600  # in a longer frame, the far detector misses small faces in a single pass
MOST_TILES = 16  # along a thin strip
OUTER_EYE_CORNERS = [33, 263]


@dataclass(frozen=True, eq=False)
class ColorFace:
    """mesh: (468, 3) pixel x, y and relative depth on the same scale."""

    mesh: np.ndarray
    confidence: float

    @property
    def box(self) -> Box:
        return Box.around(self.mesh)


@dataclass(frozen=True, eq=False)
class _Detection:
    box: Box
    eyes: np.ndarray
    score: float


class _Detector:
    def __init__(self, file: str, side: int, anchors_per_cell: dict[int, int]) -> None:
        self._network, self._side = Network(file), side
        self._anchors = np.concatenate(
            [
                (np.mgrid[:cells, :cells][::-1].reshape(2, -1).T.repeat(count, 0) + 0.5) / cells
                for cells, count in anchors_per_cell.items()
            ]
        )

    def __call__(self, color: np.ndarray, square: Box) -> Iterator[_Detection]:
        to_image = Similarity(square.width / self._side, np.eye(2), np.array(square[:2]))
        patch = cut_out(color, to_image, (self._side, self._side))
        offsets, logits = self._network(patch.astype(np.float32) / 127.5 - 1)
        for anchor in np.flatnonzero(logits > math.log(MIN_DETECTION / (1 - MIN_DETECTION))):
            pairs = offsets[anchor].reshape(-1, 2)  # centre, size, then the six points
            points = to_image.apply(pairs + self._anchors[anchor] * self._side)
            size = pairs[1] * to_image.scale
            box = Box(*(points[0] - size / 2), *size)
            yield _Detection(box, points[2:4], probability(logits[anchor, 0]))


class ColorFinder:
    """Not thread-safe: each thread makes its own."""

    def __init__(self) -> None:
        self._near = _Detector("face_detection_short_range.tflite", 128, {16: 2, 8: 6})
        self._far = _Detector("face_detection_full_range_sparse.tflite", 192, {48: 1})
        self._mesh = Network("face_landmark.tflite")

    def find(self, color: np.ndarray) -> list[ColorFace]:
        """Every face, from one that fills the image down to a twelfth of its shorter side."""
        faces: list[ColorFace] = []
        tried: list[Box] = []
        for detection in sorted(self._detect(color), key=lambda found: -found.score):
            known = tried + [face.box for face in faces]
            if any(detection.box.overlap(box) > SAME_FACE_OVERLAP for box in known):
                continue
            tried.append(detection.box)
            face = self._fit_mesh(color, detection.box, detection.eyes)
            face = self._refit(color, self._refit(color, face.mesh).mesh)
            if face.confidence >= MIN_CONFIDENCE and not any(_nested(face, f) for f in faces):
                faces.append(face)
        return faces

    def follow(self, color: np.ndarray, mesh: np.ndarray) -> ColorFace | None:
        """The face that had `mesh` in the frame before, or None if it has gone."""
        face = self._refit(color, mesh)
        if face.box.overlap(Box.around(mesh)) < 0.8:  # a fast move: the first fit was off centre
            face = self._refit(color, face.mesh)
        return face if face.confidence >= MIN_CONFIDENCE else None

    def _detect(self, color: np.ndarray) -> Iterator[_Detection]:
        height, width = color.shape[:2]
        long, short = max(height, width), min(height, width)
        whole = Box((width - long) / 2, (height - long) / 2, long, long)
        yield from self._near(color, whole.grown(1.15))
        yield from self._far(color, whole)
        if long >= TILED_FROM_PX:
            side = float(np.clip(short, long / MOST_TILES, 0.6 * long))
            for top in _tile_starts(height, side):
                for left in _tile_starts(width, side):
                    yield from self._far(color, Box(left, top, side, side))

    def _refit(self, color: np.ndarray, mesh: np.ndarray) -> ColorFace:
        return self._fit_mesh(color, Box.around(mesh), mesh[OUTER_EYE_CORNERS, :2])

    def _fit_mesh(self, color: np.ndarray, box: Box, eyes: np.ndarray) -> ColorFace:
        across, down = eyes[1] - eyes[0]
        roll = math.atan2(down, across)
        rotation = np.array([[math.cos(roll), -math.sin(roll)], [math.sin(roll), math.cos(roll)]])
        scale = MESH_MARGIN * max(box.width, box.height, 1) / MESH_INPUT
        corner = box.centre - scale * rotation @ np.full(2, MESH_INPUT / 2)
        to_image = Similarity(scale, rotation, corner)
        patch = cut_out(color, to_image, (MESH_INPUT, MESH_INPUT)).astype(np.float32)
        # Exposed as a photograph would be, a dim face is landmarked as well as a bright one.
        patch *= min(0.55 / max(patch[64:128, 64:128].mean(), 1), 4 / 255)
        points, logit = self._mesh(np.minimum(patch, 1))
        points = points.reshape(-1, 3).astype(float)
        mesh = np.column_stack([to_image.apply(points[:, :2]), points[:, 2] * scale])
        return ColorFace(mesh, probability(logit.item()))


def _tile_starts(length: int, side: float) -> np.ndarray:
    """Tiles overlap by a fifth; a face too large for that is found in the whole frame."""
    return np.linspace(0, length - side, math.ceil(max(length - side, 0) / (0.8 * side)) + 1)


def _nested(one: ColorFace, other: ColorFace) -> bool:
    reach = max(one.box.width, other.box.width) / 2
    return math.dist(one.box.centre, other.box.centre) < reach
