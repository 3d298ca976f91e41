"""Finding the frames that ought to have depth and have none.

They must not be taken for plain photographs, because those skip the liveness check.
"""

from collections.abc import Container, Mapping, Sequence
from itertools import takewhile

from rgbd_app.datasets.folder.pairing import FramePictures
from rgbd_app.datasets.folder.pictures import ParsedPath, grouped
from rgbd_app.datasets.words import PictureKind, parse_name

_MOSTLY = 0.75  # if this share of a series of stills has depth, the others have dropped theirs


def with_dropped_depth(
    frames: Sequence[FramePictures], videos: Container[FramePictures]
) -> set[FramePictures]:
    """The frames without depth in a video that has some, or among stills that mostly have it."""
    dropped: set[FramePictures] = set()
    for series in grouped(frames, lambda frame: frame.first.series).values():
        bare = [frame for frame in series if PictureKind.DEPTH not in frame.pictures]
        most = len(series) - 1 if series[0] in videos else (1 - _MOSTLY) * len(series)
        dropped.update(bare if len(bare) <= most else ())
    return dropped


def with_unpaired_depth(
    subjects: Mapping[FramePictures, str | None],
    dropped: set[FramePictures],
    unread: Sequence[ParsedPath],
) -> dict[FramePictures, str]:
    """The frames that are affected by depth that could not be paired, each with that depth's path.

    These are the pictures that the depth may belong with, and the depth's own frame. Depth inside a
    person's folder affects only that person, and any other affects everybody.
    """
    people = set(subjects.values())

    def owner(depth: ParsedPath) -> str | None:
        above = takewhile(lambda name: not parse_name(name).kind, depth.path.split("/")[:-1])
        return next((name for name in above if name in people and not depth.is_guess), None)

    lone = [frame for frame in subjects if frame.first.kind is PictureKind.DEPTH]
    strays: dict[str | None, str] = {}
    for file in [*(frame.first for frame in lone), *unread]:
        strays.setdefault(owner(file), file.path)
    held = {
        frame: stray
        for frame, subject in subjects.items()
        if PictureKind.DEPTH not in frame.pictures and frame not in dropped
        if (stray := strays.get(subject) or strays.get(None))
    }
    concerned = {None, *(subjects[frame] for frame in held)} if held else set()
    return held | {frame: frame.first.path for frame in lone if owner(frame.first) in concerned}
