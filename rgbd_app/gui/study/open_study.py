"""The study that is open in the window, and the queue of changes to it."""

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
    """Holds the open study, and applies changes to it in the background, one at a time."""

    changed = Signal()  # the study has changed, or `is_idle` has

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
        """Queue `work`, which takes the latest study and returns the one to show next.

        To open another study, `work` ignores its argument, which is None if no study is open.
        """
        self._waiting.append((work, then, failed))
        if len(self._waiting) == 1:
            self._start_next()
        self.changed.emit()

    def _start_next(self) -> None:
        work, then, failed = self._waiting[0]
        before = self.study

        def run(task: Task) -> Study:
            try:
                return work(before)
            except Exception:
                with suppress(RgbdError):  # read it again, as it may be partly changed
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
