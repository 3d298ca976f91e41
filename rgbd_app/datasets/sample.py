"""A data set: labelled samples whose images are read on demand."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rgbd_app.datasets.words import PictureKind
from rgbd_app.imaging.frame import Frame, Use

NEUTRAL = "neutral"
Cells = dict[str, str | float | None]  # a row of a manifest, by column


@dataclass(frozen=True, kw_only=True)
class Labels:
    """What is known about a frame without reading its images.

    file: the frame's first image, relative to the data set.
    recording: the name that the frames of one video share, in a data set of several. It is None for
        a still, and for a recording that is opened alone.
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
class PictureGroup:
    """Pictures that are named alike, such as `depth/*.png`."""

    pattern: str
    kind: PictureKind
    count: int


@dataclass(frozen=True, kw_only=True)
class FolderSummary:
    """How the rules read a folder that has no manifest, so that the user can correct it.

    people: where the people's names were taken from.
    levels: examples of the folders' names at each level that could name the people.
    intrinsics: the files that gave the intrinsics.
    depth_unit: the millimetres per stored unit.
    rows: the manifest that the rules made. It is empty if the folder holds manifests of its own.
    """

    groups: tuple[PictureGroup, ...] = ()
    people: str = ""
    levels: tuple[str, ...] = ()
    intrinsics: str = ""
    depth_unit: str = ""
    rows: Sequence[Cells] = field(default=(), repr=False)


@dataclass(frozen=True)
class Dataset:
    """A data set's samples, in the order in which they are replayed.

    layout: the name of the reader that recognised it.
    notes: sentences for the user about how it was read.
    has_depth: whether any sample has depth.
    refusal: the error that every sample gives until the user chooses one modality, if there is one.
    summary: how the rules read it, if it is a folder without a manifest.
    """

    name: str
    layout: str
    samples: Sequence[Sample]
    is_video: bool = False
    notes: tuple[str, ...] = ()
    has_depth: bool = False
    refusal: str | None = None
    summary: FolderSummary | None = None


def is_video(samples: Sequence[Sample]) -> bool:
    return are_video_frames([s.timestamp for s in samples], (s.labels.subject for s in samples))


def are_video_frames(times: Sequence[float | None], subjects: Iterable[str | None]) -> bool:
    """Whether every frame has a timestamp, the timestamps rise, and at most one subject appears."""
    known = [time for time in times if time is not None]
    return (
        0 < len(known) == len(times)
        and all(earlier < later for earlier, later in pairwise(known))
        and len(set(subjects) - {None}) <= 1
    )
