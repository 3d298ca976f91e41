"""Faces and their 468-point meshes in a colour image, with MediaPipe's three small networks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from rgbd_app.face.face import probability
from rgbd_app.face.finding.tflite import Network
from rgbd_app.imaging.frame import Box
from rgbd_app.imaging.warping import Similarity, cut_out

MESH_INPUT = 192
MESH_MARGIN = 1.5  # the mesh network was trained on crops this much larger than the face
MIN_DETECTION = 0.35  # generous, because the mesh network then has to agree
SAME_FACE_OVERLAP = 0.3
TILED_FROM_PX = 600  # in a longer frame, the far detector misses small faces in a single pass
MOST_TILES = 16  # along a thin strip
FINEST_TILE_PX = 720
MOST_FINE_TILES = 48  # which holds the cost of the largest pictures to that of 16 megapixels
TILE_STEP = 2.5
TURNING_MARGIN = 2.0  # around a face, for the near detector
# The mesh network's evidence is a logit: about 20 for a clear face, mostly under 12 upside down.
MIN_EVIDENCE = 0
SURE_EVIDENCE = 14
SUREST_EVIDENCE, SURE_DETECTION = 18, 1.7  # below the one, the other's logit is asked for too
MORE_EVIDENCE = 3  # for a turned face or a small one, where there were more chances to err
DETECTOR_DOUBT = 0.3  # a way up whose detection is this far behind, as a logit, is not fitted
DETECTOR_WEIGHT = 6  # the detector's logits spread this much less than the mesh network's
CLEAR_GAIN = 3
OUTER_EYE_CORNERS = [33, 263]
# Bystanders are sought in squares of these sizes, in face boxes: wider than any crop that is kept,
# as wide as one, and two sizes of tile. The far detector sees faces down to a twelfth of a square.
BYSTANDER_SQUARES = (4.0, 2.5, 1.1, 0.45)
SURE_BYSTANDER = 0.65  # a lower detection is often an ear or hair
SMALLEST_SQUARE_PX = 110  # a finer one would add only faces of a few pixels


@dataclass(frozen=True, eq=False)
class ColorFace:
    """mesh: (468, 3) pixel x, y and relative depth on the same scale."""

    mesh: np.ndarray
    confidence: float

    @property
    def box(self) -> Box:
        return Box.around(self.mesh)

    @property
    def evidence(self) -> float:
        return _logit(self.confidence)


@dataclass(frozen=True, eq=False)
class _Detection:
    box: Box
    eyes: np.ndarray
    score: float


class Region(NamedTuple):
    """A square that one pass of a detector searches.

    is_near: it is for the detector of large faces. is_fine: it is one of many small tiles.
    """

    square: Box
    is_near: bool = False
    is_fine: bool = False


@lru_cache(maxsize=8)
def regions_of(shape: tuple[int, int]) -> list[Region]:
    """Those that find every face down to about 48 pixels. The first is the whole image."""
    height, width = shape
    long = max(shape)
    whole = Box((width - long) / 2, (height - long) / 2, long, long)
    sides = [_tile_side(*shape), *_finer_tile_sides(*shape)] if long >= TILED_FROM_PX else []
    tiles = [
        Region(Box(left, top, side, side), is_fine=side != sides[0])
        for side in sides
        for top in _tile_starts(height, side)
        for left in _tile_starts(width, side)
    ]
    return [Region(whole), Region(whole.grown(1.15), is_near=True), *tiles]


class _Detector:
    def __init__(self, file: str, side: int, anchors_per_cell: dict[int, int]) -> None:
        self._network, self._side = Network(file), side
        self._anchors = np.concatenate(
            [
                (np.mgrid[:cells, :cells][::-1].reshape(2, -1).T.repeat(count, 0) + 0.5) / cells
                for cells, count in anchors_per_cell.items()
            ]
        )

    def __call__(self, color: np.ndarray, square: Box, turns: int = 0) -> Iterator[_Detection]:
        """Faces that lie `turns` quarter turns clockwise from upright."""
        rotation = np.linalg.matrix_power(np.array([[0.0, -1.0], [1.0, 0.0]]), turns)
        corner = square[:2] + (np.eye(2) - rotation) @ np.full(2, square.width / 2)
        to_image = Similarity(square.width / self._side, rotation, corner)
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

    def find(
        self,
        color: np.ndarray,
        regions: Sequence[Region] | None = None,
        known: Sequence[ColorFace] = (),
        *,
        is_still: bool = True,
    ) -> list[ColorFace]:
        """The faces in the regions, or in all, but not those `known`. Each is meshed its way up.

        is_still: there is time to look for turned faces where none shows as it is.
        """
        faces = list(known)
        regions = regions_of(color.shape[:2]) if regions is None else regions
        for is_fine, least_evidence in (False, MIN_EVIDENCE), (True, MORE_EVIDENCE):
            detections = (
                detection
                for region in regions
                if region.is_fine == is_fine
                for detection in (self._near if region.is_near else self._far)(color, region.square)
            )
            self._add_faces(color, detections, faces, least_evidence, is_still)
        return [face for face in faces if face not in known]

    def follow(self, color: np.ndarray, mesh: np.ndarray) -> ColorFace | None:
        """The face that had `mesh` in the frame before, or None if it has gone."""
        face = self._refit(color, mesh)
        if face.box.overlap(Box.around(mesh)) < 0.8:  # a fast move: the first fit was off centre
            face = self._refit(color, face.mesh)
        return face if face.evidence >= MIN_EVIDENCE else None

    def others_near(self, color: np.ndarray, face: Box) -> list[Box]:
        """Whatever may be another face around `face`, however small, and even if it is cut off.

        A miss costs more than a false alarm, so the mesh network need not agree with a sure
        detection, nor with one at the picture's side, where it would see half a face.
        """
        (x, y), size = face.centre, max(face.width, face.height)
        wide, whole, *tiles = (
            Box(x - size / 2, y - size / 2, size, size).grown(each) for each in BYSTANDER_SQUARES
        )
        near = [list(self._near(color, whole, turns)) for turns in range(4)]
        own = [max((d.score for d in seen if _covers(d.box, face)), default=0) for seen in near]
        ways_up = {0, int(np.argmax(own))} if own[0] < SURE_BYSTANDER else {0}
        squares = [wide, whole] + [
            Box(whole.x + left, whole.y + top, tile.width, tile.width)
            for tile in tiles
            if tile.width >= SMALLEST_SQUARE_PX
            for left, top in product(_tile_starts(round(whole.width), tile.width), repeat=2)
        ]
        found = [each for turns in ways_up for each in near[turns]]
        for square, turns in product(squares, ways_up):
            found += self._far(color, square, turns)
        others: list[Box] = []
        for each in sorted(found, key=lambda each: -each.score):
            if not any(_is_centred_on(each.box, known) for known in (face, *others)) and (
                each.score >= SURE_BYSTANDER
                or not 0 < each.box.x < color.shape[1] - each.box.width
                or self._settle(color, each).evidence >= MIN_EVIDENCE
            ):
                others.append(each.box)
        return others

    def _add_faces(
        self,
        color: np.ndarray,
        detections: Iterator[_Detection],
        faces: list[ColorFace],
        least_evidence: float,
        looks_for_turned: bool,
    ) -> None:
        tried: list[Box] = []
        doubtful: list[tuple[_Detection, ColorFace]] = []
        for detection in sorted(detections, key=lambda found: -found.score):
            known = tried + [face.box for face in faces]
            if any(detection.box.overlap(box) > SAME_FACE_OVERLAP for box in known):
                continue
            tried.append(detection.box)
            face = self._settle(color, detection)
            _add(face, faces, least_evidence)
            is_sharp = _logit(detection.score) >= SURE_DETECTION
            if face.evidence < (SURE_EVIDENCE if is_sharp else SUREST_EVIDENCE):
                doubtful.append((detection, face))
        for detection, face in doubtful:
            is_found = face in faces
            if not is_found and (
                not looks_for_turned
                or 0 in _sure_turns(faces)
                or any(_covers(each.box, detection.box) for each in faces)
            ):
                continue
            if turned := self._turned(color, detection.box, face if is_found else None):
                faces[:] = [each for each in faces if each is not face]
                _add(turned, faces, MORE_EVIDENCE)
            elif not (is_found or _sure_turns(faces)):
                looks_for_turned = False  # the likeliest was no face, so the rest are not
        if (sure := _sure_turns(faces)) and 0 not in sure:  # the whole picture is turned
            faces[:] = [face for face in faces if _turns(face)]

    def _turned(self, color: np.ndarray, box: Box, face: ColorFace | None) -> ColorFace | None:
        """What is in `box` fitted another way up than `face`, if that is clearly better.

        Both networks see a face in one that is upside down, but less surely than when it is not.
        """
        (x, y), side = box.centre, TURNING_MARGIN * max(box.width, box.height)
        square = Box(x - side / 2, y - side / 2, side, side)
        views = {
            turns: max(seen, key=lambda each: each.score)
            for turns in range(4)
            if (
                seen := [
                    each for each in self._near(color, square, turns) if _covers(each.box, box)
                ]
            )
        }
        own = views.pop(_turns(face) if face else 0, None)
        for view in sorted(views.values(), key=lambda each: -each.score)[:2]:
            lead = _logit(view.score) - _logit(own.score if own else MIN_DETECTION)
            if lead < (-DETECTOR_DOUBT if face else 0):
                break
            turned = self._settle(color, view)
            gain = turned.evidence - (face.evidence if face else 0) + DETECTOR_WEIGHT * lead
            if gain > CLEAR_GAIN and not (face and _lie_alike(face, turned)):
                return turned
        return None

    def _settle(self, color: np.ndarray, detection: _Detection) -> ColorFace:
        face = self._fit_mesh(color, detection.box, detection.eyes)
        return self._refit(color, self._refit(color, face.mesh).mesh)

    def _refit(self, color: np.ndarray, mesh: np.ndarray) -> ColorFace:
        return self._fit_mesh(color, Box.around(mesh), mesh[OUTER_EYE_CORNERS, :2])

    def _fit_mesh(self, color: np.ndarray, box: Box, eyes: np.ndarray) -> ColorFace:
        roll = _roll(eyes)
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


def _tile_side(height: int, width: int) -> float:
    long = max(height, width)
    return float(np.clip(min(height, width), long / MOST_TILES, 0.6 * long))


def _finer_tile_sides(height: int, width: int) -> list[float]:
    """Sides that step down evenly, so that each size of face suits one of them."""
    first = _tile_side(height, width)
    last = max(FINEST_TILE_PX, math.sqrt(height * width / MOST_FINE_TILES) / 0.8)
    if first < 1.15 * last:
        return []
    steps = math.ceil(math.log(first / last, TILE_STEP))
    return np.geomspace(first, last, steps + 1)[1:].tolist()


def _tile_starts(length: int, side: float) -> np.ndarray:
    """Tiles overlap by a fifth; a face too large for that is found in the whole frame."""
    return np.linspace(0, length - side, math.ceil(max(length - side, 0) / (0.8 * side)) + 1)


def _nested(one: ColorFace, other: ColorFace) -> bool:
    reach = max(one.box.width, other.box.width) / 2
    return math.dist(one.box.centre, other.box.centre) < reach


def _add(face: ColorFace, faces: list[ColorFace], least_evidence: float) -> None:
    if face.evidence >= least_evidence and not any(_nested(face, other) for other in faces):
        faces.append(face)


def _sure_turns(faces: list[ColorFace]) -> set[int]:
    return {_turns(face) for face in faces if face.evidence >= SURE_EVIDENCE}


def _covers(one: Box, other: Box) -> bool:
    return math.dist(one.centre, other.centre) < max(one.width, one.height) / 2


def _is_centred_on(box: Box, face: Box) -> bool:
    return math.hypot(*np.subtract(box.centre, face.centre) / face[2:]) < 0.5


def _roll(eyes: np.ndarray) -> float:
    """Radians clockwise."""
    across, down = eyes[1, :2] - eyes[0, :2]
    return math.atan2(down, across)


def _turns(face: ColorFace) -> int:
    return round(_roll(face.mesh[OUTER_EYE_CORNERS]) / (math.pi / 2)) % 4


def _lie_alike(one: ColorFace, other: ColorFace) -> bool:
    turn = _roll(one.mesh[OUTER_EYE_CORNERS]) - _roll(other.mesh[OUTER_EYE_CORNERS])
    return abs(math.remainder(turn, math.tau)) < math.pi / 3


def _logit(share: float) -> float:
    return math.log(share / max(1 - share, 1e-12)) if share else -math.inf
