"""Follows faces from frame to frame, and notices when one may have become another."""

from collections import deque
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.face.checks import Checked, Liveness
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.warping import Similarity, cut_out
from rgbd_app.model.template import Template
from rgbd_app.recognition.result import FaceResult

DETECTION_INTERVAL = 10  # frames: a newcomer is seen within a third of a second
EVIDENCE_FRAMES = 8
LONGEST_GAP_S = 1.0  # after this, nothing says that the same people are in view
_MISSES_ALLOWED = 2  # detections in a row that may overlook a followed face
_SAME_PLACE = 0.3  # overlap of boxes

MOST_REPEATS = 4  # frames in a row for which a face that has not changed keeps its answer
_UNCHANGED_LIKENESS, _UNCHANGED_DEPTH_LIKENESS = 0.96, 0.9

_PATCH_PIXELS = 24
_PATCH_FIDUCIALS = np.array(
    [(3, 6), (9, 6), (14, 6), (20, 6), (11.5, 13), (8.5, 14), (14.5, 14), (7, 19), (16, 19)]
)
_STEADY_LIKENESS = 0.9  # correlation of one frame's patch with the next
_LATE_S, _LATE_LIKENESS = 0.12, 0.84  # when frames were skipped; two people seldom reach 0.8
_STEADY_DEPTH_LIKENESS = 0.7  # holes and edges come and go; across a cut it is mostly under 0.6


class Look(NamedTuple):
    """A face in one frame, and the detail of a tiny aligned picture of it as a unit vector."""

    face: Face
    patch: np.ndarray
    timestamp: float | None

    @staticmethod
    def of(frame: Frame, face: Face) -> "Look":
        image = frame.depth_mm if face.mesh is None else face.as_seen(frame).color
        assert image is not None
        to_image = Similarity.fit(_PATCH_FIDUCIALS, face.fiducials)
        patch = cut_out(image, to_image, (_PATCH_PIXELS, _PATCH_PIXELS)).astype(np.float32)
        if patch.ndim == 3:
            patch = patch.mean(axis=2)
        detail = (patch - cv2.GaussianBlur(patch, (0, 0), 2)).ravel()
        return Look(face, detail / max(float(np.linalg.norm(detail)), 1e-6), frame.timestamp)

    def continues(self, before: "Look") -> bool:
        """Whether it has changed no more than one face does from a frame to the next."""
        is_late = (self.timestamp or 0) - (before.timestamp or 0) > _LATE_S
        least = _LATE_LIKENESS if is_late else _STEADY_LIKENESS
        least = _STEADY_DEPTH_LIKENESS if self.face.mesh is None else least
        is_same_picture = self.face.use.picture is before.face.use.picture
        return is_same_picture and bool(before.patch @ self.patch >= least)


@dataclass
class Answered:
    """A track's last answer, how the face looked then, and what else the answer depended on."""

    result: FaceResult
    look: Look
    settings: object
    times_repeated: int = 0

    def holds_for(self, look: Look, settings: object) -> bool:
        least = _UNCHANGED_DEPTH_LIKENESS if look.face.mesh is None else _UNCHANGED_LIKENESS
        return (
            (look.face.use, settings) == (self.look.face.use, self.settings)
            and self.times_repeated < MOST_REPEATS
            and bool(self.look.patch @ look.patch >= least)
        )


@dataclass(eq=False)
class Track:
    """One place in the picture, and what is known of the face there.

    `number` changes when the face turns out to be another's. `jumped` is true from an abrupt
    change of appearance until the face has been judged again. `last` is its newest template, and
    `evidence` the newest ones that share its modalities. `is_rough`: its pose is not exact.
    """

    number: int
    look: Look
    jumped: bool = True
    misses: int = 0
    name: str | None = None
    flawed_frames: int = 0
    nameless_frames: int = 0
    last: Template | None = None
    is_rough: bool = False
    answered: Answered | None = None
    evidence: deque[Template] = field(default_factory=lambda: deque(maxlen=EVIDENCE_FRAMES))
    spoofs: deque[str | None] = field(default_factory=lambda: deque(maxlen=EVIDENCE_FRAMES))

    @property
    def face(self) -> Face:
        return self.look.face

    @property
    def spoof(self) -> str | None:
        """Why it is no real face: by the last frame that could tell, or by most of them."""
        reasons = [reason for reason in self.spoofs if reason]
        is_spoof = reasons and (self.spoofs[-1] or 2 * len(reasons) > len(self.spoofs))
        return reasons[-1] if is_spoof else None

    def add(self, template: Template, checked: Checked) -> None:
        if self.last and self.last.use is not template.use:
            self.evidence.clear()
        self.evidence.append(template)
        if checked.liveness is not Liveness.NOT_CHECKED:
            self.spoofs.append(checked.spoof)
        self.flawed_frames = self.flawed_frames + 1 if checked.flaw else 0
        self.last, self.jumped = template, False


class Tracker:
    """Detects now and then, and follows in between. The same frames give the same tracks."""

    def __init__(self, finder: FaceFinder) -> None:
        self.tracks: list[Track] = []
        self._finder = finder
        self._numbers = count(1)
        self._previous: Frame | None = None
        self._frames_since_detection = 0

    def reset(self) -> None:
        self.tracks, self._previous = [], None

    def glimpses_newcomer(self, frame: Frame) -> bool:
        """Whether a face shows where no track is. If so, the next update detects."""
        if is_seen := self._finder.glimpses_another(frame, [track.face for track in self.tracks]):
            self._frames_since_detection = DETECTION_INTERVAL
        return is_seen

    def restart(self, track: Track) -> None:
        """Forget all that was learnt in this place: someone else is there."""
        vars(track).update(vars(Track(next(self._numbers), track.look)))

    def update(self, frame: Frame, *, followed_up_to: bool = False) -> None:
        """Move the tracks to `frame`, largest face first."""
        if not (followed_up_to or _continues(self._previous, frame)):
            self.tracks = []
        has_more = bool(self._previous and set(frame.use.parts) - set(self._previous.use.parts))
        self._previous = frame
        self._frames_since_detection += 1
        places: dict[Track, Face] = {}
        for track in self.tracks:
            face = self._finder.follow(frame, track.face, exact=False)
            if face and not any(_together(face, other) for other in places.values()):
                places[track] = face
        followed = dict(places)
        is_due = self._frames_since_detection >= DETECTION_INTERVAL
        newcomers = []
        if is_due or has_more or not places or len(places) < len(self.tracks):
            newcomers = self._detect(frame, places)
        for track, face in places.items():
            before, track.look = track.look, Look.of(frame, face)
            track.is_rough = face is followed.get(track)
            track.jumped |= not (followed_up_to or track.look.continues(before))
        fresh = [Track(next(self._numbers), Look.of(frame, face)) for face in newcomers]
        self.tracks = sorted([*places, *fresh], key=lambda track: -track.face.box.area)

    def _detect(self, frame: Frame, places: dict[Track, Face]) -> list[Face]:
        """Correct `places` by a detection, and return the faces that belong to no track."""
        self._frames_since_detection = 0
        faces = self._finder.find(frame)
        for track in sorted(self.tracks, key=lambda track: track not in places):
            last_seen = places.get(track, track.face)
            found = next((face for face in faces if _together(face, last_seen)), None)
            track.misses = 0 if found else track.misses + 1
            if found:
                faces.remove(found)
                places[track] = found
            elif track.misses > _MISSES_ALLOWED:
                places.pop(track, None)
        return faces


def _continues(previous: Frame | None, frame: Frame) -> bool:
    if previous is None or previous.shape != frame.shape:
        return False
    if previous.timestamp is None or frame.timestamp is None:
        return True
    return 0 <= frame.timestamp - previous.timestamp <= LONGEST_GAP_S


def _together(first: Face, second: Face) -> bool:
    return first.box.overlap(second.box) > _SAME_PLACE
