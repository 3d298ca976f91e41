"""The costly half of the live loop: finding and recognising the faces of one frame."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rgbd_app.face.quality import Flaw
from rgbd_app.gallery.capture import Capture
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.probes import enrolled_as, hindrance, tested_outcome
from rgbd_app.live.scene import Scene
from rgbd_app.model.model import Model
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE
from rgbd_app.recognition.outcome import Outcome
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult, Status
from rgbd_app.sources.playback.feed import Delivery

_SETTLED_ANSWERS = 4  # alike in a row, after which the answerer may rest
_REST_S = 0.35  # from the end of one answer to the start of the next


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """With no model, frames are shown and no face is looked for."""

    model: Model | None
    gallery: Gallery
    false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE
    pictures: bool = True
    scene: Scene = Scene.COLOUR
    frontal: bool = False


@dataclass(frozen=True, eq=False)
class Question:
    """A frame to recognise, with the modalities in use only. `number` rises with each.

    followed_up_to: the last answer's faces were followed to it, with no abrupt change.
    busy: frames have been dropped lately.
    """

    number: int
    delivery: Delivery
    frame: Frame
    settings: Settings
    followed_up_to: bool = False
    busy: bool = False

    def continues(self, other: "Question") -> bool:
        """Whether the two belong to one unbroken run of video, with the same settings."""
        return (
            self.settings is other.settings
            and (self.delivery.run, self.delivery.use) == (other.delivery.run, other.delivery.use)
            and not (self.delivery.alone or other.delivery.alone)
        )


@dataclass(frozen=True, eq=False)
class Answers:
    """A result for each face of a question, or the `error` that kept it from having any.

    warning: what the user should know of the thresholds.
    outcome: whether the largest face's result is right, if the frame is labelled.
    hindrance: a flaw of its view, too slight to refuse, that may be why it has no name.
    probe, match: thumbnails of the largest face and of its best candidate's capture.
    """

    question: Question
    results: list[FaceResult] = field(default_factory=list)
    error: str | None = None
    warning: str | None = None
    outcome: Outcome | None = None
    hindrance: Flaw | None = None
    probe: np.ndarray | None = None
    match: np.ndarray | None = None

    @property
    def verdicts(self) -> set[tuple[int | None, Status, str | None]]:
        return {(result.track, result.status, result.name) for result in self.results}


class Answerer:
    """Any thread may call `answer`; they take turns. `marks` is for sources whose labels count."""

    def __init__(self, explain: Callable[[Exception], str], *, marks: bool) -> None:
        self.latest: Answers | None = None
        self._explain, self._marks = explain, marks
        self._recognizer: Recognizer | None = None
        self._turn = threading.Lock()
        self._alike, self._rested_at = 0, 0.0

    def consider(self, question: Question) -> None:
        """`answer`, unless the machine is busy and all is as it was a moment ago."""
        with self._turn:
            last, recognizer = self.latest, self._recognizer
            if last and recognizer and question.continues(last.question):
                is_new = recognizer.glimpses_newcomer(question.frame)
                is_recent = time.monotonic() < self._rested_at
                if question.busy and is_recent and self._alike >= _SETTLED_ANSWERS and not is_new:
                    return
        self.answer(question)

    def answer(self, question: Question) -> Answers:
        """A question that a newer one has overtaken is given the newer one's answers."""
        with self._turn:
            if self.latest is None or question.number > self.latest.question.number:
                before = self.latest and self.latest.verdicts
                try:
                    self.latest = self._recognise(question)
                except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                    self.latest = Answers(question, error=self._explain(error))
                self._alike = self._alike + 1 if self.latest.verdicts == before else 0
                self._rested_at = time.monotonic() + _REST_S
            return self.latest

    def _recognise(self, question: Question) -> Answers:
        recognizer, gallery = self._prepare(question), question.settings.gallery
        results = recognizer.identify(question.frame, followed_up_to=question.followed_up_to)
        marked = flaw = probe = match = None
        if self._marks and (subject := enrolled_as(question.delivery.reading.labels)):
            marked = tested_outcome(results, subject, is_enrolled=subject in gallery)
        if results and question.settings.pictures:
            probe = Capture.of(question.frame, results[0].face).thumbnail()
            if candidates := results[0].candidates:
                match = gallery.thumbnail(candidates[0].capture_id)
                if results[0].status is Status.UNKNOWN:
                    flaw = hindrance(question.frame, results[0].face)
        return Answers(question, results, None, recognizer.warning, marked, flaw, probe, match)

    def _prepare(self, question: Question) -> Recognizer:
        """The recogniser for the question's settings, with nothing remembered across a break."""
        model, gallery = question.settings.model, question.settings.gallery
        recognizer = self._recognizer
        assert model is not None
        if not recognizer or recognizer.model is not model or recognizer.gallery is not gallery:
            recognizer = self._recognizer = Recognizer(model, gallery, reencodes=False)
        if not self.latest or self.latest.error or not question.continues(self.latest.question):
            recognizer.reset()
        recognizer.tracking = not question.delivery.alone
        recognizer.false_accept_rate = question.settings.false_accept_rate
        return recognizer
