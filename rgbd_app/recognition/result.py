"""The answer for one face."""

from dataclasses import dataclass
from enum import StrEnum

from rgbd_app.face.checks import Liveness
from rgbd_app.face.face import Face
from rgbd_app.face.quality import Flaw
from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import Template


class Status(StrEnum):
    RECOGNIZED = "recognized"
    UNKNOWN = "unknown"
    SPOOF = "spoof"
    LOW_QUALITY = "low_quality"


@dataclass(frozen=True)
class Candidate:
    """A person's best capture for a probe, and the modalities in which it was enrolled.

    `score` is a similarity of at most 1, not a probability. `threshold` is the score that names
    someone; it is None where this pairing of modalities can only rank. `level` is the part
    of the threshold that people who share this probe's camera and look would all score.
    """

    name: str
    score: float
    threshold: float | None
    capture_id: int
    use: Use
    level: float = 0.0

    @property
    def passes(self) -> bool:
        return self.threshold is not None and self.score >= self.threshold


@dataclass(frozen=True, eq=False)
class FaceResult:
    """`name` is set only when `status` is RECOGNIZED; otherwise `reason` says why not.

    candidates: best first, one per person, whatever the status.
    track: the same number for as long as one face is followed; None for stills.
    is_enrolled_capture: the frame is the very one that was enrolled, so a match proves nothing.
    liveness: whether this frame's depth showed a real face, a picture, or nothing either way.
    is_repeated: the face has not changed, so the template and the scores are an earlier frame's.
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
