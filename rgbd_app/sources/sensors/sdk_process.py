"""The child process in which an SDK runs, so that a hang or a crash cannot harm the program.

The process reads one request from standard input, which names a kind of sensor, a generator
function of its module, and the arguments. It sends everything that the generator yields, followed
by None, or by a `Failure` if the generator raises. It stops when its input closes, so it never
outlives the program.
"""

import importlib
import json
import os
import threading
import time
from contextlib import closing, suppress
from typing import IO, Any

from rgbd_app.errors import RgbdError
from rgbd_app.sources.sensors import wire
from rgbd_app.sources.sensors.back_ends import BACK_ENDS

GRACE_S = 0.6  # how long the SDK may take to stop its cameras before the process is ended


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, a library that looks at standard input as it loads hangs while a thread reads it.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # SDKs log to standard output, which must not mix with the messages
    request = json.loads(requests.readline())
    stopping = threading.Event()
    threading.Thread(target=_stop_when_input_closes, args=(requests, stopping), daemon=True).start()
    with suppress(OSError):  # the program has closed its end of the pipe
        wire.send(_serve(request, answers, stopping), answers)
    os._exit(0)  # an SDK's own clean-up at exit may hang


def _stop_when_input_closes(requests: IO[bytes], stopping: threading.Event) -> None:
    requests.read()
    stopping.set()
    time.sleep(GRACE_S)
    os._exit(0)


def _serve(
    request: dict[str, Any], answers: IO[bytes], stopping: threading.Event
) -> wire.Failure | None:
    back_end = BACK_ENDS[request["kind"]]
    module = None
    try:
        importlib.import_module(back_end.package)
        module = importlib.import_module(f"rgbd_app.sources.sensors.{back_end.binding.module}")
        with closing(getattr(module, request["task"])(**request["arguments"])) as messages:
            for message in messages:
                if stopping.is_set():
                    break
                wire.send(message, answers)
    except wire.SdkMissing as error:
        return wire.Failure(str(error), "SDK library")
    except RgbdError as error:
        return wire.Failure(str(error))
    except Exception as error:  # noqa: BLE001  (SDKs raise anything, even on import)
        if isinstance(error, ModuleNotFoundError) and error.name == back_end.package:
            needs = f"The {back_end.label} needs the package {error.name}, which is not installed."
            return wire.Failure(needs, "package")
        if module is None:
            cause = f"{back_end.package} cannot load its SDK ({_root_cause(error)})."
            return wire.Failure(cause, "SDK library")
        cause = f"The {back_end.label}'s SDK failed ({_root_cause(error)})."
        return wire.Failure(back_end.with_advice(request["task"], cause))
    return None


def _root_cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


if __name__ == "__main__":
    main()
