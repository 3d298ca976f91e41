"""What `identify` said of one probe."""

from dataclasses import dataclass
from typing import NamedTuple

from rgbd_app.recognition.outcome import Outcome


class Match(NamedTuple):
    """A person's best enrolled capture for a probe. `file` is that capture's, in its data set."""

    person: str
    file: str
    score: float
    threshold: float | None


@dataclass(frozen=True)
class Answer:
    """`name` is the one that was given, or else `reason` says why none was.

    rank: the true person's place among the candidates, from 1.
    own, rival: the true person's match, and the best of anyone else's.
    yaw, pitch: degrees. Each of these is None where there was no face or no such person.
    """

    outcome: Outcome
    name: str | None = None
    reason: str | None = None
    rank: int | None = None
    own: Match | None = None
    rival: Match | None = None
    yaw: float | None = None
    pitch: float | None = None
