"""The program's side of an SDK's process: starting it, reading its messages and ending it.

The process is started with `subprocess` rather than `multiprocessing`, which would run a user's
script again in the child unless the script had a `__main__` guard.
"""

import json
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, Self

from rgbd_app.errors import SourceError
from rgbd_app.sources.sensors import wire
from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from rgbd_app.sources.sensors.sdk_process import GRACE_S

# -P keeps the working folder off the import path. installers/bundle_entry.py recognises these
# arguments, because a frozen bundle has no `python` to give them to.
_CHILD_ARGUMENTS = ["-P", "-m", "rgbd_app.sources.sensors.sdk_process"]

# A large pipe lets an image arrive in few reads. After each read, the thread waits for the GIL.
_PIPE_BYTES = 1 << 20
_READ_AHEAD = 4  # messages


class SdkError(SourceError):
    """An SDK's process reported a failure, crashed or stopped answering.

    item: the part that `doctor` blames: "package", "SDK library" or "device".
    """

    def __init__(self, cause: str, item: str = "device") -> None:
        super().__init__(cause)
        self.item = item


class SdkClient:
    """Runs the generator `task(**arguments)` of the back end `kind` in a process of its own."""

    def __init__(self, kind: str, task: str, **arguments: Any) -> None:
        back_end = BACK_ENDS[kind]
        label = back_end.label
        self._timeout_message = back_end.with_advice(task, f"The {label} has stopped answering.")
        self._crash_message = back_end.with_advice(task, f"The {label}'s SDK crashed.")
        try:
            self._process = subprocess.Popen(
                [sys.executable, *_CHILD_ARGUMENTS],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pipesize=_PIPE_BYTES,
                start_new_session=True,  # Ctrl-C is for the program, which then stops the child
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise SdkError(f"No process could be started for the SDK ({error.strerror}).") from None
        assert self._process.stdin is not None
        self._requests = self._process.stdin
        self._messages: queue.Queue[Any] = queue.Queue(_READ_AHEAD)
        self._closed = False
        self._listener = threading.Thread(
            target=self._listen, args=(self._process.stdout,), name=f"{kind} pipe", daemon=True
        )
        self._listener.start()
        request = {"kind": kind, "task": task, "arguments": arguments}
        with suppress(OSError):  # a child that has already died is reported by `receive`
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()

    def receive(self, timeout_s: float) -> Any:
        """Return the task's next message, or None once the task has ended. Raises `SdkError`."""
        try:
            message = self._messages.get(timeout=timeout_s)
        except queue.Empty:
            raise SdkError(self._timeout_message) from None
        if isinstance(message, wire.Failure):
            raise SdkError(message.cause, message.item)
        return message

    def end_process(self) -> None:
        """End the process. Any thread may call this, and a waiting `receive` returns or raises."""
        with suppress(OSError):
            self._requests.close()
        try:
            self._process.wait(GRACE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            with suppress(subprocess.TimeoutExpired):  # it may be stuck in the USB driver
                self._process.wait(0.2)

    def close(self) -> None:
        """End the process and the listening thread. Only the thread that receives may call this."""
        self._closed = True
        with suppress(queue.Empty):
            while True:
                self._messages.get_nowait()
        self.end_process()
        self._listener.join(0.1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _listen(self, answers: IO[bytes]) -> None:
        with answers, suppress(EOFError):
            while True:
                message = wire.receive(answers)
                if not self._closed:
                    self._messages.put(message)
        if not self._closed:
            self._messages.put(wire.Failure(self._crash_message, "SDK library"))
