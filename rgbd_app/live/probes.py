"""A data set as probes of the open gallery. `evaluation/identifier.py` answers them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.evaluation import enrolling, identifier, takes
from rgbd_app.evaluation.identifier import EnrolledSet, Identifier, ScoredAnswer
from rgbd_app.evaluation.splits import default_gallery
from rgbd_app.evaluation.trial import Trial
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Use
from rgbd_app.live.csv_file import write_csv
from rgbd_app.model.model import Model
from rgbd_app.outputs import PROBES
from rgbd_app.progress import Progress, no_progress
from rgbd_app.recognition.outcome import Outcome, enrolled_as

_COLUMNS = (
    *("frame", "file", "subject", "session", "condition", "outcome", "mistake", "status", "name"),
    *("reason", "liveness", "use", "yaw", "pitch", "roll", "quality", "best", "best_score"),
    *("best_threshold", "own_rank", "own_score", "own_threshold"),
)


class Probe(NamedTuple):
    """A still or a whole take, by its frames' positions. `position` is the one that decided it."""

    rows: Sequence[int]
    position: int
    labels: Labels
    scored: ScoredAnswer

    @property
    def outcome(self) -> Outcome:
        return self.scored.answer.outcome


class DatasetIdentifier:
    """`chosen` are the positions that were to be enrolled. As in `evaluate`, they are no probes,
    and their people count as enrolled even if they were refused.
    """

    def __init__(
        self,
        model: Model,
        gallery: Gallery,
        dataset: Dataset,
        use: Use,
        rate: float,
        chosen: Collection[int] = (),
        progress: Progress = no_progress,
    ) -> None:
        self._dataset, self._use = dataset, use
        self._samples = samples = [
            replace(each, labels=_spelled(each.labels))
            for each in takes.as_takes(readable(dataset, use), dataset)
        ]
        origins = enrolling.origins(gallery, samples, progress)
        self._enrolled = {*chosen, *origins.values()}
        meant = {samples[row].labels.subject or "" for row in chosen}
        self.people = sorted({person.name for person in gallery.people()} | meant)
        sources = {capture: samples[row].labels for capture, row in origins.items()}
        self._identifier = Identifier(model, EnrolledSet(gallery, self.people, sources), rate)
        others = (row for row in range(len(samples)) if row not in chosen)
        groups = sorted(chosen), others
        self.takes = sorted(
            take for rows in groups for take in takes.takes_among(samples, rows)
        )

    def probe(self, rows: Sequence[int]) -> Probe:
        answer, scores = self._identifier.take([self._samples[row] for row in rows], self._use)
        position = rows[answer.frame]
        labels = self._dataset.samples[position].labels
        if not labels.subject:
            answer = replace(answer, outcome=Outcome.NO_TEST)
        elif not self._enrolled.isdisjoint(rows):
            answer = replace(answer, outcome=Outcome.ENROLLED_CAPTURE)
        return Probe(rows, position, labels, ScoredAnswer(answer, scores))


def readable(dataset: Dataset, use: Use) -> Sequence[Sample]:
    """Where a set's modalities cannot be read together, each sample gives only that of `use`."""

    def narrowed(sample: Sample) -> Sample:
        return replace(sample, load=lambda _: sample.load(use))

    return [*map(narrowed, dataset.samples)] if dataset.refusal else dataset.samples


def first_of_each(dataset: Dataset, rows: Sequence[int], model: Model, tell: Progress) -> list[int]:
    """Among `rows`, what `evaluate` would enrol: each person's first acceptable capture."""
    row_of = {id(dataset.samples[row]): row for row in rows}
    among = replace(dataset, samples=[dataset.samples[row] for row in rows])
    samples = enrolling.acceptable_first(among, model, tell).samples
    return sorted(row_of[id(samples[at])] for at in default_gallery([s.labels for s in samples]))


def trial_of(probes: Iterable[Probe], people: Sequence[str]) -> Trial:
    """Of the labelled probes that were not enrolled."""
    tests = [p for p in probes if p.labels.subject and p.outcome is not Outcome.ENROLLED_CAPTURE]
    labels = [_spelled(each.labels) for each in tests]
    return identifier.trial_of(labels, [each.scored for each in tests], people)


def _spelled(labels: Labels) -> Labels:
    return replace(labels, subject=enrolled_as(labels))


def write_probes(probes: Collection[Probe], path: Path) -> None:
    """One row for each, with a column for each part of the best and the own person's score."""
    matches = (m for each in probes for m in (each.scored.answer.best, each.scored.answer.own))
    parts = list(dict.fromkeys(part for match in matches if match for part in match.parts))
    more = [f"{whose}_{part.replace(' ', '_')}" for whose in ("best", "own") for part in parts]
    write_csv(PROBES, path, [*_COLUMNS, *more], (_row(probe, parts) for probe in probes))


def _row(probe: Probe, parts: list[str]) -> list[object]:
    labels, answer, outcome = probe.labels, probe.scored.answer, probe.outcome
    best, own = answer.best, answer.own
    return [
        *(probe.position, labels.file, labels.subject, labels.session, labels.condition),
        *([None] * 2 if outcome is Outcome.NO_TEST else (outcome, int(outcome.is_mistake))),
        *(answer.status, answer.name, answer.reason, answer.liveness, answer.use),
        *(answer.yaw, answer.pitch, answer.roll, answer.quality),
        *((best.person, best.score, best.threshold) if best else [None] * 3),
        *((answer.rank, own.score, own.threshold) if own else [None] * 3),
        *(each and each.parts.get(part) for each in (best, own) for part in parts),
    ]
