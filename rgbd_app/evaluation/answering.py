"""Answering a data set's probes as the commands and Live do. `evaluate` and Live both show this."""

import os
import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.enrolment.session import enrol_all
from rgbd_app.errors import InputError
from rgbd_app.evaluation.answers import Answer, Match
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.results import Trial, take_of
from rgbd_app.evaluation.splits import labels_of, rows_by_person
from rgbd_app.gallery.file import temporary
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing
from rgbd_app.progress import Progress, no_progress
from rgbd_app.recognition.outcome import Outcome, hindrance, outcome
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult, Status
from rgbd_app.sources.base import Reading

_MOST_THREADS = 4  # each has a finder for every gallery, and more would wait on the GIL
_MOST_TRIES = 20  # of one person's stills, for one that enrolment accepts


class Scored(NamedTuple):
    """A probe's answer, and its score against each enrolled person."""

    answer: Answer
    scores: Mapping[str, float] = {}


class EnrolledSet(NamedTuple):
    """`people` are all who were meant to be in the gallery. `sources` are its captures' labels."""

    gallery: Gallery
    people: Sequence[str]
    sources: Mapping[int, Labels]


class _Seen(NamedTuple):
    """A frame's largest face, and what makes it harder to recognise."""

    result: FaceResult
    quality: str


class Identifier:
    """Answers probes against one gallery, on one thread."""

    def __init__(self, model: Model, enrolled: EnrolledSet, rate: float) -> None:
        self._enrolled, top = enrolled, max(len(enrolled.people), 1)
        self._recognizer = Recognizer(
            model, enrolled.gallery, false_accept_rate=rate, top=top, reencodes=False
        )

    def still(self, sample: Sample, use: Use, seen: dict[Use, _Seen | None]) -> Scored:
        """`seen` keeps the sample's face, so that it is encoded once, whatever the galleries."""
        try:
            frame = sample.load(Use.RGBD).only(use)
        except InputError as error:
            return Scored(Answer(Outcome.UNREADABLE, reason=str(error), status="error"))
        self._recognizer.tracking = False
        if use not in seen:
            results = self._recognizer.identify(frame)
            face = seen[use] = _seen(frame, results[0]) if results else None
        elif face := seen[use]:
            face = face._replace(result=self._recognizer.reconsider(frame, face.result))
        if face is None:
            return Scored(Answer(Outcome.NO_FACE, reason="No face was found.", status="no_face"))
        return self._scored(face, sample.labels, 0)

    def take(self, frames: Sequence[Sample], use: Use) -> Scored:
        """The first name that Live would give, or else its last answer for a usable view."""
        self._recognizer.reset()
        self._recognizer.tracking, last = len(frames) > 1, None
        for place, sample in enumerate(frames if len(frames) > 1 else ()):
            if (frame := reading(place, sample, use).frame) is None:
                continue
            result = next(iter(self._recognizer.identify(frame)), None)
            if result is None or result.is_repeated or result.is_pending:
                continue
            if not (last and _is_poor(result) and not _is_poor(last[1])):
                last = frame, result, place
            if result.name is not None:
                break
        if last is None:
            return self.still(frames[0], use, {})
        return self._scored(_seen(*last[:2]), frames[last[2]].labels, last[2])

    def _scored(self, seen: _Seen, labels: Labels, place: int) -> Scored:
        """In the data set's own spelling of each name, which a gallery may have tidied."""
        result, subject, candidates = seen.result, labels.subject or "", seen.result.candidates
        sources = [
            self._enrolled.sources.get(each.capture_id, Labels(subject=each.name))
            for each in candidates
        ]
        people = [source.subject or "" for source in sources]

        def match(at: int) -> Match:
            each, file = candidates[at], sources[at].file or ""
            details = each.decision, self._recognizer.parts(result, each), each.capture_id
            return Match(people[at], file, each.score, each.threshold, *details)

        rank = people.index(subject) + 1 if subject in people else None
        name, is_known = result.name and people[0], subject in self._enrolled.people
        best = tuple(replace(each, name=people[0]) for each in candidates[:1])
        yaw, pitch, roll = map(float, result.face.angles)
        answer = Answer(
            outcome([replace(result, name=name, candidates=best)], subject, is_enrolled=is_known),
            name,
            f"{subject} could not be enrolled." if is_known and not rank else result.reason,
            rank,
            own=match(rank - 1) if rank else None,
            rival=next((match(at) for at, each in enumerate(people) if each != subject), None),
            yaw=yaw,
            pitch=pitch,
            roll=roll,
            frame=place,
            file=labels.file,
            status=result.status,
            liveness=result.liveness,
            use=result.face.use.value,
            quality=seen.quality,
        )
        return Scored(answer, dict(zip(people, (each.score for each in candidates), strict=True)))


def _seen(frame: Frame, result: FaceResult) -> _Seen:
    return _Seen(result, hindrance(frame, result.face) or "good")


def _is_poor(result: FaceResult) -> bool:
    return result.status is Status.LOW_QUALITY


def reading(index: int, sample: Sample, use: Use) -> Reading:
    try:
        return Reading(index, sample.load(Use.RGBD).only(use), sample.labels)
    except InputError as error:
        return Reading(index, None, sample.labels, str(error))


def readings(samples: Sequence[Sample], use: Use, title: str, tell: Progress) -> Iterator[Reading]:
    for done, sample in enumerate(samples):
        tell(title, done, len(samples))
        yield reading(done, sample, use)


def origins(
    gallery: Gallery, samples: Sequence[Sample], progress: Progress = no_progress
) -> dict[int, int]:
    """For each capture that was cut from one of the samples, that sample's row."""
    found, people = dict[int, int](), rows_by_person([sample.labels for sample in samples])
    for done, (subject, rows) in enumerate(people.items()):
        progress("Finding what is enrolled", done, len(people))
        with suppress(InputError):  # a name that no gallery takes, which enrolment has reported
            waiting = [each.id for each in gallery.captures(subject) if each.id not in found]
            for row in rows:
                frame = reading(row, samples[row], Use.RGBD).frame if waiting else None
                cut = next((n for n in waiting if frame and gallery.is_cut_from(n, frame)), None)
                if cut is not None:
                    waiting.remove(cut)
                    found[cut] = row
    return found


def as_takes(samples: Sequence[Sample], dataset: Dataset) -> Sequence[Sample]:
    """A video that is opened alone is a take, just as one in a folder of recordings is."""
    if not dataset.is_video:
        return samples
    return [replace(s, labels=replace(s.labels, recording=dataset.name)) for s in samples]


def takes_among(samples: Sequence[Sample], rows: Iterable[int]) -> list[list[int]]:
    """The rows of each take. A still is a take of its own."""
    takes: dict[Hashable, list[int]] = {}
    for row in rows:
        labels = samples[row].labels
        takes.setdefault(take_of(labels) if labels.recording else row, []).append(row)
    return list(takes.values())


def trial_of(probes: Sequence[Labels], scored: Sequence[Scored], people: Sequence[str]) -> Trial:
    scores = np.array([[each.scores.get(name, -np.inf) for name in people] for each in scored])
    return Trial(scores, probes, people, answers=[each.answer for each in scored])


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
    local, refused = threading.local(), dict[str, str]()
    people = sorted({sample.labels.subject or "" for sample in enrolled})

    def enrol(use: Use, path: Path) -> EnrolledSet:
        gallery, title = Gallery(path), f"{model.name}: enrolling in {use.label}"
        enroller = Enroller(model, gallery, force=options.force)
        summary = enrol_all(enroller, readings(enrolled, use, title, options.progress))
        refused.update(summary.refused)
        rows = origins(gallery, enrolled)
        return EnrolledSet(gallery, people, {n: enrolled[row].labels for n, row in rows.items()})

    def work(rows: Sequence[int]) -> list[Scored]:
        if not hasattr(local, "by_use"):
            rate = options.false_accept_rate
            local.by_use = {use: Identifier(model, each, rate) for use, each in galleries.items()}
        frames, seen = [probes[row] for row in rows], dict[Use, _Seen | None]()
        if len(frames) > 1:
            return [local.by_use[use].take(frames, probe) for use, probe in pairings]
        still = replace(frames[0], load=cache(frames[0].load))
        return [local.by_use[use].still(still, probe, seen) for use, probe in pairings]

    takes = [tuple(rows) for rows in takes_among(probes, range(len(probes)))]
    frames: list[tuple[int, ...]] = [(row,) for row in range(len(probes))]
    jobs, done = list(dict.fromkeys(takes + frames)), dict[tuple[int, ...], list[Scored]]()
    with ExitStack() as stack, threadpool_limits(1):
        galleries = {
            use: enrol(use, stack.enter_context(temporary()))
            for use in dict.fromkeys(pairing.gallery for pairing in pairings)
        }
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            for job, scored in zip(jobs, pool.map(work, jobs), strict=True):
                done[job] = scored
                options.progress(f"{model.name}: identifying", len(done), len(jobs))
        finally:
            pool.shutdown(cancel_futures=True)

    def trial(groups: Sequence[tuple[int, ...]], column: int) -> Trial:
        labels = [probes[rows[0]].labels for rows in groups]
        return trial_of(labels, [done[rows][column] for rows in groups], people)

    return [
        replace(trial(takes, column), by_frame=trial(frames, column) if takes != frames else None)
        for column in range(len(pairings))
    ], refused
