"""The answer for one face."""

from dataclasses import dataclass
from enum import StrEnum

from rgbd_app.face.checks import Liveness
from rgbd_app.face.face import Face
from rgbd_app.face.quality import Flaw
from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import Template
from rgbd_app.recognition.decision import Decision


class Status(StrEnum):
    RECOGNIZED = "recognized"
    UNKNOWN = "unknown"
    SPOOF = "spoof"
    LOW_QUALITY = "low_quality"


@dataclass(frozen=True)
class Candidate:
    """A person's best capture for a probe, the modalities it was enrolled in, and the decision.

    `score` is a similarity of at most 1, not a probability. `threshold` is the score that names
    someone; it is None where the model gives candidates only.
    """

    name: str
    capture_id: int
    use: Use
    decision: Decision

    @property
    def score(self) -> float:
        return self.decision.score

    @property
    def threshold(self) -> float | None:
        return self.decision.threshold

    @property
    def passes(self) -> bool:
        return self.decision.accepted


@dataclass(frozen=True, eq=False)
class FaceResult:
    """Who one face is, or why that cannot be said.

    name: set only when `status` is RECOGNIZED. Otherwise `reason` says why there is none.
    candidates: best first, one per person, whatever the status.
    track: the same number for as long as one face is followed; None for stills.
    is_enrolled_capture: the frame is the very one that was enrolled, so a match proves nothing.
    liveness: whether this frame's depth showed a real face, a picture, or nothing either way.
    is_repeated: the face was only tracked in this frame, so its scores are an earlier frame's.
    is_pending: Live has not judged this face yet.
    """

    face: Face
    status: Status = Status.UNKNOWN
    reason: str | None = None
    name: str | None = None
    candidates: tuple[Candidate, ...] = ()
    track: int | None = None
    template: Template | None = None
    flaw: Flaw | None = None
    is_enrolled_capture: bool = False
    liveness: Liveness = Liveness.NOT_CHECKED
    is_repeated: bool = False
    is_pending: bool = False
