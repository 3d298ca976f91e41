"""Enrolling and identifying as the commands do, in galleries that are thrown away afterwards."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.enrolment.session import enrol_all
from rgbd_app.errors import InputError
from rgbd_app.evaluation.answers import Answer, Match
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.results import Trial
from rgbd_app.evaluation.splits import labels_of, rows_by_person
from rgbd_app.gallery.file import temporary
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing
from rgbd_app.progress import Progress
from rgbd_app.recognition.outcome import Outcome, outcome
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult
from rgbd_app.sources.base import Reading

_MOST_THREADS = 4  # each has a finder for every gallery, and more would wait on the GIL
_MOST_TRIES = 20  # of one person's stills, for one that enrolment accepts
_Scored = tuple[Answer, dict[str, float]]


class _Enrolled:
    """A gallery of `samples` as read with `use`. `refused` has each failure's file and reason."""

    def __init__(
        self, model: Model, samples: Sequence[Sample], use: Use, path: Path, options: Options
    ) -> None:
        def readings() -> Iterator[Reading]:
            for done, sample in enumerate(samples):
                options.progress(f"{model.name}: enrolling in {use.label}", done, len(samples))
                yield _reading(done, sample, use)

        self.gallery = Gallery(path)
        self.people = sorted({sample.labels.subject or "" for sample in samples})
        summary = enrol_all(Enroller(model, self.gallery, force=options.force), readings())
        self.refused, self._sources = summary.refused, _sources(self.gallery, samples, use)

    def scored(self, result: FaceResult, subject: str) -> _Scored:
        """In the data set's own spelling of each name, which a gallery may have tidied."""
        sources = [self._sources[each.capture_id] for each in result.candidates]
        matches = [
            Match(source.subject or "", source.file or "", each.score, each.threshold)
            for source, each in zip(sources, result.candidates, strict=True)
        ]
        people = [match.person for match in matches]
        rank = people.index(subject) + 1 if subject in people else None
        name, is_known = result.name and people[0], subject in self.people
        best = tuple(replace(each, name=people[0]) for each in result.candidates[:1])
        answer = Answer(
            outcome([replace(result, name=name, candidates=best)], subject, is_enrolled=is_known),
            name,
            f"{subject} could not be enrolled." if is_known and not rank else result.reason,
            rank,
            own=matches[rank - 1] if rank else None,
            rival=next((match for match in matches if match.person != subject), None),
            yaw=float(result.face.angles.yaw),
            pitch=float(result.face.angles.pitch),
        )
        return answer, {match.person: match.score for match in matches}


def _reading(index: int, sample: Sample, use: Use) -> Reading:
    try:
        return Reading(index, sample.load(Use.RGBD).only(use), sample.labels)
    except InputError as error:
        return Reading(index, None, sample.labels, str(error))


def _sources(gallery: Gallery, samples: Sequence[Sample], use: Use) -> dict[int, Labels]:
    """For each capture, the labels of the sample that it was cut from."""
    sources = {}
    for subject, rows in rows_by_person([sample.labels for sample in samples]).items():
        with suppress(InputError):  # a name that no gallery takes, which enrolment has reported
            waiting = [each.id for each in gallery.captures(subject) if each.id not in sources]
            for row in rows:
                frame = _reading(row, samples[row], use).frame if waiting else None
                cut = next((n for n in waiting if frame and gallery.is_cut_from(n, frame)), None)
                if cut is not None:
                    waiting.remove(cut)
                    sources[cut] = samples[row].labels
    return sources


class _Identifier:
    """One thread's recognisers. A probe is encoded once for each use, whatever the galleries."""

    def __init__(self, model: Model, galleries: Mapping[Use, _Enrolled], rate: float) -> None:
        self._galleries = galleries
        self._recognizers = {
            use: Recognizer(model, each.gallery, false_accept_rate=rate, top=len(each.people))
            for use, each in galleries.items()
        }

    def answers(self, sample: Sample, pairings: Sequence[Pairing]) -> list[_Scored]:
        try:
            frame = sample.load(Use.RGBD)
        except InputError as error:
            return [(Answer(Outcome.UNREADABLE, reason=str(error)), {})] * len(pairings)
        seen: dict[Use, list[FaceResult]] = {}
        return [self._answer(frame, sample.labels, pairing, seen) for pairing in pairings]

    def _answer(
        self, whole: Frame, labels: Labels, pairing: Pairing, seen: dict[Use, list[FaceResult]]
    ) -> _Scored:
        try:
            frame = whole.only(pairing.probe)
        except InputError as error:
            return Answer(Outcome.UNREADABLE, reason=str(error)), {}
        recognizer = self._recognizers[pairing.gallery]
        if pairing.probe in seen:
            results = [recognizer.reconsider(frame, each) for each in seen[pairing.probe]]
        else:
            results = seen[pairing.probe] = recognizer.identify(frame)[:1]
        if not results:
            return Answer(Outcome.NO_FACE), {}
        return self._galleries[pairing.gallery].scored(results[0], labels.subject or "")


def acceptable_first(dataset: Dataset, model: Model, progress: Progress) -> Dataset:
    """Where a person's first still would be refused, the next like it that would not goes first."""
    samples, labels = list(dataset.samples), labels_of(dataset)
    people = rows_by_person(labels).values()
    with temporary() as empty:
        enroller = Enroller(model, Gallery(empty))
        for done, rows in enumerate(people):
            progress("Choosing what to enrol", done, len(people))
            alike = [row for row in rows if labels[row].is_neutral] or rows
            for row in (
                alike[:_MOST_TRIES] if len(alike) > 1 and not labels[alike[0]].recording else ()
            ):
                with suppress(InputError):
                    enroller.view(samples[row].load(Use.RGBD))
                    samples[alike[0]], samples[row] = samples[row], samples[alike[0]]
                    break
    return replace(dataset, samples=samples)


def answer_probes(
    model: Model,
    enrolled: Sequence[Sample],
    probes: Sequence[Sample],
    pairings: Sequence[Pairing],
    options: Options,
) -> tuple[list[Trial], dict[str, str]]:
    """A trial for each pairing, and the reason for each file that an enrolment refused."""
    local, rows = threading.local(), []

    def work(sample: Sample) -> list[_Scored]:
        if not hasattr(local, "identifier"):
            local.identifier = _Identifier(model, galleries, options.false_accept_rate)
        return local.identifier.answers(sample, pairings)

    with ExitStack() as stack, threadpool_limits(1):
        galleries = {
            use: _Enrolled(model, enrolled, use, stack.enter_context(temporary()), options)
            for use in dict.fromkeys(pairing.gallery for pairing in pairings)
        }
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            for row in pool.map(work, probes):
                rows.append(row)
                options.progress(f"{model.name}: identifying", len(rows), len(probes))
        finally:
            pool.shutdown(cancel_futures=True)

    labels, trials = [sample.labels for sample in probes], []
    for pairing, column in zip(pairings, zip(*rows, strict=True), strict=True):
        people = galleries[pairing.gallery].people
        scores = np.array([[found.get(name, -np.inf) for name in people] for _, found in column])
        trials.append(Trial(scores, labels, people, answers=[answer for answer, _ in column]))
    return trials, dict(each for gallery in galleries.values() for each in gallery.refused)
