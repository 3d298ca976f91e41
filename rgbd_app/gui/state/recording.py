"""Recording the open source: one new folder for each recording."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from rgbd_app.gui.state.preferences import Preferences
from rgbd_app.gui.work.tasks import Latest, Tasks
from rgbd_app.sources.playback.feed import Feed, ReplayFeed
from rgbd_app.text import counted

if TYPE_CHECKING:
    from rgbd_app.sources.recordings.recorder import Recorder

_WATCH_MS = 200


class Recording(QObject):
    """Records the open source. It stops by itself if the source ends or the disk is full."""

    changed = Signal()
    ended = Signal(str, str, str)  # after `toggle`: a message, its tone, and the folder

    def __init__(self, tasks: Tasks, preferences: Preferences) -> None:
        super().__init__(tasks)
        self._tasks, self._preferences, self._starting = tasks, preferences, Latest(tasks)
        self.feed: Feed | None = None
        self.recorder: Recorder | None = None
        self._then: Callable[[Recorder], object] = self._report
        self._frames: int | None = None
        self._shown = -1
        # A replay may end, or the last frame be written, after that frame has been shown.
        self._timer = QTimer(self, interval=_WATCH_MS)
        self._timer.timeout.connect(lambda: self.watch(self._shown))

    def toggle(self) -> None:
        if self.recorder:
            self.stop()
        else:
            parent = self._preferences.recordings
            self.start(lambda: _recorder_in(parent), self._report)

    def start(
        self,
        make: Callable[[], Recorder],
        then: Callable[[Recorder], object],
        frames: int | None = None,
    ) -> None:
        """Record until `stop`, or until `frames` are written. `then` is given the closed recorder.

        `make` is called off the Qt thread. With no source, or one being recorded, nothing happens.
        """
        feed = self.feed

        def begin(recorder: Recorder) -> None:
            if feed is None or feed is not self.feed:
                self._close(recorder, then)
                return
            self.recorder = feed.recorder = recorder
            self._then, self._frames, self._shown = then, frames, -1
            self._timer.start()
            feed.play()
            self.changed.emit()

        if feed and not feed.recorder and not self._starting.task:
            self._starting.start(lambda _: make(), done=begin)

    def stop(self) -> None:
        self._timer.stop()
        if self.recorder and self.feed:
            self.feed.take_recorder()
            self._close(self.recorder, self._then)
            self.recorder = None
            self.changed.emit()

    def watch(self, index: int) -> None:
        """Note that frame `index` has been shown, and stop if the recording is over."""
        feed, recorder, self._shown = self.feed, self.recorder, index
        over = isinstance(feed, ReplayFeed) and index >= feed.among[-1] and not feed.playing
        enough = recorder and self._frames and recorder.written >= self._frames
        if recorder and (recorder.error or over or enough):
            self.stop()

    def _close(self, recorder: Recorder, then: Callable[[Recorder], object]) -> None:
        self._tasks.start(lambda _: recorder.close(), done=lambda _: then(recorder))

    def _report(self, recorder: Recorder) -> None:
        news = f"Recorded {counted(recorder.written, 'frame')}"
        if recorder.dropped:
            news += f" ({recorder.dropped:,} dropped)"
        news = f"{recorder.error or ''} {news} to {recorder.folder}.".lstrip()
        tone = "warning" if recorder.dropped else "good"
        if recorder.error:
            tone = "bad"
        self.ended.emit(news, tone, str(recorder.folder) if recorder.written else "")


def _recorder_in(parent: Path) -> Recorder:
    from rgbd_app.sources.recordings.recorder import Recorder

    stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    folders = (parent / (f"{stamp}_{n}" if n > 1 else stamp) for n in count(1))
    return Recorder(next(folder for folder in folders if not folder.exists()))
