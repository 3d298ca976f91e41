"""Recognition for Live: one thread tracks the faces, and a worker thread recognises them."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rgbd_app.gallery.file import is_locked
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.frame_recognition import FrameRecognition, LiveSettings, with_details
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult
from rgbd_app.recognition.scheduling import ScheduledJob
from rgbd_app.sources.playback.feed import Delivery

_RETRY_S = 0.5  # how long the worker rests after a failure
_CLEARLY_LARGER = 1.3  # another face needs this many times the chosen face's area to replace it
_SAME_FACE = 0.5  # the boxes of two different tracks overlap less than this


class TrackedFaces(NamedTuple):
    """The faces of the newest frame, the newest recognition, and the last job's error, if any.

    The chosen face comes first in `results`. It is the largest face, or it was the largest and is
    still nearly as large.
    """

    results: list[FaceResult]
    recognition: FrameRecognition | None
    error: str | None


class LiveRecognizer:
    """A recogniser for two threads: one calls `follow` with each frame, and one calls `work`.

    changed: called on the worker when a new result changes what the newest frame should show.
    explain: turns a failure into a sentence for the user.
    checks_labels: whether to compare each result with the source's labels.
    """

    def __init__(
        self,
        changed: Callable[[], object],
        explain: Callable[[Exception], str],
        *,
        checks_labels: bool,
    ) -> None:
        self._changed, self._explain = changed, explain
        self._checks_labels = checks_labels
        self._recognizer: Recognizer | None = None
        self._newest: FrameRecognition | None = None  # the newest frame, without results
        self._recognition: FrameRecognition | None = None
        self._error: str | None = None
        self._chosen: int | None = None  # the number of the chosen face's track
        self._is_stopped = False
        self._state = threading.Condition()  # guards the above, and the recogniser's scheduler
        self._working = threading.Lock()  # guards the recogniser's worker and matcher

    def follow(self, delivery: Delivery, frame: Frame, settings: LiveSettings) -> list[FaceResult]:
        """Track the faces into this frame, and return the results that are known for them so far.

        Video does not wait for the worker, but a still does. The very first frame also waits, which
        gives the networks time to load, unless the gallery is locked.
        """
        before, newest = self._newest, FrameRecognition(delivery, frame, settings)
        recognizer = self._recognizer_for(settings)
        continues = before is not None and delivery.continues(before.delivery)
        if not continues:
            recognizer.reset()
        gap = delivery.reading.index - before.delivery.reading.index if before else 1
        # Tracking is slow with many faces, so the worker must not be locked out meanwhile.
        tracked = recognizer.tracker.update(frame, skipped=max(gap - 1, 0))
        with self._state:
            if not continues or _decision_inputs(before) != _decision_inputs(newest):
                recognizer.scheduler.outdate()
                self._recognition = None
            recognizer.false_accept_rate = settings.false_accept_rate
            recognizer.thorough = settings.enrolling
            recognizer.scheduler.update(tracked)
            self._newest = newest
            if not tracked.tracks:
                self._recognition = with_details(newest, checks_labels=self._checks_labels)
                self._error = None
            waits = delivery.alone or (before is None and not is_locked(settings.gallery.path))
            if not waits:
                self._state.notify_all()
        while waits and self._run_next() and not self._error:
            pass
        return self.tracked().results

    def tracked(self) -> TrackedFaces:
        with self._state:
            results = self._recognizer.scheduler.results() if self._recognizer else []
            results = chosen_first(results, self._chosen)
            self._chosen = results[0].track if results else None
            return TrackedFaces(results, self._recognition, self._error)

    def work(self) -> None:
        """Recognise each face when the scheduler says that it is due, until `stop` is called."""
        while not self._is_stopped:
            try:
                with self._state:
                    self._state.wait_for(lambda: self._is_stopped or self._next_job())
                before = _visible_state(self.tracked())
                if self._run_next() and _visible_state(self.tracked()) != before:
                    self._changed()
            except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                self._error = self._explain(error)
            with self._state:
                self._state.wait_for(lambda: self._is_stopped or not self._error, _RETRY_S)

    def stop(self) -> None:
        with self._state:
            self._is_stopped = True
            self._state.notify_all()

    def _recognizer_for(self, settings: LiveSettings) -> Recognizer:
        recognizer, model, gallery = self._recognizer, settings.model, settings.gallery
        assert model is not None
        if not recognizer or recognizer.model is not model or recognizer.gallery is not gallery:
            recognizer = Recognizer(model, gallery, reencodes=False)
            with self._state:
                self._recognizer, self._recognition = recognizer, None
        return recognizer

    def _next_job(self) -> ScheduledJob | None:
        return self._recognizer.next_job() if self._recognizer and not self._is_stopped else None

    def _run_next(self) -> bool:
        """Do the most urgent job, and say whether there was one."""
        with self._working:
            try:
                with self._state:
                    recognizer, scheduled, newest = self._recognizer, self._next_job(), self._newest
                    if not (recognizer and scheduled and newest):
                        return False
                    results = self.tracked().results
                self._run(recognizer, scheduled, replace(newest, results=results))
            except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                self._error = self._explain(error)
            return True

    def _run(
        self, recognizer: Recognizer, scheduled: ScheduledJob, newest: FrameRecognition
    ) -> None:
        verdict = recognizer.worker.run(scheduled.job)
        chosen, *others = newest.results
        recognition = None
        if scheduled.job.face.box.overlap(chosen.face.box) > _SAME_FACE:
            judged = replace(newest, results=[verdict.result, *others], warning=recognizer.warning)
            recognition = with_details(judged, checks_labels=self._checks_labels)
        with self._state:
            result = recognizer.scheduler.accept(scheduled, verdict)
            self._error = None
            if result and recognition and recognizer is self._recognizer:
                self._recognition = replace(recognition, results=[result, *others])


def chosen_first(results: list[FaceResult], track: int | None) -> list[FaceResult]:
    """Move `track` to the front of `results` (largest first), unless a face is clearly larger."""
    for each in results:
        if each.track == track and _CLEARLY_LARGER * each.face.box.area > results[0].face.box.area:
            return [each, *(other for other in results if other is not each)]
    return results


def _decision_inputs(each: FrameRecognition | None) -> object:
    return each and (each.settings.gallery_changes, each.settings.false_accept_rate)


def _visible_state(tracked: TrackedFaces) -> object:
    """Return a value that changes whenever the screen would have to be drawn again."""
    return (
        tracked.error,
        tracked.recognition and [each.track for each in tracked.recognition.results[:1]],
        {(each.track, each.status, each.name, each.is_pending) for each in tracked.results},
    )
