"""The recogniser's answer for one probe, which is a still or a whole take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rgbd_app.recognition.decision import Decision
from rgbd_app.recognition.outcome import Outcome


class Match(NamedTuple):
    """The enrolled capture of one person that best matches a probe.

    `file` is the capture's file in its data set. `parts` holds what each block adds to the score,
    in the deciding frame if the probe is a take. An evaluation that version 0.2 kept has only the
    first four fields.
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
    """The name that a probe was given or the `reason` why it got none, and the evidence.

    rank: the true person's place among the candidates, from 1, or None if they are not one.
    own, rival: the true person's match, and the best match of anyone else.
    yaw, pitch, roll: the pose in degrees, or None if no face was found.
    frame, file: the index within the take of the frame that decided the answer, and its file.
    quality: what made the face harder to recognise, or "good".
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
