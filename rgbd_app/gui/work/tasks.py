"""Running long work off the Qt thread, with progress, Cancel, and failures shown as messages."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from rgbd_app.errors import Cancelled
from rgbd_app.gui.work.log import explain

_PROGRESS_INTERVAL_S = 0.05  # the eye needs no more, and the Qt thread should not be flooded


class Task(QObject):
    """One piece of work on its own thread. Every signal arrives on the Qt thread.

    The work is called with the task, and passes `task.progress` on as its `Progress`.
    Exactly one of `succeeded`, `failed` and `cancelled` is emitted, and then `finished`.
    """

    progressed = Signal(str, int, int)
    reported = Signal(object)
    succeeded = Signal(object)
    failed = Signal(str)
    cancelled = Signal()
    finished = Signal()
    _posted = Signal(object)

    def __init__(self, work: Callable[["Task"], Any], title: str) -> None:
        super().__init__()
        self.title = title
        self._stop = threading.Event()
        self._abandoned = False
        self._last_progress = ("", 0.0)
        self._thread = threading.Thread(target=self._run, args=[work], name="task", daemon=True)
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def cancel(self) -> None:
        """Ask the work to stop at its next `progress` or `check`."""
        self._stop.set()

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop. The work calls this."""
        if self._stop.is_set():
            raise Cancelled("Cancelled.")

    def progress(self, stage: str, done: int, total: int) -> None:
        """Say how far the work is, with a total of 0 if that is unknown. The work calls this."""
        self.check()
        last_stage, last_time = self._last_progress
        now = time.monotonic()
        if stage != last_stage or done == total or now - last_time > _PROGRESS_INTERVAL_S:
            self._last_progress = (stage, now)
            self._posted.emit(lambda: self.progressed.emit(stage, done, total))

    def report(self, value: object) -> None:
        """Hand over a partial result, such as one point of a plot. The work calls this."""
        self.check()
        self._posted.emit(lambda: self.reported.emit(value))

    def _run(self, work: Callable[["Task"], Any]) -> None:
        try:
            result = work(self)
        except Cancelled:
            self._posted.emit(lambda: self.cancelled.emit())
        except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
            message = explain(error)
            self._posted.emit(lambda: self.failed.emit(message))
        else:
            self._posted.emit(lambda: self.succeeded.emit(result))
        self._posted.emit(lambda: self.finished.emit())

    def _deliver(self, emit: Callable[[], None]) -> None:
        if not self._abandoned:
            emit()


class Tasks(QObject):
    """Starts tasks and keeps the running ones. The status bar shows those that have a title."""

    started = Signal(object)
    failed = Signal(str)  # failures that their caller does not show by itself

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[Task] = []
        self._closed = False

    def start(
        self,
        work: Callable[[Task], Any],
        *,
        title: str = "",
        done: Callable[[Any], object] | None = None,
        failed: Callable[[str], object] | None = None,
    ) -> Task:
        """Run `work(task)` on a new thread, and then call `done` with its result, or `failed`.

        The task's signals can safely be connected until control returns to Qt's event loop.
        """
        task = Task(work, title)
        if self._closed:
            return task
        if done:
            task.succeeded.connect(done)
        task.failed.connect(failed or self.failed)
        task.finished.connect(self._forget)
        self.running.append(task)
        self.started.emit(task)
        task._thread.start()
        return task

    def shutdown(self, timeout_s: float = 0.7) -> None:
        """Cancel everything and deliver nothing more. Work that will not stop is left behind."""
        self._closed = True
        deadline = time.monotonic() + timeout_s
        for task in self.running:
            task._abandoned = True
            task.cancel()
        for task in self.running:
            task._thread.join(max(deadline - time.monotonic(), 0))

    def _forget(self) -> None:
        task = self.sender()
        assert isinstance(task, Task)
        task._thread.join()
        self.running.remove(task)
        task.setParent(self)  # so that Qt deletes it, and with it the callbacks that it holds
        task.deleteLater()


class Latest:
    """Runs one task at a time. A new one cancels the last, whose outcome is never delivered."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self.task: Task | None = None  # while it runs

    def start(
        self,
        work: Callable[[Task], Any],
        *,
        title: str = "",
        done: Callable[[Any], object],
        failed: Callable[[str], object] | None = None,
    ) -> Task:
        def deliver(to: Callable[[Any], object] | None, outcome: object = None) -> None:
            if self.task is task:
                self.task = None
                if to:
                    to(outcome)

        self.cancel()
        self.task = task = self._tasks.start(
            work,
            title=title,
            done=partial(deliver, done),
            failed=partial(deliver, failed or self._tasks.failed.emit),
        )
        task.cancelled.connect(partial(deliver, None))
        return task

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()
        self.task = None
