"""How fast frames are shown and recognised, for the status bar."""

from collections import deque
from statistics import median

_AVERAGE_S = 2.0
_KEPT = 256  # more than are shown in that time


class Throughput:
    """Rates over the last few seconds. All times are in seconds, by one clock."""

    def __init__(self) -> None:
        self._shown: deque[tuple[float, float]] = deque(maxlen=_KEPT)  # each time and latency
        self._recognised: deque[float] = deque(maxlen=_KEPT)

    def add_frame(self, *, read_at: float, shown_at: float) -> None:
        self._shown.append((shown_at, shown_at - read_at))

    def add_recognition(self, now: float) -> None:
        self._recognised.append(now)

    def describe(self, now: float, n_skipped: int) -> str:
        """Return the rates in a line, which is empty if too few frames were shown lately."""
        recent = [each for each in self._shown if each[0] > now - _AVERAGE_S]
        if len(recent) < 3:
            return ""
        times, latencies = zip(*recent, strict=True)
        span = max(times[-1] - times[0], 1e-3)
        parts = [
            f"{(len(times) - 1) / span:.0f} frames/s",
            f"{sum(at > times[0] for at in self._recognised) / span:.0f} recognitions/s",
            f"{1000 * median(latencies):.0f} ms latency",
            f"{n_skipped:,} skipped",
        ]
        return "  ·  ".join(parts)
