"""What the rest of the program knows of a source of frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from rgbd_app.datasets.sample import Labels
from rgbd_app.datasets.understanding import Corrections
from rgbd_app.imaging.frame import Frame, Use

_POLL_S = 0.2  # how soon a silent sensor lets Ctrl-C through


@dataclass(frozen=True)
class Reading:
    """A frame, or the reason why it could not be read.

    `index` is the position in a replay. For a sensor it counts captures, so a gap is a dropped
    frame. `received_at` is on the clock of `time.monotonic`, and only sensors set it.
    """

    index: int
    frame: Frame | None
    labels: Labels = field(default_factory=Labels)
    error: str | None = None
    received_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """The user's choices. Each source takes those that apply to it; None is its default."""

    session: str | None = None
    condition: str | None = None
    depth_mode: str | None = None
    resolution: str | None = None
    fps: int | None = None
    exposure_us: int | None = None
    mains_hz: int | None = None
    rotate: int | None = None  # degrees clockwise
    corrections: Corrections | None = None


class Source(ABC):
    """A `Replay` or a `Sensor`. One thread at a time reads it."""

    name: str
    is_video: bool = True  # false for unrelated stills, which are judged one by one
    is_synthetic: bool = False
    notes: tuple[str, ...] = ()  # what the user should be told on opening

    def close(self) -> None:  # noqa: B027
        """Release files and devices. It may be called twice, and returns within a second."""

    @abstractmethod
    def readings(self, use: Use = Use.RGBD) -> Iterator[Reading]:
        """Each frame of a replay in order, or a sensor's newest ones until it is closed."""

    def __iter__(self) -> Iterator[Reading]:
        return self.readings()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Replay(Source):
    """A fixed run of frames, readable in any order and the same every time."""

    fps: float = 30.0  # the pace of playback

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        """Frame `index`, without decoding what `use` leaves out. A bad frame is no exception."""

    def readings(self, use: Use = Use.RGBD) -> Iterator[Reading]:
        return (self.read(index, use) for index in range(len(self)))

    def labels(self, index: int) -> Labels:
        """The labels of frame `index`, without reading it."""
        return Labels()


class SensorState(StrEnum):
    CONNECTING = "connecting"
    STREAMING = "streaming"
    RECONNECTING = "reconnecting"


class Sensor(Source):
    """A live stream that reconnects by itself. `problem` says why it is not streaming."""

    state: SensorState = SensorState.CONNECTING
    problem: str | None = None
    is_closed: bool = False

    def readings(self, use: Use = Use.RGBD) -> Iterator[Reading]:
        self.wait_until_streaming()
        while not self.is_closed:
            if reading := self.next(_POLL_S, use):
                yield reading

    @abstractmethod
    def wait_until_streaming(self) -> None:
        """Return once frames flow, or raise `SourceError` with the cause of a failed start."""

    @abstractmethod
    def next(self, timeout_s: float, use: Use = Use.RGBD, *, newest: bool = True) -> Reading | None:
        """The newest frame not yet given, or None after `timeout_s`.

        With `newest` false it is the oldest one still waiting, which is what recording needs.
        """
