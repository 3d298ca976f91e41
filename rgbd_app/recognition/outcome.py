"""Whether an answer is right, where a data set says who is in the picture."""

import math
from collections.abc import Sequence
from enum import StrEnum

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError
from rgbd_app.face.face import Face
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.gallery.names import clean_name
from rgbd_app.imaging.frame import Frame
from rgbd_app.recognition.result import FaceResult, Status

_TURNED_DEGREES = 20  # a person's first view is enrolled within this


class Outcome(StrEnum):
    """How an answer compares with the truth. Exported tables hold these values."""

    NAMED = "named"
    RANKED_FIRST = "ranked_first"  # where the pairing of modalities only ranks
    STRANGER_UNKNOWN = "stranger_unknown"
    ENROLLED_CAPTURE = "enrolled_capture"  # neither right nor wrong: it proves nothing
    NO_TEST = "no_test"  # no label, or a stranger where nobody could be named
    WRONG_NAME = "wrong_name"
    STRANGER_NAMED = "stranger_named"
    NOT_NAMED = "not_named"
    OUTRANKED = "outranked"
    POOR_VIEW = "poor_view"
    NOT_LIVE = "not_live"
    NO_FACE = "no_face"
    UNREADABLE = "unreadable"

    @property
    def label(self) -> str:
        return _LABELS[self]

    @property
    def is_right(self) -> bool:
        return self in (Outcome.NAMED, Outcome.RANKED_FIRST, Outcome.STRANGER_UNKNOWN)

    @property
    def is_mistake(self) -> bool:
        return not self.is_right and self not in (Outcome.ENROLLED_CAPTURE, Outcome.NO_TEST)

    @property
    def is_false_name(self) -> bool:
        return self in (Outcome.WRONG_NAME, Outcome.STRANGER_NAMED)


_LABELS = {
    Outcome.NAMED: "Right: named",
    Outcome.RANKED_FIRST: "Right: ranked first",
    Outcome.STRANGER_UNKNOWN: "Right: not enrolled, not named",
    Outcome.ENROLLED_CAPTURE: "Enrolled, so no test",
    Outcome.NO_TEST: "No test",
    Outcome.WRONG_NAME: "Wrong: named as someone else",
    Outcome.STRANGER_NAMED: "Wrong: a stranger was named",
    Outcome.NOT_NAMED: "Missed: ranked first, not named",
    Outcome.OUTRANKED: "Missed: not ranked first",
    Outcome.POOR_VIEW: "Missed: poor view",
    Outcome.NOT_LIVE: "Missed: taken for a photograph",
    Outcome.NO_FACE: "Missed: no face found",
    Outcome.UNREADABLE: "Missed: cannot be read",
}


def outcome(results: Sequence[FaceResult], subject: str, *, is_enrolled: bool) -> Outcome:
    """The outcome for the largest face. If the pairing only ranks, its first candidate counts."""
    if not results:
        return Outcome.NO_FACE
    result = results[0]
    best = result.candidates[0] if result.candidates else None
    if result.is_enrolled_capture and best and best.name == subject:
        return Outcome.ENROLLED_CAPTURE
    if result.name == subject:
        return Outcome.NAMED
    if result.name is not None:
        return Outcome.WRONG_NAME if is_enrolled else Outcome.STRANGER_NAMED
    if not is_enrolled:
        could_be_named = any(each.threshold is not None for each in result.candidates)
        return Outcome.STRANGER_UNKNOWN if could_be_named else Outcome.NO_TEST
    if result.status is not Status.UNKNOWN:
        return Outcome.NOT_LIVE if result.status is Status.SPOOF else Outcome.POOR_VIEW
    if best is None or best.name != subject:
        return Outcome.OUTRANKED
    return Outcome.RANKED_FIRST if best.threshold is None else Outcome.NOT_NAMED


def hindrance(frame: Frame, face: Face) -> Flaw | None:
    """A flaw that makes the face harder to recognise, even one that recognition tolerates."""
    is_turned = math.hypot(face.angles.yaw, face.angles.pitch) > _TURNED_DEGREES
    return find_flaw(frame, face, enrolling=True) or (Flaw.TURNED_AWAY if is_turned else None)


def enrolled_as(labels: Labels) -> str | None:
    """The subject as a gallery would spell it."""
    try:
        return clean_name(labels.subject) if labels.subject else None
    except InputError:
        return labels.subject
