"""What every reader gives: labelled samples whose images are read on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rgbd_app.datasets.understanding import Understanding
from rgbd_app.imaging.frame import Frame, Use

NEUTRAL = "neutral"


@dataclass(frozen=True, kw_only=True)
class Labels:
    """What is known of a frame without reading it. `file` is relative to its data set.

    `recording` is the same for the frames of one video in a folder of recordings: its folder,
    relative to the data set. It is None for a still, and for a recording that is opened alone.
    """

    file: str | None = None
    subject: str | None = None
    condition: str | None = None
    session: str | None = None
    recording: str | None = None

    @property
    def is_neutral(self) -> bool:
        return (self.condition or "").casefold() == NEUTRAL


@dataclass(frozen=True)
class Sample:
    """One frame of a data set.

    `load(use)` opens only the files that `use` needs, and raises `InputError` for a bad one.
    `Use.RGBD` gives all that the sample has.
    """

    labels: Labels
    load: Callable[[Use], Frame] = field(repr=False)
    timestamp: float | None = None


@dataclass(frozen=True)
class Dataset:
    """Samples in replay order. `layout` names the reader; `notes` are for the user to see.

    has_depth: whether any sample has it.
    refusal: why no sample can be read with all that it has, until one modality is chosen.
    understanding: for a folder that was read by its names, what the user may correct.
    """

    name: str
    layout: str
    samples: Sequence[Sample]
    is_video: bool = False
    notes: tuple[str, ...] = ()
    has_depth: bool = False
    refusal: str | None = None
    understanding: Understanding | None = None
