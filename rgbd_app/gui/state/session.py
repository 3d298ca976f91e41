"""The open source and its live loop, as the Qt thread sees them."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal

from rgbd_app.errors import Cancelled
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.galleries import Galleries
from rgbd_app.gui.state.preferences import FRONTAL, MIRROR, Preferences
from rgbd_app.gui.state.recording import Recording
from rgbd_app.gui.work.log import explain, logger
from rgbd_app.gui.work.tasks import Task
from rgbd_app.imaging.frame import Use
from rgbd_app.live.scene import Scene
from rgbd_app.paths import expanded
from rgbd_app.sources.base import Replay, Sensor, SourceOptions
from rgbd_app.sources.playback.feed import Feed, ReplayFeed, SensorFeed
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted

if TYPE_CHECKING:
    from rgbd_app.live.frame_recognition import LiveSettings
    from rgbd_app.live.loop import LiveLoop, Update
    from rgbd_app.model.model import Model

DEMO = "demo"
_RELEASE_S = 3.0  # how long to wait for the last source to release its device


@dataclass(frozen=True)
class SourceRequest:
    """A source as the user asked for it. `stills` treats each frame of a video as a still."""

    spec: str
    options: SourceOptions
    stills: bool = False


class Session(QObject):
    """Opens a source, runs its live loop, and hands each update to the workspaces.

    The source in `request` is open if there is a `feed`, has failed if there is a `problem`, and is
    otherwise still opening.
    """

    releasing = Signal()  # the source is about to close
    source_changed = Signal()
    controls_changed = Signal()  # playing, use, threshold, speed, loop or view
    updated = Signal()  # there is a new `update`
    recognised = Signal(object)  # passes each new `FrameRecognition`
    _ready = Signal()

    def __init__(self, state: AppState, *, own_demo_gallery: bool = True) -> None:
        super().__init__(state)
        self.state = state
        self.preferences = Preferences(state.settings)
        self.recording = Recording(state.tasks, self.preferences)
        self.galleries = Galleries(state, self.preferences)
        self.request: SourceRequest | None = None
        self.loading: Task | None = None
        self.opening: Task | None = None
        self.problem: str | None = None
        self.update: Update | None = None
        self.use = Use.RGBD
        self._pictures, self._enrolling, self._gallery_changes = True, False, 0
        self._own_demo_gallery, self._wants_everything = own_demo_gallery, False
        self._loop: LiveLoop | None = None
        self._closing: list[LiveLoop] = []
        self._one_at_a_time = threading.Lock()
        self._ready.connect(self._take, Qt.ConnectionType.QueuedConnection)
        state.model_changed.connect(self._configure)
        state.gallery_replaced.connect(self._configure)
        state.gallery_changed.connect(self._count_change)
        state.people_left.connect(self._forget_paths)
        self.recording.changed.connect(self.controls_changed)

    @property
    def feed(self) -> Feed | None:
        return self._loop.feed if self._loop else None

    @property
    def replay(self) -> ReplayFeed | None:
        return self.feed if isinstance(self.feed, ReplayFeed) else None

    @property
    def is_mirrored(self) -> bool:
        """Whether frames are drawn mirrored. A replay's never are."""
        return not self.replay and self.preferences.flag(MIRROR)

    @property
    def _delivered_use(self) -> Use:
        return Use.RGBD if self._wants_everything and not self._enrolling else self.use

    def load_model(self, name: str | None) -> None:
        """Load a model in the background. A source that is asked for meanwhile opens afterwards."""

        def work(task: Task) -> Model:
            from rgbd_app.model.store import open_model

            return open_model(name)

        def open_waiting_source() -> None:
            self.loading = None
            self.reopen()

        self.loading = self.state.tasks.start(work, done=self.state.set_model)
        self.loading.finished.connect(open_waiting_source)

    def open(self, spec: str, options: SourceOptions | None = None, stills: bool = False) -> None:
        """Open a path, the demo or a sensor, which by default has the settings it last had."""
        self._release()
        request = SourceRequest(spec, options or self.preferences.sensor_options(spec), stills)
        if self.loading:
            self.request = request
            self.source_changed.emit()
            return
        model, closing = self.state.model, list(self._closing)
        wants_demo_gallery = spec == DEMO and self._own_demo_gallery

        def work(task: Task) -> tuple[Replay | Sensor, Gallery | None]:
            with self._one_at_a_time:
                for loop in closing:
                    loop.join(_RELEASE_S)
                return _open(request, model, wants_demo_gallery, task)

        def done(opened: tuple[Replay | Sensor, Gallery | None]) -> None:
            if self.opening is task:
                self._closing = [loop for loop in self._closing if loop not in closing]
                self._start(request, *opened)
            else:
                self.state.tasks.start(lambda _: opened[0].close())

        def failed(message: str) -> None:
            if self.opening is task:
                self.opening, self.problem = None, message
                self.galleries.follow_source()
                self.source_changed.emit()

        task = self.state.tasks.start(work, done=done, failed=failed)
        self.request, self.opening = request, task
        self.source_changed.emit()

    def close(self) -> None:
        self._release()
        self.galleries.follow_source()
        self.preferences.last_source = ""
        self.source_changed.emit()

    def reopen(self, options: SourceOptions | None = None) -> None:
        """Open the same source again, by default with the same options."""
        if self.request:
            self.open(self.request.spec, options or self.request.options, self.request.stills)

    def set_playing(self, playing: bool) -> None:
        if not self.feed:
            return
        if playing:
            self.feed.play()
        else:
            self.feed.pause()
        self.controls_changed.emit()

    def step(self, frames: int) -> None:
        if self.replay and not self.replay.recorder:
            self.replay.step(frames)
            self.controls_changed.emit()

    def seek(self, index: int) -> None:
        if self.replay and not self.replay.recorder:
            self.replay.seek(index)
            self.controls_changed.emit()

    def rewind(self) -> None:
        if self.replay:
            self.seek(self.replay.among[0])

    def set_use(self, use: Use) -> None:
        self.use = use
        self._configure()

    def want_everything(self, wanted: bool) -> None:
        """Deliver all of the source's modalities, whatever `use` is, unless Live is enrolling."""
        before, self._wants_everything = self._delivered_use, wanted
        if before is not self._delivered_use:
            self._configure()

    def set_false_accept_rate(self, rate: float) -> None:
        self.preferences.false_accept_rate = rate
        self._configure()

    def set_view(self, key: str, value: bool) -> None:
        self.preferences.set_flag(key, value)
        self._configure()

    def set_scene(self, scene: Scene) -> None:
        self.preferences.scene = scene
        self._configure()

    def want_pictures(self, wanted: bool) -> None:
        if wanted != self._pictures:
            self._pictures = wanted
            self._configure()

    def set_enrolling(self, enrolling: bool) -> None:
        if enrolling != self._enrolling:
            self._enrolling = enrolling
            self._configure()

    def stop(self) -> None:
        """Begin to close the source and any recording. `join` waits for that."""
        if self._loop:
            self._loop.stop()
            self._closing.append(self._loop)
        self._loop = self.recording.feed = None

    def join(self, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        for loop in self._closing:
            loop.join(deadline - time.monotonic())

    def _release(self) -> None:
        self.recording.stop()
        self.releasing.emit()
        if self.opening:
            self.opening.cancel()
        self.stop()
        self.update = self.request = self.opening = self.problem = None
        self.state.source_path = self.state.dataset = None
        self.state.set_frame(None)

    def _start(self, request: SourceRequest, source: Replay | Sensor, demo: Gallery | None) -> None:
        from rgbd_app.live.loop import LiveLoop

        self.opening = None
        self.galleries.follow_source(demo)
        feed: Feed
        if isinstance(source, Replay):
            playing = source.is_video and not request.stills
            feed = ReplayFeed(source, self._delivered_use, playing=playing, stills=request.stills)
            feed.loop = source.is_synthetic
        else:
            feed = SensorFeed(source, self._delivered_use, stills=request.stills)
        self._loop = LiveLoop(feed, self._settings(), self._ready.emit, explain)
        self.recording.feed = feed
        logger.info("Opened a %s", type(source).__name__)
        if isinstance(source, Replay) and request.spec != DEMO:
            self.request = replace(request, spec=str(expanded(request.spec).absolute()))
            self.preferences.add_recent(self.request.spec)
            self.state.source_path = Path(self.request.spec)
        self.state.dataset = source.dataset if isinstance(source, DatasetReplay) else None
        self.preferences.last_source = (self.request or request).spec
        self.source_changed.emit()
        if source.notes and not source.is_synthetic:  # the source bar labels the demo
            more = " The info button beside the source tells more." if len(source.notes) > 1 else ""
            self.state.notify(source.notes[0] + more)

    def _forget_paths(self, names: list[str]) -> None:
        """Forget recent paths such as photos/Ada/1.jpg, so that a deleted name does not live on."""
        if dropped := self.preferences.drop_recent(names, self.state.people):
            self.state.notify(f"Forgot {counted(dropped, 'recent path')} with a name that is gone.")

    def _settings(self) -> LiveSettings:
        from rgbd_app.live.frame_recognition import LiveSettings

        return LiveSettings(
            model=self.state.model,
            gallery=self.state.gallery,
            gallery_changes=self._gallery_changes,
            enrolling=self._enrolling,
            false_accept_rate=self.preferences.false_accept_rate,
            pictures=self._pictures,
            scene=self.preferences.scene,
            frontal=self.preferences.flag(FRONTAL),
        )

    def _count_change(self) -> None:
        self._gallery_changes += 1
        self._configure()

    def _configure(self) -> None:
        if self._loop:
            self._loop.feed.use = self._delivered_use
            self._loop.configure(self._settings())
        self.controls_changed.emit()

    def _take(self) -> None:
        update = self._loop.take() if self._loop else None
        if not self._loop or not update:
            return
        before, self.update = self.update, update
        follows = False
        if before and before.frame and update.frame and self._loop.feed.is_video:
            ahead = update.delivery.reading.index - before.delivery.reading.index
            unbroken = before.delivery.run == update.delivery.run or ahead in (0, 1)
            follows = unbroken and before.frame.use is update.frame.use
            if ahead == 0:  # the same frame, read again
                self.state.recent_frames.pop()
        labels = update.delivery.reading.labels
        self.state.set_frame(update.frame, update.results, follows=follows, labels=labels)
        self.recording.watch(update.delivery.reading.index)
        self.updated.emit()
        if update.recognition and not (before and before.recognition is update.recognition):
            self.recognised.emit(update.recognition)


def _open(
    request: SourceRequest, model: Model | None, wants_demo_gallery: bool, task: Task
) -> tuple[Replay | Sensor, Gallery | None]:
    import rgbd_app.live.loop  # noqa: F401 - slow, so not left to the Qt thread
    from rgbd_app.enrolment.demo_gallery import demo_gallery, demo_gallery_path
    from rgbd_app.sources.opening import open_source

    task.check()
    gallery = None
    if wants_demo_gallery:
        gallery = demo_gallery(model, task.progress) if model else Gallery(demo_gallery_path())
    source = open_source(request.spec, request.options)
    try:
        task.check()
    except Cancelled:
        source.close()
        raise
    return source, gallery
