"""A panel that shows a task's progress with a Cancel button, and then how the task ended."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import Label, set_role
from rgbd_app.gui.work.tasks import Task


class ProgressPanel(QWidget):
    """Runs one task at a time. The panel is hidden while it has no message."""

    busy_changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._task: Task | None = None
        self._text, self._bar = Label(wrap=True), QProgressBar()
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._cancel = button("Cancel", self.cancel)
        layout = row(column(self._text, self._bar, gap=4), self._cancel)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.say("")

    @property
    def busy(self) -> bool:
        return self._task is not None

    def start(self, work: Callable[[Task], Any], title: str, done: Callable[[Any], object]) -> Task:
        self._task = task = self._state.tasks.start(work, title=title, done=done, failed=self._fail)
        self._bar.setAccessibleName(title)
        task.progressed.connect(self._show_progress)
        task.cancelled.connect(lambda: self.say("Cancelled."))
        task.finished.connect(self._finish)
        self._show_progress(title, 0, 0)
        self.busy_changed.emit()
        return task

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def say(self, text: str, tone: str = "muted") -> None:
        self._text.setText(text)
        set_role(self._text, tone)
        self._bar.setVisible(self.busy)
        self._cancel.setVisible(self.busy)
        self.setHidden(not text)

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        self._bar.setRange(0, total)
        self._bar.setValue(done)
        self.say(f"{stage}: {done / total:.0%}" if total else f"{stage}…")

    def _fail(self, message: str) -> None:
        self.say(message, "bad")
        if not self.isVisible():
            self._state.complain(message)

    def _finish(self) -> None:
        self._task = None
        self._bar.hide()
        self._cancel.hide()
        self.busy_changed.emit()
