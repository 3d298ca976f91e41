"""Identifies the stills and takes of a data set, for `evaluate` and for Live's error analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation.answers import Answer, Match
from rgbd_app.evaluation.enrolling import reading
from rgbd_app.evaluation.trial import Trial
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.model import Model
from rgbd_app.recognition.outcome import Outcome, hindrance, outcome
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult, Status


class ScoredAnswer(NamedTuple):
    """A probe's answer, and its score against each enrolled person."""

    answer: Answer
    scores: Mapping[str, float] = {}


class EnrolledSet(NamedTuple):
    """A gallery that was enrolled from a data set.

    `people` includes those whom enrolment refused. `sources` maps the id of each capture to the
    labels of the sample that it came from.
    """

    gallery: Gallery
    people: Sequence[str]
    sources: Mapping[int, Labels]


class CheckedFace(NamedTuple):
    """The result for a frame's largest face, and its quality problem or "good"."""

    result: FaceResult
    quality: str


class Identifier:
    """Identifies probes in one gallery. Each thread needs an instance of its own."""

    def __init__(self, model: Model, enrolled: EnrolledSet, rate: float) -> None:
        self._enrolled, top = enrolled, max(len(enrolled.people), 1)
        self._recognizer = Recognizer(
            model, enrolled.gallery, false_accept_rate=rate, top=top, reencodes=False
        )

    def still(self, sample: Sample, use: Use, seen: dict[Use, CheckedFace | None]) -> ScoredAnswer:
        """Identify the largest face in a still.

        `seen` caches the sample's face for each use. Pass the same dictionary for each gallery, and
        the face is found and encoded only once.
        """
        try:
            frame = sample.load(Use.RGBD).only(use)
        except InputError as error:
            return ScoredAnswer(Answer(Outcome.UNREADABLE, reason=str(error), status="error"))
        self._recognizer.tracking = False
        if use not in seen:
            results = self._recognizer.identify(frame)
            face = seen[use] = _checked(frame, results[0]) if results else None
        elif face := seen[use]:
            face = face._replace(result=self._recognizer.reconsider(frame, face.result))
        if face is None:
            return ScoredAnswer(
                Answer(Outcome.NO_FACE, reason="No face was found.", status="no_face")
            )
        return self._answer(face, sample.labels, 0)

    def take(self, frames: Sequence[Sample], use: Use) -> ScoredAnswer:
        """Track the face through a take as Live does, and return the first answer with a name.

        If no name is given, the result is the last answer for a usable view.
        """
        self._recognizer.reset()
        if len(frames) == 1:
            return self.still(frames[0], use, {})
        self._recognizer.tracking = True
        deciding: tuple[int, Frame, FaceResult] | None = None
        for index, sample in enumerate(frames):
            frame = reading(index, sample, use).frame
            if frame is None:
                continue
            result = next(iter(self._recognizer.identify(frame)), None)
            if result is None or result.is_repeated or result.is_pending:
                continue
            # The answer for a poor view never replaces the answer for a usable one.
            if deciding is None or not _is_poor(result) or _is_poor(deciding[2]):
                deciding = index, frame, result
            if result.name is not None:
                break
        if deciding is None:
            return self.still(frames[0], use, {})
        index, frame, result = deciding
        return self._answer(_checked(frame, result), frames[index].labels, index)

    def _answer(self, seen: CheckedFace, labels: Labels, index: int) -> ScoredAnswer:
        """Build the answer, with names as the data set spells them and not as the gallery does."""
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
            frame=index,
            file=labels.file,
            status=result.status,
            liveness=result.liveness,
            use=result.face.use.value,
            quality=seen.quality,
        )
        return ScoredAnswer(
            answer, dict(zip(people, (each.score for each in candidates), strict=True))
        )


def _checked(frame: Frame, result: FaceResult) -> CheckedFace:
    return CheckedFace(result, hindrance(frame, result.face) or "good")


def _is_poor(result: FaceResult) -> bool:
    return result.status is Status.LOW_QUALITY


def trial_of(
    probes: Sequence[Labels], scored: Sequence[ScoredAnswer], people: Sequence[str]
) -> Trial:
    """Collect the answers into a trial. A person who is not in the gallery scores −∞."""
    scores = np.array([[each.scores.get(name, -np.inf) for name in people] for each in scored])
    return Trial(scores, probes, people, answers=[each.answer for each in scored])
