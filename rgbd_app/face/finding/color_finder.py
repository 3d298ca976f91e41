"""Finding faces and their 468-point meshes in a colour image, with MediaPipe's networks.

The far detector proposes faces in the whole image and in tiles, and the near detector proposes
large ones. The mesh network then fits each proposal, and gives a logit that it is a face. A
doubtful proposal is *re-detected*: the near detector runs again, on a crop around it.
"""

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
MIN_DETECTION = 0.35  # this can be low, because the mesh network then has to agree
WEAK_DETECTION, MIN_REDETECTION = 0.15, 0.45  # a weak detection counts only if it is re-detected
SMALLEST_WEAK_PX = 44  # too many smaller things give a weak detection
MIN_CONTRAST = 2  # in grey levels; the far detector gives weak detections even on a bare wall
SAME_FACE_OVERLAP = 0.3
TILED_FROM_PX = 600  # in a longer frame, the far detector misses small faces in a single pass
MOST_TILES = 16  # along a thin strip
FINEST_TILE_PX = 720
MOST_FINE_TILES = 48  # so that no picture costs more than one of 16 megapixels
TILE_STEP = 2.5  # the largest ratio between one size of tile and the next
REDETECTION_MARGIN = 2.0  # the side of the crop, in face widths
# The mesh network's logit is about 20 for a clear face, and mostly under 12 for one upside down.
MIN_LOGIT = 0
STRICT_MIN_LOGIT = 3  # for a rotated or a small face, where there are more chances of a false one
# Other rotations are tried if the logit is under `SURE_LOGIT`. They are also tried if it is under
# `SUREST_LOGIT` and the detector's logit is under `SURE_DETECTOR_LOGIT`.
SURE_LOGIT, SUREST_LOGIT, SURE_DETECTOR_LOGIT = 14, 18, 1.7
MOST_DETECTOR_LOSS = 0.3  # a rotation is not fitted if it lowers the detector's logit by more
# The joint logit is the mesh network's plus this many times the detector's, which spreads less.
DETECTOR_WEIGHT = 6
MIN_ROTATION_GAIN = 3  # another rotation is taken only if it raises the joint logit by more
NEW_FACE_LOGIT, TRACKED_FACE_LOGIT = 4, -2  # the joint logit that a re-detected face needs
OUTER_EYE_CORNERS = [33, 263]


@dataclass(frozen=True, eq=False)
class ColorFace:
    """A face that was found in a picture.

    mesh: (468, 3), the x and y in pixels, and a relative depth on the same scale.
    """

    mesh: np.ndarray
    confidence: float

    @cached_property
    def box(self) -> Box:
        return Box.around(self.mesh)

    @property
    def logit(self) -> float:
        return _logit(self.confidence)


@dataclass(frozen=True, eq=False)
class _Detection:
    box: Box
    eyes: np.ndarray
    score: float


class Region(NamedTuple):
    """A square that one pass of a detector searches.

    is_near: whether the near detector searches it, instead of the far one.
    is_fine: whether it is one of the many small tiles of a large picture.
    """

    square: Box
    is_near: bool = False
    is_fine: bool = False


@lru_cache(maxsize=8)
def regions_of(shape: tuple[int, int]) -> list[Region]:
    """Return regions that find faces down to about 48 pixels. The first is the whole image."""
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
        self, color: np.ndarray, square: Box, turns: int = 0, min_score: float = MIN_DETECTION
    ) -> Iterator[_Detection]:
        """Yield the faces that score over `min_score`, rotated `turns` quarter turns clockwise."""
        rotation = np.linalg.matrix_power(np.array([[0.0, -1.0], [1.0, 0.0]]), turns)
        corner = square[:2] + (np.eye(2) - rotation) @ np.full(2, square.width / 2)
        to_image = Similarity(square.width / self._side, rotation, corner)
        patch = cut_out(color, to_image, (self._side, self._side))
        offsets, logits = self._network(patch.astype(np.float32) / 127.5 - 1)
        for anchor in np.flatnonzero(logits > _logit(min_score)):
            pairs = offsets[anchor].reshape(-1, 2)  # centre, size, then the six points
            points = to_image.apply(pairs + self._anchors[anchor] * self._side)
            size = pairs[1] * to_image.scale
            box = Box(*(points[0] - size / 2), *size)
            yield _Detection(box, points[2:4], probability(logits[anchor, 0]))


class ColorFinder:
    """Finds and follows faces in an RGB picture. Each thread must make its own."""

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
        """Return the faces in `regions`, by default all, except those that are `known`.

        is_still: whether there is time to try other rotations where no upright face is found.
        """
        faces = list(known)
        regions = regions_of(color.shape[:2]) if regions is None else regions
        coarse: list[_Detection] = []
        fine: list[_Detection] = []
        for region in regions:
            detector = self.near if region.is_near else self.far
            found = detector(color, region.square, min_score=WEAK_DETECTION)
            (fine if region.is_fine else coarse).extend(found)
        redetect = cache(lambda box: self._redetect(color, box))

        def is_worth_fitting(detection: _Detection) -> bool:
            """In video a false detection recurs, so the cheap re-detection rejects it first."""
            return detection.score > MIN_DETECTION and (is_still or bool(redetect(detection.box)))

        for detections, min_logit in (coarse, MIN_LOGIT), (fine, STRICT_MIN_LOGIT):
            likely = filter(is_worth_fitting, _untried(detections, faces))
            self._add_faces(color, likely, faces, min_logit, is_still)
        if not _is_picture_rotated(faces):
            for detection in _untried(coarse + fine, faces):
                if redetection := redetect(detection.box):
                    face = self._fit_jointly(color, redetection)
                    is_in_place = face.box.overlap(detection.box) > SAME_FACE_OVERLAP
                    if is_in_place and max(face.box.width, face.box.height) >= SMALLEST_WEAK_PX:
                        _add(face, faces, NEW_FACE_LOGIT)
        return [face for face in faces if face not in known]

    def follow(self, color: np.ndarray, mesh: np.ndarray) -> ColorFace | None:
        """Return the face that had `mesh` in the previous frame, or None if it has gone."""
        face = self._refit(color, mesh)
        if face.box.overlap(Box.around(mesh)) < 0.8:  # a fast move: the first fit was off centre
            face = self._refit(color, face.mesh)
        if face.logit >= MIN_LOGIT:
            return face
        if redetection := self._redetect(color, Box.around(mesh), _turns(mesh)):
            face = self._fit_jointly(color, redetection)
            return face if face.logit >= TRACKED_FACE_LOGIT else None
        return None

    def _add_faces(
        self,
        color: np.ndarray,
        detections: Iterator[_Detection],
        faces: list[ColorFace],
        min_logit: float,
        tries_rotations: bool,
    ) -> None:
        """Fit the detections and add them to `faces`, trying other rotations of doubtful ones."""
        doubtful: list[tuple[_Detection, ColorFace]] = []
        for detection in detections:
            face = self.fit(color, detection)
            _add(face, faces, min_logit)
            is_sure = _logit(detection.score) >= SURE_DETECTOR_LOGIT
            if face.logit < (SURE_LOGIT if is_sure else SUREST_LOGIT):
                doubtful.append((detection, face))
        for detection, face in doubtful:
            is_found = face in faces
            if not is_found and (
                not tries_rotations
                or 0 in _sure_turns(faces)
                or any(covers(each.box, detection.box) for each in faces)
            ):
                continue
            if rotated := self._best_rotation(color, detection.box, face if is_found else None):
                faces[:] = [each for each in faces if each is not face]
                _add(rotated, faces, STRICT_MIN_LOGIT)
            elif not (is_found or _sure_turns(faces)):
                tries_rotations = False  # the best detection was no face, so the rest are skipped
        if _is_picture_rotated(faces):
            faces[:] = [face for face in faces if _turns(face.mesh)]

    def _best_rotation(
        self, color: np.ndarray, box: Box, face: ColorFace | None
    ) -> ColorFace | None:
        """Return the face in `box` at another rotation than `face`, if that fits clearly better.

        Both networks accept a face that is upside down, but with less confidence.
        """
        redetections = {
            turns: redetection
            for turns in range(4)
            if (redetection := self._redetect(color, box, turns, MIN_DETECTION))
        }
        own = redetections.pop(_turns(face.mesh) if face else 0, None)
        for redetection in sorted(redetections.values(), key=lambda each: -each.score)[:2]:
            lead = _logit(redetection.score) - _logit(own.score if own else MIN_DETECTION)
            if lead < (-MOST_DETECTOR_LOSS if face else 0):
                break
            rotated = self.fit(color, redetection)
            gain = rotated.logit - (face.logit if face else 0) + DETECTOR_WEIGHT * lead
            if gain > MIN_ROTATION_GAIN and not (face and _have_similar_roll(face, rotated)):
                return rotated
        return None

    def _redetect(
        self, color: np.ndarray, box: Box, turns: int = 0, min_score: float = MIN_REDETECTION
    ) -> _Detection | None:
        """Run the near detector on a crop around `box`, and return its best detection there."""
        if color[box.slices(color.shape)][::4, ::4].std(axis=(0, 1)).max() < MIN_CONTRAST:
            return None
        (x, y), side = box.centre, REDETECTION_MARGIN * max(box.width, box.height)
        seen = self.near(color, Box(x - side / 2, y - side / 2, side, side), turns, min_score)
        own = (each for each in seen if covers(each.box, box))
        return max(own, key=lambda each: each.score, default=None)

    def _fit_jointly(self, color: np.ndarray, redetection: _Detection) -> ColorFace:
        """Fit a blurred or partly hidden face, and give it the joint logit of both networks.

        It is fitted only once, since further fits may drift off it.
        """
        face = self._fit_mesh(color, redetection.box, redetection.eyes)
        score = face.logit + DETECTOR_WEIGHT * _logit(redetection.score)
        return ColorFace(face.mesh, probability(score))

    def fit(self, color: np.ndarray, detection: _Detection) -> ColorFace:
        """Fit the mesh three times, each time on a crop around the previous fit."""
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
        # The exposure is normalised, so that a dim face is fitted as well as a bright one.
        patch *= min(0.55 / max(patch[64:128, 64:128].mean(), 1), 4 / 255)
        points, logit = self._mesh(np.minimum(patch, 1))
        points = points.reshape(-1, 3).astype(float)
        mesh = np.column_stack([to_image.apply(points[:, :2]), points[:, 2] * scale])
        return ColorFace(mesh, probability(logit.item()))


def _tile_side(height: int, width: int) -> float:
    long = max(height, width)
    return float(np.clip(min(height, width), long / MOST_TILES, 0.6 * long))


def _finer_tile_sides(height: int, width: int) -> list[float]:
    """Return tile sides that shrink by a constant ratio, so that one suits each size of face."""
    first = _tile_side(height, width)
    last = max(FINEST_TILE_PX, math.sqrt(height * width / MOST_FINE_TILES) / 0.8)
    if first < 1.15 * last:
        return []
    steps = math.ceil(math.log(first / last, TILE_STEP))
    return np.geomspace(first, last, steps + 1)[1:].tolist()


def tile_starts(length: int, side: float) -> np.ndarray:
    """Space tiles to overlap by a fifth. A face too large for that is found in the whole frame."""
    return np.linspace(0, length - side, math.ceil(max(length - side, 0) / (0.8 * side)) + 1)


def _untried(detections: list[_Detection], faces: list[ColorFace]) -> Iterator[_Detection]:
    """Yield the best detection in each place, best first, unless `faces` has one there by then."""
    tried: list[Box] = []
    for detection in sorted(detections, key=lambda found: -found.score):
        known = chain(tried, (face.box for face in faces))
        if all(detection.box.overlap(box) <= SAME_FACE_OVERLAP for box in known):
            tried.append(detection.box)
            yield detection


def _nested(one: ColorFace, other: ColorFace) -> bool:
    reach = max(one.box.width, other.box.width) / 2
    return math.dist(one.box.centre, other.box.centre) < reach


def _add(face: ColorFace, faces: list[ColorFace], min_logit: float) -> None:
    if face.logit >= min_logit and not any(_nested(face, other) for other in faces):
        faces.append(face)


def _sure_turns(faces: list[ColorFace]) -> set[int]:
    return {_turns(face.mesh) for face in faces if face.logit >= SURE_LOGIT}


def _is_picture_rotated(faces: list[ColorFace]) -> bool:
    """Whether the whole picture is rotated: it has sure faces, and none of them is upright."""
    sure = _sure_turns(faces)
    return bool(sure) and 0 not in sure


def covers(one: Box, other: Box) -> bool:
    return math.dist(one.centre, other.centre) < max(one.width, one.height) / 2


def _roll(eyes: np.ndarray) -> float:
    """Return the tilt of the line between the eyes, in radians clockwise."""
    across, down = eyes[1, :2] - eyes[0, :2]
    return math.atan2(down, across)


def _turns(mesh: np.ndarray) -> int:
    return round(_roll(mesh[OUTER_EYE_CORNERS]) / (math.pi / 2)) % 4


def _have_similar_roll(one: ColorFace, other: ColorFace) -> bool:
    turn = _roll(one.mesh[OUTER_EYE_CORNERS]) - _roll(other.mesh[OUTER_EYE_CORNERS])
    return abs(math.remainder(turn, math.tau)) < math.pi / 3


def _logit(share: float) -> float:
    return math.log(share / max(1 - share, 1e-12)) if share else -math.inf
