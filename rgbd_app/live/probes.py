"""Error analysis: each picture of a data set as a probe of a gallery, and what became of it."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError
from rgbd_app.face.face import Angles, Face
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.gallery.names import clean_name
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.live.csv_file import write_csv
from rgbd_app.outputs import PROBES
from rgbd_app.recognition.outcome import Outcome, outcome
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import Candidate, FaceResult
from rgbd_app.sources.base import Reading, Replay

RANKS = 50  # a probe's own person is looked for among so many candidates
_TURNED_DEGREES = 20  # a person's first view is enrolled within this
_COLUMNS = (
    *("frame", "file", "subject", "session", "condition", "outcome", "mistake", "status", "name"),
    *("reason", "liveness", "use", "yaw", "pitch", "roll", "quality", "best", "best_score"),
    *("best_threshold", "own_rank", "own_score", "own_threshold"),
)


@dataclass(frozen=True)
class Probe:
    """The answer for a picture's largest face. It holds no pixels and no template.

    outcome: None where the picture is not labelled, or is no test.
    flaw: the view's `hindrance`.
    own: the true person as a candidate, at `own_rank` from 1; None if they are not among `RANKS`.
    parts: of the scores of `best` and `own`, by name.
    """

    index: int
    labels: Labels
    outcome: Outcome | None
    status: str = ""
    reason: str | None = None
    name: str | None = None
    liveness: str = ""
    use: Use | None = None
    angles: Angles | None = None
    flaw: Flaw | None = None
    best: Candidate | None = None
    own: Candidate | None = None
    own_rank: int | None = None
    parts: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def is_mistake(self) -> bool:
        return self.outcome is not None and self.outcome.is_mistake

    @property
    def taken_for(self) -> str | None:
        """Someone else, whose name the probe was given or who was ranked above its own person."""
        if self.outcome is Outcome.OUTRANKED and self.best:
            return self.best.name
        return self.name if self.is_mistake else None


class Confusion(NamedTuple):
    """How many of `subject`'s probes were named as `other`, and how many only ranked so."""

    subject: str
    other: str
    named: int
    ranked: int


def probe_all(
    source: Replay, indices: Iterable[int], recognizer: Recognizer, use: Use
) -> Iterator[Probe]:
    """Each is recognised alone. `recognizer` should give `RANKS` candidates, and not track."""
    enrolled = {person.name for person in recognizer.gallery.people()}
    return (_probe(source.read(index, use), recognizer, use, enrolled) for index in indices)


def _probe(reading: Reading, recognizer: Recognizer, use: Use, enrolled: Collection[str]) -> Probe:
    index, labels, subject = reading.index, reading.labels, enrolled_as(reading.labels)
    try:
        if reading.frame is None:
            raise InputError(reading.error)
        frame = reading.frame.only(use)
    except InputError as error:
        return Probe(index, labels, Outcome.UNREADABLE if subject else None, "error", str(error))
    results = recognizer.identify(frame)
    verdict = tested_outcome(results, subject, is_enrolled=subject in enrolled) if subject else None
    if not results:
        return Probe(index, labels, verdict, "no_face", "No face was found.")
    result = results[0]
    best = next(iter(result.candidates), None)
    ranked = ((rank, c) for rank, c in enumerate(result.candidates, 1) if c.name == subject)
    own_rank, own = next(ranked, (None, None))
    return Probe(
        index,
        labels,
        verdict,
        status=result.status,
        reason=result.reason,
        name=result.name,
        liveness=result.liveness,
        use=result.face.use,
        angles=result.face.angles,
        flaw=hindrance(frame, result.face),
        best=best,
        own=own,
        own_rank=own_rank,
        parts={each.name: recognizer.parts(result, each) for each in (best, own) if each},
    )


def tested_outcome(
    results: Sequence[FaceResult], subject: str, *, is_enrolled: bool
) -> Outcome | None:
    """None for a stranger who could not have been named, as in an empty gallery."""
    found = outcome(results, subject, is_enrolled=is_enrolled)
    if found is not Outcome.STRANGER_UNKNOWN:
        return found
    return found if any(each.threshold is not None for each in results[0].candidates) else None


def hindrance(frame: Frame, face: Face) -> Flaw | None:
    """What makes the view harder to recognise, even if recognition does not refuse it."""
    is_turned = math.hypot(face.angles.yaw, face.angles.pitch) > _TURNED_DEGREES
    return find_flaw(frame, face, enrolling=True) or (Flaw.TURNED_AWAY if is_turned else None)


def enrolled_as(labels: Labels) -> str | None:
    """The subject as a gallery would spell it."""
    try:
        return clean_name(labels.subject) if labels.subject else None
    except InputError:
        return labels.subject


def tally(probes: Iterable[Probe]) -> dict[Outcome, int]:
    """How many had each outcome that occurs, the right ones first."""
    counts = Counter(probe.outcome for probe in probes)
    return {each: counts[each] for each in Outcome if counts[each]}


def confusions(probes: Iterable[Probe]) -> list[Confusion]:
    """Who is taken for whom, false names first."""
    counts = Counter(
        (probe.labels.subject or "", probe.taken_for, probe.name is not None)
        for probe in probes
        if probe.taken_for
    )
    found = {Confusion(a, b, counts[a, b, True], counts[a, b, False]) for a, b, _ in counts}
    return sorted(found, key=lambda each: (-each.named, -each.ranked, each))


def write_probes(probes: Collection[Probe], path: Path) -> None:
    """One row for each, with a column for each part of the best and the own person's score."""
    parts = list(dict.fromkeys(p for probe in probes for of in probe.parts.values() for p in of))
    more = [f"{whose}_{part.replace(' ', '_')}" for whose in ("best", "own") for part in parts]
    write_csv(PROBES, path, [*_COLUMNS, *more], (_row(probe, parts) for probe in probes))


def _row(probe: Probe, parts: list[str]) -> list[object]:
    labels, best, own = probe.labels, probe.best, probe.own
    return [
        *(probe.index, labels.file, labels.subject, labels.session, labels.condition),
        *(probe.outcome, probe.outcome and int(probe.is_mistake), probe.status, probe.name),
        *(probe.reason, probe.liveness, probe.use, *(probe.angles or [None] * 3)),
        probe.angles and (probe.flaw or "good"),
        *((best.name, best.score, best.threshold) if best else [None] * 3),
        *((probe.own_rank, own.score, own.threshold) if own else [None] * 3),
        *(each and probe.parts[each.name].get(part) for each in (best, own) for part in parts),
    ]
