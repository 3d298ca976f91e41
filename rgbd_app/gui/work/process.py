"""A task's work in a process of its own, which Cancel ends at once whatever it is computing."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from logging import LogRecord
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from rgbd_app.errors import RgbdError
from rgbd_app.gui.work.log import explain, logger
from rgbd_app.gui.work.tasks import Task
from rgbd_app.windows_job import end_children_with_this_process


class TaskProxy:
    """What the work is given in place of its `Task`."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def progress(self, stage: str, done: int, total: int) -> None:
        self._pipe.send(("progress", (stage, done, total)))

    def report(self, value: object) -> None:
        self._pipe.send(("report", value))


class _WindowLog(QueueHandler):
    """Hands records to the window, as only one process can keep and rotate the log file."""

    def __init__(self, pipe: Any) -> None:
        super().__init__(pipe)
        self._pipe = pipe

    def enqueue(self, record: LogRecord) -> None:
        self._pipe.send(("log", record))


def in_process(function: Callable[..., Any], *arguments: object) -> Callable[[Task], Any]:
    """Work for `Tasks.start` that calls `function(parent, *arguments)`, a module's own function."""

    def work(task: Task) -> Any:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=_serve, args=(theirs, function, arguments))
        with ours:
            with theirs:
                process.start()
            try:
                return _relay(ours, task, process)
            finally:
                process.kill()
                _kill_group(process.pid or 0)
                process.join()

    return work


def _relay(pipe: Any, task: Task, process: BaseProcess) -> Any:
    while True:
        task.check()
        try:
            if not pipe.poll(0.05):
                continue
            kind, value = pipe.recv()
        except (EOFError, BrokenPipeError):  # Windows raises the second, from `poll`
            process.join(1)
            logger.error("A worker process ended suddenly, with exit code %s", process.exitcode)
            raise RgbdError(
                "The work stopped suddenly, perhaps for lack of memory; try it with less data."
            ) from None
        if kind == "progress":
            task.progress(*value)
        elif kind == "report":
            task.report(value)
        elif kind == "log":
            logger.handle(value)
        elif kind == "error":
            raise RgbdError(value)
        else:
            return value


def _kill_group(leader: int) -> None:
    """End the worker processes that the work itself started."""
    if sys.platform != "win32" and leader:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _serve(pipe: Connection, function: Callable[..., Any], arguments: tuple) -> None:
    end_children_with_this_process()
    if sys.platform != "win32":
        os.setsid()
    threading.Thread(target=_die_with_window, daemon=True).start()
    logger.addHandler(_WindowLog(pipe))
    try:
        _use_every_core()
        pipe.send(("result", function(TaskProxy(pipe), *arguments)))
    except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
        pipe.send(("error", explain(error)))


def _use_every_core() -> None:
    """The window holds its libraries to one thread each, and this process inherits that."""
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(cv2.getNumberOfCPUs())
    threadpool_limits(cv2.getNumberOfCPUs())


def _die_with_window() -> None:
    window = multiprocessing.parent_process()
    assert window is not None
    window.join()
    _kill_group(os.getpid())
    os._exit(1)
