"""The Record button's work: one new folder for each recording."""

from __future__ import annotations

from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from rgbd_app.gui.state.session import Session
from rgbd_app.gui.work.tasks import Task
from rgbd_app.text import counted

if TYPE_CHECKING:
    from rgbd_app.sources.recordings.recorder import Recorder


class Recording(QObject):
    """It stops by itself when its source ends or closes, or the disk is full."""

    changed = Signal()
    ended = Signal(str, str, str)  # what to tell the user, in what tone, and the folder

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.recorder: Recorder | None = None
        self._folder = Path()
        self._starting: Task | None = None
        session.releasing.connect(self.stop)
        session.updated.connect(self._watch)

    def toggle(self) -> None:
        self.stop() if self.recorder else self._start()

    def stop(self) -> None:
        recorder, folder, feed = self.recorder, self._folder, self._session.feed
        if not recorder or not feed:
            return
        feed.take_recorder()
        self.recorder = None
        self._session.state.tasks.start(
            lambda _: recorder.close(), done=lambda _: self._report(recorder, folder)
        )
        self.changed.emit()

    def _start(self) -> None:
        feed, parent = self._session.feed, self._session.preferences.recordings
        if not feed or self._starting:
            return

        def work(task: Task) -> tuple[Recorder, Path]:
            from rgbd_app.sources.recordings.recorder import Recorder

            stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
            folders = (parent / (f"{stamp}_{n}" if n > 1 else stamp) for n in count(1))
            folder = next(folder for folder in folders if not folder.exists())
            return Recorder(folder), folder

        def done(started: tuple[Recorder, Path]) -> None:
            if self._session.feed is not feed:
                self._session.state.tasks.start(lambda _: started[0].close())
                return
            self.recorder, self._folder = started
            feed.recorder = self.recorder
            self._session.set_playing(True)
            self.changed.emit()

        self._starting = self._session.state.tasks.start(work, done=done)
        self._starting.finished.connect(self._started)

    def _started(self) -> None:
        self._starting = None

    def _watch(self) -> None:
        replay, update = self._session.replay, self._session.update
        over = replay and update and update.delivery.reading.index >= replay.among[-1]
        if self.recorder and (self.recorder.error or (over and replay and not replay.playing)):
            self.stop()

    def _report(self, recorder: Recorder, folder: Path) -> None:
        news = f"Recorded {counted(recorder.written, 'frame')}"
        if recorder.dropped:
            news += f" ({recorder.dropped:,} dropped)"
        news = f"{recorder.error or ''} {news} to {folder}.".lstrip()
        tone = "bad" if recorder.error else "warning" if recorder.dropped else "good"
        self.ended.emit(news, tone, str(folder) if recorder.written else "")
