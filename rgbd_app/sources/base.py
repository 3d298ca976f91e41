"""The interface of every source of frames: a `Replay` or a live `Sensor`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from statistics import median
from typing import Self

from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.sample import Labels
from rgbd_app.imaging.frame import Frame, Use

_POLL_S = 0.2  # waiting in short steps lets Ctrl-C through while a sensor is silent


@dataclass(frozen=True)
class Reading:
    """A frame, or the reason why it could not be read.

    index: the frame's position in a replay. A sensor counts its captures, so a gap in the indices
        means that frames were dropped.
    received_at: when a sensor's capture arrived, by `time.monotonic`. A replay leaves it None.
    """

    index: int
    frame: Frame | None
    labels: Labels = field(default_factory=Labels)
    error: str | None = None
    received_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """The user's choices. A source takes those that apply to it, and None means its default."""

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
    """A `Replay` or a `Sensor`. Only one thread may read it at a time."""

    name: str
    is_video: bool = True  # false for unrelated stills, which are judged one by one
    is_synthetic: bool = False
    notes: tuple[str, ...] = ()  # what the user should be told on opening

    def close(self) -> None:  # noqa: B027
        """Release files and devices. It may be called twice, and returns within a second."""

    @abstractmethod
    def readings(self, use: Use = Use.RGBD) -> Iterator[Reading]:
        """Yield each frame of a replay in order, or a sensor's newest frames until it is closed."""

    def __iter__(self) -> Iterator[Reading]:
        return self.readings()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Replay(Source):
    """A fixed sequence of frames, which can be read in any order and is the same every time."""

    fps: float = 30.0  # the pace of playback

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        """Read frame `index`, decoding only the modalities that `use` needs.

        A damaged frame raises no exception. Its reading has an `error` instead.
        """

    def readings(self, use: Use = Use.RGBD) -> Iterator[Reading]:
        return (self.read(index, use) for index in range(len(self)))

    def labels(self, index: int) -> Labels:
        """Return the labels of frame `index`, without reading the frame."""
        return Labels()


def median_step(times: list[float], default: float) -> float:
    return median([later - earlier for earlier, later in pairwise(times)] or [default])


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
        """Return the newest unread frame, or None if none arrives within `timeout_s`.

        If `newest` is false, return the oldest unread frame, so that a recording loses none.
        """
