"""The `--frames` option, which closes the window by itself and reports what it showed."""

import sys

from PySide6.QtCore import QTimer

from rgbd_app.gui.shell.main_window import MainWindow
from rgbd_app.text import counted


class FrameLimit:
    """Closes the window after so many frames, at the end of a replay, or at the first failure."""

    def __init__(self, window: MainWindow, frames: int) -> None:
        self._window, self._session, self._frames = window, window.session, frames
        self._shown: set[int] = set()
        self._named: set[int] = set()
        self._problem: str | None = None
        self._over = False
        self._session.updated.connect(self._count)
        self._session.source_changed.connect(self._begin)
        window.state.tasks.failed.connect(self._fail)

    def report(self) -> int:
        if self._problem:
            print(self._problem, file=sys.stderr)
            return 1
        shown = counted(len(self._shown), "frame")
        print(f"Showed {shown}; recognised someone in {len(self._named):,}.")
        return 0

    def _begin(self) -> None:
        if self._session.problem:
            self._fail(self._session.problem)
        elif replay := self._session.replay:
            replay.loop = False
            self._session.set_playing(True)

    def _count(self) -> None:
        update, replay = self._session.update, self._session.replay
        if self._over or not update:
            return
        index = update.delivery.reading.index
        if update.error and not replay:
            self._fail(update.error)
        self._shown.add(index)
        if any(result.name for result in update.results):
            self._named.add(index)
        if len(self._shown) >= self._frames or (replay and index == len(replay.source) - 1):
            self._close()

    def _fail(self, problem: str) -> None:
        self._problem = problem
        self._close()

    def _close(self) -> None:
        """Close the window once every other receiver of the present signal has run."""
        self._over = True
        QTimer.singleShot(0, self._window.close)
