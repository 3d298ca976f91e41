"""The terminal: results go to stdout, messages and progress bars to stderr."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from rgbd_app.progress import Progress

_READER_GONE = (errno.EPIPE, errno.EINVAL)  # Windows reports the second
_LINE_INTERVAL_S = 5


def show(result: str) -> bool:
    """Print a result. Returns False if the reader has closed the pipe."""
    return _print(result, sys.stdout)


def say(message: str) -> None:
    _print(message, sys.stderr)


def _print(text: str, stream: TextIO) -> bool:
    try:
        with tqdm.external_write_mode(stream, nolock=True):
            print(text, file=stream, flush=True)
    except OSError as error:
        if error.errno not in _READER_GONE:
            raise
        with Path(os.devnull).open("wb") as nowhere:  # or the flush at exit would fail too
            os.dup2(nowhere.fileno(), stream.fileno())
        return False
    return True


def bar(stage: str, total: int | None, unit: str = "") -> tqdm:
    """A bar that is drawn only on a terminal, and leaves nothing behind."""
    return tqdm(desc=stage, total=total, unit=unit, disable=None, leave=False)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A `Progress` that draws one bar for each stage in turn."""
    with ExitStack() as open_bar:
        bars: dict[str, tqdm] = {}

        def progress(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                open_bar.close()
                bars.clear()
                bars[stage] = open_bar.enter_context(bar(stage, total or None))
            bars[stage].update(done - bars[stage].n)

        yield progress


@contextmanager
def progress_anywhere() -> Iterator[Progress]:
    """A `Progress` that draws bars on a terminal, and prints a line every few seconds elsewhere."""
    last_stage, due = "", 0.0

    def lines(stage: str, done: int, total: int) -> None:
        nonlocal last_stage, due
        if stage != last_stage or time.monotonic() >= due:
            last_stage, due = stage, time.monotonic() + _LINE_INTERVAL_S
            say(f"{stage}: {done} of {total}" if total else stage)

    with progress_bars() as bars:
        yield bars if sys.stderr.isatty() else lines
