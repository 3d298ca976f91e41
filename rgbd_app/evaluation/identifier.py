"""Answering a data set's probes as the commands and Live do. `evaluate` and Live both show this."""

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
    """`people` are all who were meant to be in the gallery. `sources` are its captures' labels."""

    gallery: Gallery
    people: Sequence[str]
    sources: Mapping[int, Labels]


class SeenFace(NamedTuple):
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

    def still(self, sample: Sample, use: Use, seen: dict[Use, SeenFace | None]) -> ScoredAnswer:
        """`seen` keeps the sample's face, so that it is encoded once, whatever the galleries."""
        try:
            frame = sample.load(Use.RGBD).only(use)
        except InputError as error:
            return ScoredAnswer(Answer(Outcome.UNREADABLE, reason=str(error), status="error"))
        self._recognizer.tracking = False
        if use not in seen:
            results = self._recognizer.identify(frame)
            face = seen[use] = _seen(frame, results[0]) if results else None
        elif face := seen[use]:
            face = face._replace(result=self._recognizer.reconsider(frame, face.result))
        if face is None:
            return ScoredAnswer(
                Answer(Outcome.NO_FACE, reason="No face was found.", status="no_face")
            )
        return self._scored(face, sample.labels, 0)

    def take(self, frames: Sequence[Sample], use: Use) -> ScoredAnswer:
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

    def _scored(self, seen: SeenFace, labels: Labels, place: int) -> ScoredAnswer:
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
        return ScoredAnswer(
            answer, dict(zip(people, (each.score for each in candidates), strict=True))
        )


def _seen(frame: Frame, result: FaceResult) -> SeenFace:
    return SeenFace(result, hindrance(frame, result.face) or "good")


def _is_poor(result: FaceResult) -> bool:
    return result.status is Status.LOW_QUALITY


def trial_of(
    probes: Sequence[Labels], scored: Sequence[ScoredAnswer], people: Sequence[str]
) -> Trial:
    scores = np.array([[each.scores.get(name, -np.inf) for name in people] for each in scored])
    return Trial(scores, probes, people, answers=[each.answer for each in scored])
