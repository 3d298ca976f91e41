"""Running a task in a child process, so that Cancel can end it at once, whatever it computes.

A process pool would not do: it cannot kill one job, or the processes that the job has started.

`multiprocessing` pickles the function and its arguments for the child. Progress, reported values,
and the result or the failure's text come back through a private pipe. None of this is ever read
from a file or from another program.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from rgbd_app.errors import RgbdError
from rgbd_app.gui.work.log import describe, logger
from rgbd_app.gui.work.tasks import Task
from rgbd_app.windows_job import end_children_with_this_process


class TaskProxy:
    """Stands in for the `Task` in the child process, and sends its calls to the window."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def progress(self, stage: str, done: int, total: int) -> None:
        self._pipe.send(("progress", (stage, done, total)))

    def report(self, value: object) -> None:
        self._pipe.send(("report", value))


def in_process(function: Callable[..., Any], *arguments: object) -> Callable[[Task], Any]:
    """Return work for `Tasks.start` that calls `function(task_proxy, *arguments)` in a child.

    The child imports `function` by name, so it must be defined at the top level of a module.
    """

    def work(task: Task) -> Any:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=_run_in_child, args=(theirs, function, arguments))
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
    """Pass the child's messages on to `task`, and return the child's result."""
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
        elif kind == "error":
            message, trace = value
            if trace:  # it is logged here, because only one process can rotate the log file
                logger.error("%s", trace)
            raise RgbdError(message)
        else:
            return value


def _kill_group(leader: int) -> None:
    """Kill the processes that the work itself started. On Windows, a job object does this."""
    if sys.platform != "win32" and leader:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _run_in_child(pipe: Connection, function: Callable[..., Any], arguments: tuple) -> None:
    end_children_with_this_process()
    if sys.platform != "win32":
        os.setsid()
    threading.Thread(target=_die_with_window, daemon=True).start()
    try:
        _use_every_core()
        pipe.send(("result", function(TaskProxy(pipe), *arguments)))
    except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
        pipe.send(("error", describe(error)))


def _use_every_core() -> None:
    """Lift the limit of one thread for each library, which the child inherits from the window."""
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
