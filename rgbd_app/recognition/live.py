"""The live loop: a feed reads, one worker analyses the newest frame, and a screen takes the result.

Faces are followed on every frame, and recognised a dozen times a second or as soon as one is new.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from rgbd_app.errors import RgbdError
from rgbd_app.imaging.frame import Frame
from rgbd_app.recognition.capture import Capture
from rgbd_app.recognition.gallery import Gallery
from rgbd_app.recognition.live_feed import Delivery, Feed
from rgbd_app.recognition.live_marking import Mark, mark
from rgbd_app.recognition.live_pictures import Pictures, make_pictures
from rgbd_app.recognition.live_slot import Slot
from rgbd_app.recognition.model import Model
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult

RECOGNITIONS_PER_SECOND = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """With no model, frames are shown and no face is looked for."""

    model: Model | None
    gallery: Gallery
    false_accept_rate: float = 0.01
    pictures: bool = True
    scene_depth: bool = False


@dataclass(frozen=True, eq=False)
class Update:
    """One analysed frame.

    frame: with the modalities in use only. If it is None, `error` says why.
    judged: the faces were recognised in this very frame, not followed from an earlier one.
    warning: what the user should know of the thresholds.
    mark: whether the answer is right, if the frame is labelled.
    """

    delivery: Delivery
    settings: Settings
    frame: Frame | None = None
    results: list[FaceResult] = field(default_factory=list)
    pictures: Pictures = field(default_factory=Pictures)
    judged: bool = False
    error: str | None = None
    warning: str | None = None
    mark: Mark | None = None


class LiveLoop:
    """Starts at once, and owns the feed's source from then on.

    `ready` is called, on the worker, when there is something to `take`. `explain` turns a failure
    into a sentence, which is shown in place of that frame's answer.
    """

    def __init__(
        self,
        feed: Feed,
        settings: Settings,
        ready: Callable[[], object],
        explain: Callable[[Exception], str] = str,
    ) -> None:
        self.feed = feed
        self._settings, self._ready, self._explain = settings, ready, explain
        self._out: Slot[Update] = Slot()
        self._recognizer: Recognizer | None = None
        self._recognizer_settings = settings
        self._run = -1
        self._due = 0.0
        self._threads = [
            threading.Thread(target=feed.run, args=[explain], name="feed", daemon=True),
            threading.Thread(target=self._work, name="analysis", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def configure(self, settings: Settings) -> None:
        """Judge afresh from the present frame on. No earlier answer is given after this."""
        self._settings = settings
        self.feed.repeat()

    def take(self) -> Update | None:
        update = self._out.take(wait=False)
        return update if update and update.settings is self._settings else None

    def stop(self) -> None:
        """Begin to close the recording and the source. `join` waits for that."""
        self.feed.stop()
        self._out.close()

    def join(self, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _work(self) -> None:
        while delivery := self.feed.out.take():
            update = Update(delivery, self._settings, error=delivery.reading.error)
            try:
                if delivery.reading.frame:
                    update = replace(update, frame=delivery.reading.frame.only(self.feed.use))
                    update = self._analyse(update)
            except RgbdError as error:
                update, self._run = replace(update, error=str(error)), -1
            except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                update, self._run = replace(update, error=self._explain(error)), -1
            if self._out.put(update, keep=delivery.keep) is None:
                self._ready()

    def _analyse(self, update: Update) -> Update:
        frame, settings = update.frame, update.settings
        assert frame is not None
        if recognizer := self._prepare(update.delivery, settings):
            results = recognizer.follow(frame)
            now = time.monotonic()
            judged = now >= self._due or any(result.pending for result in results)
            if judged:
                interval = 1 / RECOGNITIONS_PER_SECOND
                self._due = min(max(self._due + interval, now), now + interval)
                results = recognizer.recognize()
            update = replace(update, results=results, judged=judged, warning=recognizer.warning)
            subject = update.delivery.reading.labels.subject
            if subject is not None and not self.feed.source.is_synthetic:
                is_enrolled = subject in settings.gallery
                update = replace(update, mark=mark(results, subject, is_enrolled=is_enrolled))
        if not settings.pictures:
            return update
        face = update.results[0].face if update.results else None
        pictures = make_pictures(frame, face, scene_depth=settings.scene_depth)
        if face and update.judged:
            best = update.results[0].candidates[:1]
            match = settings.gallery.thumbnail(best[0].capture_id) if best else None
            pictures = replace(pictures, probe=Capture.of(frame, face).thumbnail(), match=match)
        return replace(update, pictures=pictures)

    def _prepare(self, delivery: Delivery, settings: Settings) -> Recognizer | None:
        """The recogniser for these settings, with nothing remembered across a break."""
        if settings.model is None:
            return None
        before, self._recognizer_settings = self._recognizer_settings, settings
        if (
            self._recognizer is None
            or before.model is not settings.model
            or before.gallery is not settings.gallery
        ):
            self._recognizer = Recognizer(settings.model, settings.gallery)
        recognizer = self._recognizer
        if delivery.alone or delivery.run != self._run or before is not settings:
            recognizer.reset()
            self._run, self._due = delivery.run, 0.0
        recognizer.tracking = not delivery.alone
        recognizer.false_accept_rate = settings.false_accept_rate
        return recognizer
