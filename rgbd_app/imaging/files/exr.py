"""The depth channel of an OpenEXR file, read with the format's own library."""

from pathlib import Path

import numpy as np
import OpenEXR

from rgbd_app.errors import InputError

_FARTHEST = np.finfo(np.float16).max  # renderers give the empty background this distance or more


def exr_size(path: Path) -> tuple[int, int]:
    """Return the width and height, which all parts of the file must share, from the headers."""
    with path.open("rb") as stream:
        headers = [part.header for part in OpenEXR.File(stream, header_only=True).parts]
    windows = [header[name] for header in headers for name in ("dataWindow", "displayWindow")]
    if not all(np.array_equal(window, windows[0]) for window in windows):
        raise InputError(f"{path} is cropped to a region; save the whole picture.")
    (left, top), (right, bottom) = np.array(windows[0]).tolist()
    return right - left + 1, bottom - top + 1


def exr_depth(path: Path) -> np.ndarray:
    """Return the channel that is named as depth, or else the only one that is not empty.

    Record3D calls its one channel R, and other programs repeat the distance in R, G and B.
    """
    with path.open("rb") as stream:
        parts = OpenEXR.File(stream, separate_channels=True).parts
    if not parts:
        raise ValueError("The pixels cannot be decoded.")
    channels = {
        f"{part.name()}.{name}".lstrip("."): channel.pixels
        for part in parts
        for name, channel in part.channels.items()
        if name.rpartition(".")[2] != "A"
    }
    names = _depth_names(list(channels))
    filled = [channels[name] for name in names if channels[name].any()]
    if not names or not all(np.array_equal(each, filled[0], equal_nan=True) for each in filled):
        raise InputError(
            f"{path} has no single depth channel among {', '.join(channels) or 'A'}; "
            "save the distances by themselves, or in a channel named Z."
        )
    depth = filled[0] if filled else channels[names[0]]
    return np.where(depth < _FARTHEST, depth, 0) if depth.dtype.kind == "f" else depth


def _depth_names(names: list[str]) -> list[str]:
    """The names that most plainly mean depth. A Z beside an X is an axis of a vector instead."""
    lower = {name: name.lower() for name in names}
    scalars = [name for name in names if f"{lower[name][:-1]}x" not in lower.values()]
    return (
        [name for name in names if "depth" in lower[name].split(".")]
        or [name for name in names if "depth" in lower[name]]
        or [name for name in scalars if lower[name].rpartition(".")[2] == "z"]
        or names
    )
