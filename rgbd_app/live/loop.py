"""The live loop. Each stage takes the newest frame from the one before, so delay never builds up.

    feed → analysis (follows the faces, makes the pictures) → screen
              └→ one job at a time → worker (checks, describes, decides) → the face's result

A fourth thread fits the head again, now and then, for the canonical face.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.live.frame_recognition import FrameRecognition, LiveSettings
from rgbd_app.live.pictures import PictureMaker, Pictures
from rgbd_app.live.recognising import LiveRecognizer
from rgbd_app.live.scene import Scene, infrared_scene
from rgbd_app.recognition.result import FaceResult
from rgbd_app.sources.playback.feed import Delivery, Feed
from rgbd_app.sources.playback.mailbox import Mailbox


@dataclass(frozen=True, eq=False)
class Update:
    """One frame to show. It is sent again if a result for one of its faces arrives later.

    frame: the frame with only the modalities in use. If it is None, `error` says why.
    results: one for each face, with the chosen face's first.
    recognition: the newest one, which may be of an earlier frame.
    infrared: the infrared picture, if the large view should show it.
    """

    delivery: Delivery
    settings: LiveSettings
    frame: Frame | None = None
    results: list[FaceResult] = field(default_factory=list)
    recognition: FrameRecognition | None = None
    pictures: Pictures = field(default_factory=Pictures)
    infrared: np.ndarray | None = None
    error: str | None = None

    @property
    def in_use(self) -> Use | None:
        """The modalities that the chosen face is seen in, or with no face those of the frame."""
        if self.results:
            return self.results[0].face.use
        if self.frame and self.delivery.use is Use.IRD and self.frame.infrared is not None:
            return Use.of(color=False, depth=self.frame.depth_mm is not None, infrared=True)
        return self.frame.use if self.frame else None

    @property
    def chosen_recognition(self) -> FrameRecognition | None:
        """`recognition`, unless it is of another face than the one that is chosen now."""
        if self.recognition is None:
            return None
        now = [each.track for each in self.results[:1] if not each.is_pending]
        then = [each.track for each in self.recognition.results[:1]]
        return self.recognition if now == then else None


class LiveLoop:
    """The threads that play and recognise a feed. They start at once, and own the feed's source.

    ready: called on one of the threads when there is an update to `take`.
    explain: turns a failure into a sentence, which is shown in place of the frame's result. It is
        called once for each failure, however often that recurs.
    """

    def __init__(
        self,
        feed: Feed,
        settings: LiveSettings,
        ready: Callable[[], object],
        explain: Callable[[Exception], str] = str,
    ) -> None:
        self.feed, explain = feed, _once_per_failure(explain)
        self._settings, self._ready, self._explain = settings, ready, explain
        self._recognizer = LiveRecognizer(
            self._show_again, explain, checks_labels=not feed.source.is_synthetic
        )
        self._fitter = ThreadPoolExecutor(1, "fitter")
        self._picture_maker = PictureMaker(self._fitter)
        self._out: Mailbox[Update] = Mailbox()
        self._shown: Update | None = None  # None while the next frame is being analysed
        self._showing = threading.Lock()
        self._threads = [
            threading.Thread(target=feed.run, args=[explain], name="feed", daemon=True),
            threading.Thread(target=self._analyse_all, name="analysis", daemon=True),
            threading.Thread(target=self._recognizer.work, name="worker", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def configure(self, settings: LiveSettings) -> None:
        """Apply `settings` from the present frame on. No update with older settings follows."""
        self._settings = settings
        self.feed.repeat()

    def take(self) -> Update | None:
        update = self._out.take(wait=False)
        return update if update and update.settings is self._settings else None

    def stop(self) -> None:
        """Begin to close the recording and the source. `join` waits for that."""
        self.feed.stop()
        self._recognizer.stop()
        self._out.close()

    def join(self, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _analyse_all(self) -> None:
        while delivery := self.feed.out.take():
            update = Update(delivery, self._settings, error=delivery.reading.error)
            if (
                delivery.use is not self.feed.use
            ):  # the feed reads it again, with the new modalities
                continue
            with self._showing:
                self._shown = None
            try:
                if delivery.reading.frame:
                    update = replace(update, frame=delivery.reading.frame.only(delivery.use))
                    update = self._analyse(update)
                with self._showing:
                    self._shown = self._with_results(update)
                    self._show(self._shown, keep=delivery.keep)
            except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                self._show(replace(update, error=self._explain(error)), keep=delivery.keep)
            self.feed.warm_up()
        self._fitter.shutdown(cancel_futures=True)

    def _analyse(self, update: Update) -> Update:
        frame, settings, delivery = update.frame, update.settings, update.delivery
        assert frame is not None
        face = track = None
        if settings.model and (results := self._recognizer.follow(delivery, frame, settings)):
            face, track = results[0].face, results[0].track
        if not settings.pictures:
            return update
        time_s = None  # no frame follows a still or a replay's last, so these wait for their fit
        if not (delivery.alone or delivery.keep):
            time_s = delivery.started if frame.timestamp is None else frame.timestamp
        pictures = self._picture_maker.make(
            frame,
            face,
            scene_depth=settings.scene is Scene.DEPTH,
            frontal=settings.frontal,
            track=track,
            time_s=time_s,
        )
        is_in_use = bool(face and face.use.has_infrared)
        infrared = infrared_scene(frame, settings.scene, is_in_use=is_in_use)
        return replace(update, pictures=pictures, infrared=infrared)

    def _with_results(self, update: Update) -> Update:
        if not (update.frame and update.settings.model):
            return update
        results, recognition, error = self._recognizer.tracked()
        return replace(update, results=results, recognition=recognition, error=error)

    def _show_again(self) -> None:
        """Show the frame again with a new result, because the next frame may not come soon."""
        with self._showing:
            if self._shown and not self._shown.delivery.alone:
                self._show(self._with_results(self._shown), keep=False)

    def _show(self, update: Update, *, keep: bool) -> None:
        if self._out.put(update, keep=keep) is None:
            self._ready()


def _once_per_failure(explain: Callable[[Exception], str]) -> Callable[[Exception], str]:
    """Cache `explain`, which writes to the log, so that a failure is not logged in every frame."""
    sentences: dict[str, str] = {}

    def explained(error: Exception) -> str:
        key = f"{type(error).__name__}: {error}"
        if key not in sentences:
            sentences[key] = explain(error)
        return sentences[key]

    return explained
