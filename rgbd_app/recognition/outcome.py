"""Whether an answer is right, where a data set says who is in the picture."""

from collections.abc import Sequence
from enum import StrEnum

from rgbd_app.recognition.result import FaceResult, Status


class Outcome(StrEnum):
    """The values are what exports hold."""

    NAMED = "named"
    RANKED_FIRST = "ranked_first"  # where the pairing of modalities only ranks
    STRANGER_UNKNOWN = "stranger_unknown"
    ENROLLED_CAPTURE = "enrolled_capture"  # neither right nor wrong: it proves nothing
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
        return not self.is_right and self is not Outcome.ENROLLED_CAPTURE

    @property
    def is_false_name(self) -> bool:
        return self in (Outcome.WRONG_NAME, Outcome.STRANGER_NAMED)


_LABELS = {
    Outcome.NAMED: "Right: named",
    Outcome.RANKED_FIRST: "Right: ranked first",
    Outcome.STRANGER_UNKNOWN: "Right: not enrolled, not named",
    Outcome.ENROLLED_CAPTURE: "Enrolled, so no test",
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
    """That of the largest face. Where no threshold names anyone, the first candidate counts."""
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
        return Outcome.STRANGER_UNKNOWN
    if result.status is not Status.UNKNOWN:
        return Outcome.NOT_LIVE if result.status is Status.SPOOF else Outcome.POOR_VIEW
    if best is None or best.name != subject:
        return Outcome.OUTRANKED
    return Outcome.RANKED_FIRST if best.threshold is None else Outcome.NOT_NAMED
