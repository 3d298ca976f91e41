"""A frame's intrinsics, depth unit and raw sizes, from the nearest text files that fit it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.folder.pairing import FramePictures
from rgbd_app.datasets.folder.pictures import ParsedPath, grouped, header_of
from rgbd_app.datasets.folder.sidecars import CameraInfo, Sidecar
from rgbd_app.datasets.manifest_row import PIXEL_BYTES
from rgbd_app.datasets.sample import Cells
from rgbd_app.datasets.words import PictureKind
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.files.depth import read_depth
from rgbd_app.imaging.files.raw import raw_size
from rgbd_app.imaging.regridding import Size, have_one_shape, off_centre, resized_camera

_ABOUT = re.compile(r"(?i)intrinsics?|calib(ration)?s?|meta(data)?|cam(era)?s?|info|params?|config")
_TUM_NAME = re.compile(r"\d{10}\.\d{6}")
_TUM_SCALE = 0.2  # 5,000 units to the metre
_NEAREST_MM = 350  # no sensor of TUM's kind reads nearer
_CENTRED = 0.15  # how far a principal point may lie from the middle, as a share of the side
_SAME_VIEW = 0.02  # how far two equal views may differ at the edge, as a share of the side


class FrameCalibration(NamedTuple):
    """Some cells of a frame's row, the files that gave intrinsics, and notes for the user."""

    cells: Cells
    sources: tuple[ParsedPath, ...] = ()
    notes: tuple[str, ...] = ()


def sidecars_by_frame(
    frames: Sequence[FramePictures], sidecars: Iterable[Sidecar]
) -> dict[FramePictures, tuple[Sidecar, ...]]:
    """For each frame, the sidecars that are named like it, then its folder's, then those above."""

    def plain(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word for word in words if not _ABOUT.fullmatch(word))

    by_key = grouped(sidecars, lambda each: (plain(each.file.folders), plain(each.file.words)))
    owned = {
        picture.key for frame in frames for picture in frame.pictures.values() if picture.words
    }
    shared = grouped((key for key in by_key if key not in owned), lambda key: key[0])

    def nearest_first(frame: FramePictures) -> tuple[Sidecar, ...]:
        keys, folders = [picture.key for picture in frame.pictures.values()], frame.first.folders
        keys += [key for up in range(len(folders), -1, -1) for key in shared.get(folders[:up], ())]
        return tuple(sidecar for key in dict.fromkeys(keys) for sidecar in by_key.get(key, ()))

    return {frame: nearest_first(frame) for frame in frames}


def calibrate(
    root: Path, frame: FramePictures, sidecars: Sequence[Sidecar], given: Corrections
) -> FrameCalibration:
    """Find a frame's intrinsics, depth scale and raw sizes. What is `given` comes first."""
    is_bare = len(frame.pictures) == 1 and not (sidecars or frame.first.is_raw)
    sizes = {} if is_bare else _sizes(root, frame, sidecars)
    cells, sources, notes = _intrinsics(frame, () if given.camera else sidecars, sizes)
    cells |= asdict(given.camera) if given.camera else {}
    if depth := frame.pictures.get(PictureKind.DEPTH):
        if given.depth_scale:
            cells["depth_scale"] = given.depth_scale
        else:
            cells["depth_scale"], doubts = _depth_scale(root, depth, sidecars)
            notes += doubts
    for kind, (width, height) in sizes.items():
        if frame.pictures[kind].is_raw:
            is_bgr = kind is PictureKind.COLOR and any(each.is_bgr for each in sidecars)
            cells[f"{kind}_format"] = f"{width}x{height}" + " BGR" * is_bgr
    if len({size for kind, size in sizes.items() if kind is not PictureKind.DEPTH}) > 1:
        cells["infrared_apart"] = "yes"
        notes += ("The infrared is not on the colour's pixels; read it with --use ir or ird.",)
    return FrameCalibration(cells, sources, notes)


def _sizes(
    root: Path, frame: FramePictures, sidecars: Sequence[Sidecar]
) -> dict[PictureKind, Size]:
    """The size of each of the frame's pictures.

    A raw file states no size, so it takes one that fits its length: that of a sidecar, of the PNG
    of the same name, of another picture of the frame, or of a sensor's mode.
    """
    paths = {kind: root / picture.path for kind, picture in frame.pictures.items()}
    raws = [kind for kind, picture in frame.pictures.items() if picture.is_raw]
    headers = {k: header_of(p.with_suffix(".png") if k in raws else p) for k, p in paths.items()}
    sizes = {kind: header and header.size for kind, header in headers.items()}
    for kind in raws:
        likely = [*(each.size for each in _cameras(sidecars, kind, None)), sizes[kind]]
        sizes[kind] = raw_size(paths[kind], PIXEL_BYTES[kind], [*likely, *sizes.values()])
    return {kind: size for kind, size in sizes.items() if size}


def _intrinsics(
    frame: FramePictures, sidecars: Sequence[Sidecar], sizes: Mapping[PictureKind, Size]
) -> FrameCalibration:
    """The intrinsics of the frame's first picture, and the depth's own if it has another view."""
    first = frame.first
    if not (size := sizes.get(next(iter(frame.pictures)))):
        return FrameCalibration({})
    is_on_color = first.kind is PictureKind.DEPTH and first.is_aligned
    best = PictureKind.COLOR if is_on_color else first.kind
    kinds = (best, None, PictureKind.COLOR, PictureKind.DEPTH)
    camera, sources = _fitting(_cameras(sidecars, *kinds), size, sizes.values())
    cells: Cells = asdict(camera) if camera else {}
    if first.kind is not PictureKind.COLOR or not (depth_size := sizes.get(PictureKind.DEPTH)):
        return FrameCalibration(cells, sources)
    own, own_sources = _fitting(_cameras(sidecars, PictureKind.DEPTH), depth_size, ())
    # As in a_Depth_metadata.csv, which the RealSense Viewer saves beside depth that is not aligned.
    has_metadata = any(each.words[:-1] == first.words != () for each in own_sources)
    may_differ = depth_size != size or has_metadata
    note = ""
    if own and camera and may_differ and not _have_one_view(camera, size, own, depth_size):
        cells |= {f"depth_{name}": number for name, number in asdict(own).items()}
        note = (
            "The depth has another view than the colour, and is fitted to it by their "
            "intrinsics alone; saving it aligned to the colour is more exact."
        )
    elif depth_size != size and have_one_shape(size, depth_size):
        note = "The depth is scaled to the colour's size, as if they had the same view."
    return FrameCalibration(cells, sources + own_sources, (note,) if note else ())


def _depth_scale(
    root: Path, depth: ParsedPath, sidecars: Sequence[Sidecar]
) -> tuple[float | None, tuple[str, ...]]:
    """The millimetres per stored unit, and a note if that is a guess.

    A sidecar's value comes first. Without one, a folder in TUM's layout has TUM's unit. Depth that
    is stored as floating-point metres needs no scale.
    """
    if stated := next((each.depth_scale for each in sidecars if each.depth_scale), None):
        return None if _holds_metres(root, depth) else stated, ()
    is_listed = depth.listed_time is not None
    if depth.suffix != ".png" or not (is_listed or _TUM_NAME.fullmatch(depth.stem)):
        return None, ()
    values = _readings(root, depth, _TUM_SCALE)  # millimetres would seem too near in TUM's unit
    is_tum = not values.size or np.percentile(values, 2) >= _NEAREST_MM
    scale, other = (_TUM_SCALE, 1) if is_tum else (1, _TUM_SCALE)
    return scale, (f"Depth is read in units of {scale} mm; if not, give --depth-scale {other}.",)


def _cameras(sidecars: Sequence[Sidecar], *kinds: PictureKind | None) -> list[CameraInfo]:
    return [own for kind in kinds for each in sidecars for own in each.cameras if own.kind is kind]


def _fitting(
    cameras: list[CameraInfo], size: Size, others: Iterable[Size]
) -> tuple[Pinhole | None, tuple[ParsedPath, ...]]:
    """The first camera that fits pictures of `size`, scaled to them, and its file."""
    for file, _, camera, stated in cameras:
        if camera:
            centred = [s for s in (size, *others) if off_centre(camera, s) <= _CENTRED]
            made_for = stated or min(centred, key=partial(off_centre, camera), default=None)
            if made_for and have_one_shape(made_for, size):
                return resized_camera(camera, made_for, size), (file,)
    return None, ()


def _have_one_view(one: Pinhole, size: Size, other: Pinhole, other_size: Size) -> bool:
    if not have_one_shape(size, other_size):
        return False
    other = resized_camera(other, other_size, size)
    zoom = max(abs(one.fx / other.fx - 1), abs(one.fy / other.fy - 1)) / 2
    shift = max(abs(one.cx - other.cx) / size[0], abs(one.cy - other.cy) / size[1])
    return zoom + shift <= _SAME_VIEW


def _readings(root: Path, depth: ParsedPath, scale: float) -> np.ndarray:
    with suppress(InputError):
        values = read_depth(root / depth.path, scale)
        return values[values > 0]
    return np.empty(0)


def _holds_metres(root: Path, depth: ParsedPath) -> bool:
    """Whether the file holds metres, which shows in `read_depth` treating a scale differently."""
    if depth.suffix in (".exr", ".pfm"):
        return True
    return not np.allclose(_readings(root, depth, 2)[:100], 2 * _readings(root, depth, 1)[:100])
