"""The terminal: results go to stdout, messages and progress bars to stderr."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

from rgbd_app.progress import Progress


def show(result: str) -> None:
    with tqdm.external_write_mode(sys.stdout, nolock=True):
        print(result, flush=True)


def say(message: str) -> None:
    with tqdm.external_write_mode(sys.stderr, nolock=True):
        print(message, file=sys.stderr, flush=True)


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
