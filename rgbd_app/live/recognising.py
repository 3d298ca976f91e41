"""Recognition for Live: faces are followed on the caller's thread, and judged on a worker's."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rgbd_app.gallery.file import is_locked
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.frame_recognition import FrameRecognition, LiveSettings, explained
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult
from rgbd_app.recognition.scheduling import ScheduledJob
from rgbd_app.sources.playback.feed import Delivery

_RETRY_S = 0.5  # after the worker has failed
_CLEARLY_LARGER = 1.3  # times the area of the chosen face, for another to take its place
_SAME_FACE = 0.5  # overlap of boxes; those of two tracks overlap less


class TrackedFaces(NamedTuple):
    """The faces of the newest frame, the newest answers, and why the last job failed if it did.

    The chosen face comes first. It is the largest, or was so and is still of nearly that size.
    """

    results: list[FaceResult]
    answers: FrameRecognition | None
    error: str | None


class LiveRecognizer:
    """One thread calls `follow` with each frame, and another calls `work`.

    `changed` is called on the latter when a verdict changes what the newest frame should show.
    `explain` turns a failure into a sentence. `marks` is for sources whose labels count.
    """

    def __init__(
        self, changed: Callable[[], object], explain: Callable[[Exception], str], *, marks: bool
    ) -> None:
        self._changed, self._explain, self._marks = changed, explain, marks
        self._recognizer: Recognizer | None = None
        self._newest: FrameRecognition | None = (
            None  # only its delivery, frame and settings are set
        )
        self._answers: FrameRecognition | None = None
        self._error: str | None = None
        self._chosen: int | None = None  # a track's number
        self._is_stopped = False
        self._state = threading.Condition()  # guards the above, and the recogniser's scheduler
        self._working = threading.Lock()  # guards the recogniser's worker and matcher

    def follow(self, delivery: Delivery, frame: Frame, settings: LiveSettings) -> list[FaceResult]:
        """Video does not wait for the worker. A still does, and so does the first frame of all.

        That gives the networks time to load. It does not wait for a locked gallery.
        """
        with self._state:
            before, self._newest = self._newest, FrameRecognition(delivery, frame, settings)
            recognizer = self._prepare(before, self._newest)
            gap = delivery.reading.index - before.delivery.reading.index if before else 1
            recognizer.scheduler.update(frame, skipped=max(gap - 1, 0))
            if not recognizer.scheduler.results():
                self._answers, self._error = explained(self._newest, marks=self._marks), None
            waits = delivery.alone or (before is None and not is_locked(settings.gallery.path))
            if not waits:
                self._state.notify_all()
        while waits and self._run_next() and not self._error:
            pass
        return self.known().results

    def known(self) -> TrackedFaces:
        with self._state:
            results = self._recognizer.scheduler.results() if self._recognizer else []
            results = chosen_first(results, self._chosen)
            self._chosen = results[0].track if results else None
            return TrackedFaces(results, self._answers, self._error)

    def work(self) -> None:
        """Judge faces as they fall due, until `stop`."""
        while not self._is_stopped:
            try:
                with self._state:
                    self._state.wait_for(lambda: self._is_stopped or self._ticket())
                before = _verdicts(self.known())
                if self._run_next() and _verdicts(self.known()) != before:
                    self._changed()
            except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                self._error = self._explain(error)
            with self._state:
                self._state.wait_for(lambda: self._is_stopped or not self._error, _RETRY_S)

    def stop(self) -> None:
        with self._state:
            self._is_stopped = True
            self._state.notify_all()

    def _prepare(self, before: FrameRecognition | None, now: FrameRecognition) -> Recognizer:
        """The recogniser for the settings, with nothing remembered that no longer holds."""
        recognizer, settings, delivery = self._recognizer, now.settings, now.delivery
        model, gallery = settings.model, settings.gallery
        assert model is not None
        if not recognizer or recognizer.model is not model or recognizer.gallery is not gallery:
            recognizer = self._recognizer = Recognizer(model, gallery, reencodes=False)
            self._answers = None
        if before is None or not delivery.continues(before.delivery):
            recognizer.reset()
            self._answers = None
        elif _basis(settings) != _basis(before.settings):
            recognizer.scheduler.outdate()
            self._answers = None
        recognizer.false_accept_rate = settings.false_accept_rate
        recognizer.thorough = settings.enrolling
        return recognizer

    def _ticket(self) -> ScheduledJob | None:
        return self._recognizer.next_job() if self._recognizer and not self._is_stopped else None

    def _run_next(self) -> bool:
        """Do the most urgent job, and say whether there was one."""
        with self._working:
            try:
                with self._state:
                    recognizer, ticket, asked = self._recognizer, self._ticket(), self._newest
                    if not (recognizer and ticket and asked):
                        return False
                    results = self.known().results
                self._run(recognizer, ticket, replace(asked, results=results))
            except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                self._error = self._explain(error)
            return True

    def _run(self, recognizer: Recognizer, ticket: ScheduledJob, asked: FrameRecognition) -> None:
        verdict = recognizer.worker.run(ticket.job)
        chosen, answers = asked.results[0].face.box, None
        if ticket.job.face.box.overlap(chosen) > _SAME_FACE:
            results = [verdict.result, *asked.results[1:]]
            answers = replace(asked, results=results, warning=recognizer.warning)
            answers = explained(answers, marks=self._marks)
        with self._state:
            result, self._error = recognizer.scheduler.accept(ticket, verdict), None
            if result and answers and recognizer is self._recognizer:
                self._answers = replace(answers, results=[result, *asked.results[1:]])


def chosen_first(results: list[FaceResult], track: int | None) -> list[FaceResult]:
    """`results`, which are largest first, led by `track` unless another is clearly larger."""
    for each in results:
        if each.track == track and _CLEARLY_LARGER * each.face.box.area > results[0].face.box.area:
            return [each, *(other for other in results if other is not each)]
    return results


def _basis(settings: LiveSettings) -> object:
    return settings.gallery_changes, settings.false_accept_rate


def _verdicts(known: TrackedFaces) -> object:
    return (
        known.error,
        known.answers and [each.track for each in known.answers.results[:1]],
        {(each.track, each.status, each.name, each.is_pending) for each in known.results},
    )
