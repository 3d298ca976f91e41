"""What `identify` said of one probe, which is a still or a whole take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rgbd_app.recognition.decision import Decision
from rgbd_app.recognition.outcome import Outcome


class Match(NamedTuple):
    """A person's best enrolled capture for a probe. `file` is that capture's, in its data set.

    `parts` are what each block adds to the score; for a take, in the frame that decided it.
    An evaluation that 0.2 kept has only the first four fields.
    """

    person: str
    file: str
    score: float
    threshold: float | None
    decision: Decision | None = None
    parts: Mapping[str, float] = {}
    capture_id: int | None = None


@dataclass(frozen=True)
class Answer:
    """`name` is the one that was given, or else `reason` says why none was.

    rank: the true person's place among the candidates, from 1.
    own, rival: the true person's match, and the best of anyone else's.
    yaw, pitch, roll: degrees. Each of these is None where there was no face or no such person.
    frame: the place within a take of the frame that decided it, and `file` is that frame's.
    quality: the view's `hindrance`, or "good".
    """

    outcome: Outcome
    name: str | None = None
    reason: str | None = None
    rank: int | None = None
    own: Match | None = None
    rival: Match | None = None
    yaw: float | None = None
    pitch: float | None = None
    roll: float | None = None
    frame: int = 0
    file: str | None = None
    status: str | None = None
    liveness: str | None = None
    use: str | None = None
    quality: str | None = None

    @property
    def best(self) -> Match | None:
        return self.own if self.rank == 1 else self.rival
