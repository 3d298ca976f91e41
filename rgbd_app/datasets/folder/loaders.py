"""From the pictures of a frame and the sidecars that cover them to its loader."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.folder.pairing import Pairing, Shot
from rgbd_app.datasets.folder.pictures import Picture, Places, grouped, split
from rgbd_app.datasets.folder.sidecars import SIDECAR_SUFFIXES, Sidecar, Stream, read_sidecar
from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.understanding import Corrections
from rgbd_app.datasets.words import Kind, parse_name
from rgbd_app.errors import InputError
from rgbd_app.imaging import raw_files
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.files import read_depth
from rgbd_app.imaging.regridding import Size, have_one_shape, off_centre, resized_camera

_ABOUT = re.compile(r"(?i)intrinsics?|calib(ration)?s?|meta(data)?|cam(era)?s?|info|params?|config")
_TUM_NAME = re.compile(r"\d{10}\.\d{6}")
_TUM_SCALE = 0.2  # 5,000 units to the metre
_NEAREST_MM = 350  # no sensor of TUM's kind reads nearer
_CENTRED = 0.15  # of the side
_SAME_VIEW = 0.02  # of the side, at the picture's edge
_PIXEL_BYTES = {
    Kind.COLOR: raw_files.COLOR_BYTES,
    Kind.DEPTH: raw_files.DEPTH_BYTES,
    Kind.INFRARED: raw_files.INFRARED_BYTES,
}


class _Found(NamedTuple):
    file: str
    sidecar: Sidecar
    is_own: bool  # of one frame


class Sidecars:
    """Those of a folder's files that say something. `times` are by file, from lists of them."""

    def __init__(self, root: Path, files: Iterable[str], places: Places) -> None:
        self.times: dict[str, float] = {}
        self.lists: set[str] = set()
        self.files: set[str] = set()
        self.with_camera: set[str] = set()
        self._by_key: dict[tuple[tuple[str, ...], tuple[str, ...]], list[tuple[str, Sidecar]]] = {}
        texts = [file for file in files if file.lower().endswith(SIDECAR_SUFFIXES)]
        for series in grouped(texts, _series).values():
            for file in series:
                if not self._add(root, file, places):
                    break  # poses, say, of which there are thousands
        self._by_place = grouped(self._by_key, lambda key: key[0])

    def _add(self, root: Path, file: str, places: Places) -> bool:
        folder, stem, _ = split(file)
        place, name = places[folder], parse_name(stem)
        sidecar, times = read_sidecar(root / file, name.kind or place.kind)
        if times:
            self.lists.add(file)
            self.times |= {posixpath.join(folder, each): time for each, time in times.items()}
        elif sidecar:
            self.files.add(file)
            self.with_camera.update(file for _, stream in sidecar.streams if stream.camera)
            key = _without_about(place.names), _without_about(name.words)
            self._by_key.setdefault(key, []).append((file, sidecar))
        return bool(times or sidecar)

    def keep_for(self, shots: Iterable[Shot]) -> None:
        """Settle which are one frame's own, so that those cover no other."""
        own = {picture.key for shot in shots for picture in shot.pictures.values()}
        shared = (key for key in self._by_key if key not in own or not key[1])
        self._by_place = grouped(shared, lambda key: key[0])

    def covering(self, shot: Shot) -> Iterator[_Found]:
        """The nearest first."""
        for key in dict.fromkeys(picture.key for picture in shot.pictures.values()):
            yield from (_Found(*each, bool(key[1])) for each in self._by_key.get(key, ()))
        names = shot.first.place.names
        for level in range(len(names), -1, -1):
            for key in self._by_place.get(names[:level], ()):
                yield from (_Found(*each, False) for each in self._by_key[key])


class Loaders:
    """Makes each shot's loader, and keeps what there is to tell of them all.

    used: the sidecars that gave something. intrinsics, units: where those came from.
    """

    def __init__(self, sidecars: Sidecars, pairing: Pairing, corrections: Corrections) -> None:
        self._sidecars, self._copies, self._corrections = sidecars, pairing.copies, corrections
        sidecars.keep_for(pairing.shots)
        self.used: set[str] = set()
        self.intrinsics: list[str] = []
        self.units: list[str] = []
        self.notes: dict[str, str] = {}
        self._seen: set[tuple[str, ...]] = set()
        self._templates: dict[object, FrameFiles] = {}

    def __call__(self, shot: Shot) -> FrameFiles:
        """Shots of the same series and sidecars are taken to have the same sizes."""
        found = list(self._sidecars.covering(shot))
        key = (*(picture.series for picture in shot.pictures.values()), *found)
        if key not in self._templates:
            self._templates[key] = self._template(shot, found)
        paths = {kind: picture.path for kind, picture in shot.pictures.items()}
        color, depth, infrared = map(paths.get, (Kind.COLOR, Kind.DEPTH, Kind.INFRARED))
        return replace(self._templates[key], color=color, depth=depth, infrared=infrared)

    def fps(self, shot: Shot) -> float | None:
        for each in self._sidecars.covering(shot):
            if each.sidecar.fps:
                self.used.add(each.file)
                return each.sidecar.fps
        return None

    def _template(self, shot: Shot, found: list[_Found]) -> FrameFiles:
        pictures, files = shot.pictures, FrameFiles()
        groups = tuple(picture.group for picture in pictures.values())
        is_new = len(pictures) > 1 and groups not in self._seen
        self._seen.add(groups)
        needs_sizes = found or is_new or self._corrections.camera or Kind.INFRARED in pictures
        sizes: dict[Kind, Size | None] = {}
        if needs_sizes or any(picture.is_raw for picture in pictures.values()):
            for kind, picture in pictures.items():
                sizes[kind] = self._size(picture, found, pictures.values())
            files = self._with_cameras(shot, found, sizes)
        if (color := pictures.get(Kind.COLOR)) and color.is_raw:
            is_bgr = any(each.sidecar.is_bgr for each in found if each.is_own)
            reader = partial(raw_files.read_raw_color, size=sizes[Kind.COLOR], is_bgr=is_bgr)
            files = replace(files, color_reader=reader)
        if infrared := pictures.get(Kind.INFRARED):
            if infrared.is_raw:
                reader = partial(raw_files.read_raw_infrared, size=sizes[Kind.INFRARED])
                files = replace(files, infrared_reader=reader)
            if color and sizes[Kind.INFRARED] != sizes[Kind.COLOR]:
                files = replace(files, infrared_is_apart=True)
                self.notes["infrared"] = (
                    "The infrared is not on the colour's pixels, so it is read only when you "
                    "choose it (--use ir or ird)."
                )
        if depth := pictures.get(Kind.DEPTH):
            reader = partial(read_depth, scale=self._depth_scale(shot, found))
            if depth.is_raw:
                size = sizes[Kind.DEPTH]
                reader = partial(raw_files.read_raw_depth, size=size, **reader.keywords)
            files = replace(files, depth_reader=reader)
        return files

    def _size(
        self, picture: Picture, found: list[_Found], partners: Iterable[Picture]
    ) -> Size | None:
        if not picture.is_raw:
            return picture.header and picture.header.size
        stated = {s.size: each.file for each, s in reversed(_streams(found, picture.kind, None))}
        others = (self._copies.get(picture), *partners)
        likely = [*reversed(stated), *(each.header.size for each in others if each and each.header)]
        size = raw_files.raw_size(picture.path, _PIXEL_BYTES[picture.kind], likely)
        if size and size in stated:
            self.used.add(stated[size])
        return size

    def _with_cameras(
        self, shot: Shot, found: list[_Found], sizes: dict[Kind, Size | None]
    ) -> FrameFiles:
        size, depth_size = sizes[shot.first.kind], sizes.get(Kind.DEPTH)
        if not size:
            return FrameFiles()
        if self._corrections.camera:
            self.intrinsics.append("your correction")
            return FrameFiles(camera=self._corrections.camera)
        others = [each for each in sizes.values() if each]
        is_apart = shot.first.kind is Kind.COLOR and depth_size not in (None, size)
        kinds = [shot.first.kind, None, Kind.COLOR, Kind.DEPTH]
        if shot.first.kind is Kind.DEPTH and shot.first.is_aligned:
            kinds.insert(0, Kind.COLOR)
        camera, _ = self._camera(_streams(found, *kinds), size, others)
        own, is_own = None, False
        if depth_size and shot.first.kind is Kind.COLOR:
            own, is_own = self._camera(_streams(found, Kind.DEPTH), depth_size, [])
        if camera and own and depth_size and (is_apart or is_own):
            scaled = resized_camera(own, depth_size, size)
            if not (have_one_shape(size, depth_size) and _see_alike(camera, scaled, size)):
                self.notes["depth"] = (
                    "The depth has another view than the colour, and is fitted to it by their "
                    "intrinsics alone; saving it aligned to the colour is more exact."
                )
                return FrameFiles(camera=camera, depth_camera=own)
        if is_apart and depth_size and have_one_shape(size, depth_size):
            self.notes.setdefault(
                "depth",
                f"The depth is scaled from {depth_size[0]}×{depth_size[1]} to the colour's "
                f"{size[0]}×{size[1]}, as if they had the same view.",
            )
        return FrameFiles(camera=camera)

    def _camera(
        self, streams: list[tuple[_Found, Stream]], size: Size, others: list[Size]
    ) -> tuple[Pinhole | None, bool]:
        """The first camera that fits pictures of `size`, and whether it is one frame's own."""
        for each, (camera, stated) in streams:
            if not camera:
                continue
            centred = [s for s in (size, *others) if off_centre(camera, s) <= _CENTRED]
            made_for = stated or min(centred, key=partial(off_centre, camera), default=None)
            if made_for and have_one_shape(made_for, size):
                self.used.add(each.file)
                self.intrinsics.append(each.file)
                return resized_camera(camera, made_for, size), each.is_own
        return None, False

    def _depth_scale(self, shot: Shot, found: list[_Found]) -> float:
        depth = shot.pictures[Kind.DEPTH]
        if scale := self._corrections.depth_scale:
            self.units.append(f"{scale:g} mm, by your correction")
            return scale
        if depth.suffix in (".exr", ".pfm"):  # metres or millimetres, which their values tell
            return 1.0
        for each in found:
            if (scale := each.sidecar.depth_scale) and not _holds_metres(depth):
                self.used.add(each.file)
                self.units.append(f"{scale:g} mm, from {each.file}")
                return scale
        is_listed = depth.file in self._sidecars.times
        if depth.suffix == ".png" and (is_listed or _TUM_NAME.fullmatch(depth.stem)):
            scale = _TUM_SCALE if _may_be_tum(depth) else 1.0
            self.units.append(f"{scale:g} mm, judged by TUM's layout and the values")
            unit, other = ("TUM's 0.2 mm", 1) if scale != 1 else ("1 mm", _TUM_SCALE)
            self.notes["unit"] = (
                f"Depth is read in units of {unit}; if not, give --depth-scale {other}."
            )
            return scale
        return 1.0


def _series(file: str) -> tuple[str, str, str]:
    folder, stem, suffix = split(file)
    return folder, re.sub(r"\d+", "0", stem), suffix


def _without_about(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word for word in words if not _ABOUT.fullmatch(word))


def _streams(found: list[_Found], *kinds: Kind | None) -> list[tuple[_Found, Stream]]:
    return [
        (each, stream)
        for kind in kinds
        for each in found
        for own, stream in each.sidecar.streams
        if own is kind
    ]


def _see_alike(one: Pinhole, other: Pinhole, size: Size) -> bool:
    zoom = max(abs(one.fx / other.fx - 1), abs(one.fy / other.fy - 1)) / 2
    shift = max(abs(one.cx - other.cx) / size[0], abs(one.cy - other.cy) / size[1])
    return zoom + shift <= _SAME_VIEW


def _readings(depth: Picture, scale: float) -> np.ndarray:
    with suppress(InputError):
        values = read_depth(depth.path, scale)
        return values[values > 0]
    return np.empty(0)


def _holds_metres(depth: Picture) -> bool:
    """Whether it was converted from the sensor's units already, which `read_depth` notices."""
    if depth.suffix == ".png" or depth.is_raw:
        return False
    return not np.allclose(_readings(depth, 2)[:100], 2 * _readings(depth, 1)[:100])


def _may_be_tum(depth: Picture) -> bool:
    """Others write millimetres into the same layout. Read as TUM's, those come too near."""
    values = _readings(depth, _TUM_SCALE)
    return not values.size or np.percentile(values, 2) >= _NEAREST_MM
