"""Frames without depth that must not pass for plain photographs, which skip the liveness check."""

from collections.abc import Container, Mapping, Sequence
from itertools import takewhile

from rgbd_app.datasets.folder.pairing import FramePictures
from rgbd_app.datasets.folder.pictures import File, grouped
from rgbd_app.datasets.words import PictureKind, parse_name

_MOSTLY = 0.75  # of a series of stills: where so many have depth, the others have dropped theirs


def with_dropped_depth(
    shots: Sequence[FramePictures], videos: Container[FramePictures]
) -> set[FramePictures]:
    dropped: set[FramePictures] = set()
    for series in grouped(shots, lambda shot: shot.first.series).values():
        bare = [shot for shot in series if PictureKind.DEPTH not in shot.pictures]
        most = len(series) - 1 if series[0] in videos else (1 - _MOSTLY) * len(series)
        dropped.update(bare if len(bare) <= most else ())
    return dropped


def with_unpaired_depth(
    subjects: Mapping[FramePictures, str | None],
    dropped: set[FramePictures],
    unread: Sequence[File],
) -> dict[FramePictures, str]:
    """For each picture that lone depth may belong with, and for that depth, the depth's path.

    Depth inside a person's folder may be only theirs. Any other may be anybody's.
    """
    people = set(subjects.values())

    def owner(depth: File) -> str | None:
        above = takewhile(lambda name: not parse_name(name).kind, depth.path.split("/")[:-1])
        return next((name for name in above if name in people and not depth.is_guess), None)

    lone = [shot for shot in subjects if shot.first.kind is PictureKind.DEPTH]
    strays = {owner(file): file.path for file in [*(shot.first for shot in lone), *unread][::-1]}
    held = {
        shot: stray
        for shot, subject in subjects.items()
        if PictureKind.DEPTH not in shot.pictures and shot not in dropped
        if (stray := strays.get(subject) or strays.get(None))
    }
    concerned = {None, *(subjects[shot] for shot in held)} if held else set()
    return held | {shot: shot.first.path for shot in lone if owner(shot.first) in concerned}
