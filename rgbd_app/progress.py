"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable

# Called with (stage, done, total). It may raise `Cancelled` to stop the work.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """The default `Progress`, for callers that do not watch."""
