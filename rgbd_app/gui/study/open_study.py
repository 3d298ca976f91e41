"""The study that is open, as the Qt thread sees it."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, Signal

from rgbd_app.errors import RgbdError
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.work.tasks import Task
from rgbd_app.study.study import Study

Then = Callable[[], object]
Failed = Callable[[str], object]


class OpenStudy(QObject):
    """Changes run in the background, one at a time, each on what the last one left."""

    changed = Signal()  # the study, or whether it is busy

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.state = state
        self.study: Study | None = None
        self.is_capturing = False
        self._waiting: deque[tuple[Callable[[Any], Study], Then | None, Failed | None]] = deque()

    @property
    def is_idle(self) -> bool:
        return not (self._waiting or self.is_capturing)

    def set_capturing(self, is_capturing: bool) -> None:
        self.is_capturing = is_capturing
        self.changed.emit()

    def change(
        self, work: Callable[[Study], Study], then: Then | None = None, failed: Failed | None = None
    ) -> None:
        """`work` may also open another study, and need not look at its argument."""
        self._waiting.append((work, then, failed))
        if len(self._waiting) == 1:
            self._start_next()
        self.changed.emit()

    def _start_next(self) -> None:
        (work, then, failed), before = self._waiting[0], self.study

        def run(task: Task) -> Study:
            try:
                return work(before)
            except Exception:
                with suppress(RgbdError):  # it may have been changed in part
                    task.report(before and Study.open(before.folder))
                raise

        def finish(tell: Callable[[], object] | None) -> None:
            self._waiting.popleft()
            if self._waiting:
                self._start_next()
            self.changed.emit()
            if tell:
                tell()

        def done(study: Study) -> None:
            self._adopt(study)
            finish(then)

        task = self.state.tasks.start(
            run, done=done, failed=lambda why: finish(lambda: (failed or self.state.complain)(why))
        )
        task.reported.connect(self._adopt)

    def _adopt(self, study: Study | None) -> None:
        self.study = study
