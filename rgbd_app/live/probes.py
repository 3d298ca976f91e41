"""Using a data set's samples as probes of the open gallery, with the code that `evaluate` uses."""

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
    """The result for one still or one whole take.

    rows: the positions of its frames in the data set.
    position: the position of the frame that decided the result.
    """

    rows: Sequence[int]
    position: int
    labels: Labels
    scored: ScoredAnswer

    @property
    def outcome(self) -> Outcome:
        return self.scored.answer.outcome


class DatasetIdentifier:
    """Identifies the stills and takes of a data set against a gallery.

    `chosen` holds the positions of the samples that were to be enrolled. As in `evaluate`, those
    samples are not probes, and their people count as enrolled even if the samples were refused.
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
            replace(each, labels=_as_enrolled(each.labels))
            for each in takes.as_takes(readable(dataset, use), dataset)
        ]
        origins = enrolling.origins(gallery, samples, progress)
        self._enrolled = {*chosen, *origins.values()}
        intended = {samples[row].labels.subject or "" for row in chosen}
        self.people = sorted({person.name for person in gallery.people()} | intended)
        sources = {capture: samples[row].labels for capture, row in origins.items()}
        self._identifier = Identifier(model, EnrolledSet(gallery, self.people, sources), rate)
        others = (row for row in range(len(samples)) if row not in chosen)
        groups = sorted(chosen), others
        self.takes = sorted(take for rows in groups for take in takes.takes_among(samples, rows))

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
    """Return the samples. If their modalities cannot be read together, each loads only `use`."""

    def narrowed(sample: Sample) -> Sample:
        return replace(sample, load=lambda _: sample.load(use))

    return [*map(narrowed, dataset.samples)] if dataset.refusal else dataset.samples


def first_of_each(
    dataset: Dataset, rows: Sequence[int], model: Model, progress: Progress
) -> list[int]:
    """Return those of `rows` that `evaluate` would enrol: each person's first acceptable one."""
    row_of = {id(dataset.samples[row]): row for row in rows}
    among = replace(dataset, samples=[dataset.samples[row] for row in rows])
    samples = enrolling.acceptable_first(among, model, progress).samples
    return sorted(row_of[id(samples[at])] for at in default_gallery([s.labels for s in samples]))


def trial_of(probes: Iterable[Probe], people: Sequence[str]) -> Trial:
    """Gather the labelled probes that were not themselves enrolled into a trial."""
    tests = [p for p in probes if p.labels.subject and p.outcome is not Outcome.ENROLLED_CAPTURE]
    labels = [_as_enrolled(each.labels) for each in tests]
    return identifier.trial_of(labels, [each.scored for each in tests], people)


def _as_enrolled(labels: Labels) -> Labels:
    """Spell the subject as the gallery would store it."""
    return replace(labels, subject=enrolled_as(labels))


def write_probes(probes: Collection[Probe], path: Path) -> None:
    """Write a CSV row for each probe, with the parts of the best and the true person's scores."""
    matches = (m for each in probes for m in (each.scored.answer.best, each.scored.answer.own))
    parts = list(dict.fromkeys(part for match in matches if match for part in match.parts))
    more = [f"{whose}_{part.replace(' ', '_')}" for whose in ("best", "own") for part in parts]
    write_csv(PROBES, path, [*_COLUMNS, *more], (_row(probe, parts) for probe in probes))


def _row(probe: Probe, parts: list[str]) -> list[object]:
    labels, answer, outcome = probe.labels, probe.scored.answer, probe.outcome
    best, own = answer.best, answer.own
    row: list[object] = [probe.position, labels.file, labels.subject]
    row += [labels.session, labels.condition]
    row += [None] * 2 if outcome is Outcome.NO_TEST else [outcome, int(outcome.is_mistake)]
    row += [answer.status, answer.name, answer.reason, answer.liveness, answer.use]
    row += [answer.yaw, answer.pitch, answer.roll, answer.quality]
    row += [best.person, best.score, best.threshold] if best else [None] * 3
    row += [answer.rank, own.score, own.threshold] if own else [None] * 3
    for match in (best, own):
        row += [match.parts.get(part) if match else None for part in parts]
    return row
