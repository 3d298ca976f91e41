"""Faces and their 468-point meshes in a colour image, with MediaPipe's three small networks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from rgbd_app.face.face import probability
from rgbd_app.face.finding.tflite import Network
from rgbd_app.imaging.frame import Box
from rgbd_app.imaging.warping import Similarity, cut_out

MESH_INPUT = 192
MESH_MARGIN = 1.5  # the mesh network was trained on crops this much larger than the face
MIN_DETECTION = 0.35  # generous, because the mesh network then has to agree
FAINT_DETECTION, CLOSE_DETECTION = 0.15, 0.45  # the one counts if a close look gives the other
SMALLEST_FAINT_PX = 44  # among smaller things, too many look faintly like a face
BARE_CONTRAST = 2  # grey levels; the far detector sees faint faces even on a bare wall
SAME_FACE_OVERLAP = 0.3
TILED_FROM_PX = 600  # in a longer frame, the far detector misses small faces in a single pass
MOST_TILES = 16  # along a thin strip
FINEST_TILE_PX = 720
MOST_FINE_TILES = 48  # which holds the cost of the largest pictures to that of 16 megapixels
TILE_STEP = 2.5
CLOSE_MARGIN = 2.0  # around a face, for a close look by the near detector
# The mesh network's evidence is a logit: about 20 for a clear face, mostly under 12 upside down.
MIN_EVIDENCE = 0
SURE_EVIDENCE = 14
SUREST_EVIDENCE, SURE_DETECTION = 18, 1.7  # below the one, the other's logit is asked for too
MORE_EVIDENCE = 3  # for a turned face or a small one, where there were more chances to err
DETECTOR_DOUBT = 0.3  # a way up whose detection is this far behind, as a logit, is not fitted
DETECTOR_WEIGHT = 6  # the detector's logits spread this much less than the mesh network's
CLEAR_GAIN = 3
FINDING_SCORE, KEEPING_SCORE = 4, -2  # the evidence plus the weighted logit of a close look
OUTER_EYE_CORNERS = [33, 263]


@dataclass(frozen=True, eq=False)
class ColorFace:
    """mesh: (468, 3) pixel x, y and relative depth on the same scale."""

    mesh: np.ndarray
    confidence: float

    @cached_property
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
        for top in tile_starts(height, side)
        for left in tile_starts(width, side)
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

    def __call__(
        self, color: np.ndarray, square: Box, turns: int = 0, least: float = MIN_DETECTION
    ) -> Iterator[_Detection]:
        """Faces that lie `turns` quarter turns clockwise from upright, and score over `least`."""
        rotation = np.linalg.matrix_power(np.array([[0.0, -1.0], [1.0, 0.0]]), turns)
        corner = square[:2] + (np.eye(2) - rotation) @ np.full(2, square.width / 2)
        to_image = Similarity(square.width / self._side, rotation, corner)
        patch = cut_out(color, to_image, (self._side, self._side))
        offsets, logits = self._network(patch.astype(np.float32) / 127.5 - 1)
        for anchor in np.flatnonzero(logits > _logit(least)):
            pairs = offsets[anchor].reshape(-1, 2)  # centre, size, then the six points
            points = to_image.apply(pairs + self._anchors[anchor] * self._side)
            size = pairs[1] * to_image.scale
            box = Box(*(points[0] - size / 2), *size)
            yield _Detection(box, points[2:4], probability(logits[anchor, 0]))


class ColorFinder:
    """Not thread-safe: each thread makes its own."""

    def __init__(self) -> None:
        self.near = _Detector("face_detection_short_range.tflite", 128, {16: 2, 8: 6})
        self.far = _Detector("face_detection_full_range_sparse.tflite", 192, {48: 1})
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
        coarse: list[_Detection] = []
        fine: list[_Detection] = []
        for region in regions:
            detector = self.near if region.is_near else self.far
            found = detector(color, region.square, least=FAINT_DETECTION)
            (fine if region.is_fine else coarse).extend(found)
        close_look = cache(lambda box: self._close_look(color, box))

        def is_worth_fitting(detection: _Detection) -> bool:
            """Video meets the same false detection again and again, so it is dismissed cheaply."""
            return detection.score > MIN_DETECTION and (is_still or bool(close_look(detection.box)))

        for detections, least_evidence in (coarse, MIN_EVIDENCE), (fine, MORE_EVIDENCE):
            likely = filter(is_worth_fitting, _untried(detections, faces))
            self._add_faces(color, likely, faces, least_evidence, is_still)
        if not _is_turned(faces):
            for detection in _untried(coarse + fine, faces):
                if view := close_look(detection.box):
                    face = self._fit_jointly(color, view)
                    is_in_place = face.box.overlap(detection.box) > SAME_FACE_OVERLAP
                    if is_in_place and max(face.box.width, face.box.height) >= SMALLEST_FAINT_PX:
                        _add(face, faces, FINDING_SCORE)
        return [face for face in faces if face not in known]

    def follow(self, color: np.ndarray, mesh: np.ndarray) -> ColorFace | None:
        """The face that had `mesh` in the frame before, or None if it has gone."""
        face = self._refit(color, mesh)
        if face.box.overlap(Box.around(mesh)) < 0.8:  # a fast move: the first fit was off centre
            face = self._refit(color, face.mesh)
        if face.evidence >= MIN_EVIDENCE:
            return face
        if view := self._close_look(color, Box.around(mesh), _turns(mesh)):
            face = self._fit_jointly(color, view)
            return face if face.evidence >= KEEPING_SCORE else None
        return None

    def _add_faces(
        self,
        color: np.ndarray,
        detections: Iterator[_Detection],
        faces: list[ColorFace],
        least_evidence: float,
        looks_for_turned: bool,
    ) -> None:
        doubtful: list[tuple[_Detection, ColorFace]] = []
        for detection in detections:
            face = self.settle(color, detection)
            _add(face, faces, least_evidence)
            is_sharp = _logit(detection.score) >= SURE_DETECTION
            if face.evidence < (SURE_EVIDENCE if is_sharp else SUREST_EVIDENCE):
                doubtful.append((detection, face))
        for detection, face in doubtful:
            is_found = face in faces
            if not is_found and (
                not looks_for_turned
                or 0 in _sure_turns(faces)
                or any(covers(each.box, detection.box) for each in faces)
            ):
                continue
            if turned := self._turned(color, detection.box, face if is_found else None):
                faces[:] = [each for each in faces if each is not face]
                _add(turned, faces, MORE_EVIDENCE)
            elif not (is_found or _sure_turns(faces)):
                looks_for_turned = False  # the likeliest was no face, so the rest are not
        if _is_turned(faces):
            faces[:] = [face for face in faces if _turns(face.mesh)]

    def _turned(self, color: np.ndarray, box: Box, face: ColorFace | None) -> ColorFace | None:
        """What is in `box` fitted another way up than `face`, if that is clearly better.

        Both networks see a face in one that is upside down, but less surely than when it is not.
        """
        views = {
            turns: view
            for turns in range(4)
            if (view := self._close_look(color, box, turns, MIN_DETECTION))
        }
        own = views.pop(_turns(face.mesh) if face else 0, None)
        for view in sorted(views.values(), key=lambda each: -each.score)[:2]:
            lead = _logit(view.score) - _logit(own.score if own else MIN_DETECTION)
            if lead < (-DETECTOR_DOUBT if face else 0):
                break
            turned = self.settle(color, view)
            gain = turned.evidence - (face.evidence if face else 0) + DETECTOR_WEIGHT * lead
            if gain > CLEAR_GAIN and not (face and _lie_alike(face, turned)):
                return turned
        return None

    def _close_look(
        self, color: np.ndarray, box: Box, turns: int = 0, least: float = CLOSE_DETECTION
    ) -> _Detection | None:
        """The near detector's best view of what is in `box`."""
        if color[box.slices(color.shape)][::4, ::4].std(axis=(0, 1)).max() < BARE_CONTRAST:
            return None
        (x, y), side = box.centre, CLOSE_MARGIN * max(box.width, box.height)
        seen = self.near(color, Box(x - side / 2, y - side / 2, side, side), turns, least)
        own = (each for each in seen if covers(each.box, box))
        return max(own, key=lambda each: each.score, default=None)

    def _fit_jointly(self, color: np.ndarray, view: _Detection) -> ColorFace:
        """A blurred or partly hidden face, with the evidence of both networks.

        It is fitted only once, since further fits may drift off it.
        """
        face = self._fit_mesh(color, view.box, view.eyes)
        score = face.evidence + DETECTOR_WEIGHT * _logit(view.score)
        return ColorFace(face.mesh, probability(score))

    def settle(self, color: np.ndarray, detection: _Detection) -> ColorFace:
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


def tile_starts(length: int, side: float) -> np.ndarray:
    """Tiles overlap by a fifth; a face too large for that is found in the whole frame."""
    return np.linspace(0, length - side, math.ceil(max(length - side, 0) / (0.8 * side)) + 1)


def _untried(detections: list[_Detection], faces: list[ColorFace]) -> Iterator[_Detection]:
    """The best detection in each place, surest first, except where `faces` has one by then."""
    tried: list[Box] = []
    for detection in sorted(detections, key=lambda found: -found.score):
        known = chain(tried, (face.box for face in faces))
        if all(detection.box.overlap(box) <= SAME_FACE_OVERLAP for box in known):
            tried.append(detection.box)
            yield detection


def _nested(one: ColorFace, other: ColorFace) -> bool:
    reach = max(one.box.width, other.box.width) / 2
    return math.dist(one.box.centre, other.box.centre) < reach


def _add(face: ColorFace, faces: list[ColorFace], least_evidence: float) -> None:
    if face.evidence >= least_evidence and not any(_nested(face, other) for other in faces):
        faces.append(face)


def _sure_turns(faces: list[ColorFace]) -> set[int]:
    return {_turns(face.mesh) for face in faces if face.evidence >= SURE_EVIDENCE}


def _is_turned(faces: list[ColorFace]) -> bool:
    """Whether the whole picture is, since none of its sure faces is upright."""
    sure = _sure_turns(faces)
    return bool(sure) and 0 not in sure


def covers(one: Box, other: Box) -> bool:
    return math.dist(one.centre, other.centre) < max(one.width, one.height) / 2


def _roll(eyes: np.ndarray) -> float:
    """Radians clockwise."""
    across, down = eyes[1, :2] - eyes[0, :2]
    return math.atan2(down, across)


def _turns(mesh: np.ndarray) -> int:
    return round(_roll(mesh[OUTER_EYE_CORNERS]) / (math.pi / 2)) % 4


def _lie_alike(one: ColorFace, other: ColorFace) -> bool:
    turn = _roll(one.mesh[OUTER_EYE_CORNERS]) - _roll(other.mesh[OUTER_EYE_CORNERS])
    return abs(math.remainder(turn, math.tau)) < math.pi / 3


def _logit(share: float) -> float:
    return math.log(share / max(1 - share, 1e-12)) if share else -math.inf
