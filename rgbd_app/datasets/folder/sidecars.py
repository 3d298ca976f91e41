"""Sidecars: small text files beside the pictures that give intrinsics, sizes, units or times."""

import json
import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from rgbd_app.datasets.folder.pictures import ParsedPath, grouped
from rgbd_app.datasets.typed_numbers import RANGES
from rgbd_app.datasets.words import PictureKind, parse_name
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.files.checks import reading
from rgbd_app.imaging.regridding import Size

SIDECAR_SUFFIXES = (".json", ".txt", ".csv", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".pincam")
MAX_SIDECAR_MB = 16
_READ_CHARS = 20_000  # intrinsics come first in a file that goes on with poses
_NUMBER = re.compile(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?")
_WORD = re.compile(r"(?!(?<=[\d.])[eE][-+]?\d)[A-Za-z_]\w*")  # the e of 1e-3 is not a word
_PHRASE = re.compile(rf"({_WORD.pattern}(?:[^A-Za-z_\d\n]+{_WORD.pattern})*)")  # words on one line
_INTRINSICS = ("fx", "fy", "cx", "cy")
_MOST_NUMBERS = 17  # one more than a 4×4 matrix has, so a longer list is not taken for one
_LISTED = re.compile(r"(?<!\S)(\d+(?:\.\d+)?)[ \t]+(\S+\.[A-Za-z]{3,4})(?!\S)")
_FIELDS = {
    alias: name
    for name, aliases in {
        "fx": "fx focalx focallengthx",
        "fy": "fy focaly focallengthy",
        "cx": "cx ppx principalpointx",
        "cy": "cy ppy principalpointy",
        "width": "width w imagewidth resolutionx",
        "height": "height h imageheight resolutiony",
        "unit": "scale unit units shift factor scalefactor",
        "fps": "fps framerate",
    }.items()
    for alias in aliases.split()
}


class CameraInfo(NamedTuple):
    """What a file says of one camera. `kind` is None if it does not say which camera that is."""

    file: ParsedPath
    kind: PictureKind | None
    camera: Pinhole | None
    size: Size | None


@dataclass(frozen=True, eq=False)
class Sidecar:
    """What one text file says about the pictures near it. It is false if it says nothing.

    times: the time in seconds of each picture that the file lists, by its path.
    """

    file: ParsedPath
    cameras: tuple[CameraInfo, ...] = ()
    depth_scale: float | None = None
    fps: float | None = None
    is_bgr: bool = False
    times: dict[str, float] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.cameras or self.depth_scale or self.fps or self.times)


class _Entry(NamedTuple):
    """A key, the numbers that follow it, and the kind of picture that they are about."""

    key: str
    numbers: list[float]
    kind: PictureKind | None


def read_sidecars(root: Path, files: Sequence[ParsedPath]) -> list[Sidecar]:
    """Read the text files among `files` that say something about pictures.

    A numbered series is read only up to its first file that says nothing, so that thousands of pose
    files are not opened.
    """
    texts = [file for file in files if file.suffix in SIDECAR_SUFFIXES]
    return [
        sidecar
        for series in grouped(texts, lambda file: file.series).values()
        for sidecar in takewhile(bool, (_read(root, file) for file in series))
    ]


def is_calibration(file: ParsedPath) -> bool:
    name = posixpath.basename(file.path)
    return file.suffix in SIDECAR_SUFFIXES and bool(re.search(r"(?i)intrins|calib|cam", name))


def _read(root: Path, file: ParsedPath) -> Sidecar:
    try:
        with reading(root / file.path, MAX_SIDECAR_MB):
            text = (root / file.path).read_text(encoding="utf-8-sig")
            if file.suffix == ".json" and text.lstrip().startswith(("{", "[")):
                return _sidecar(file, list(_json_entries(json.loads(text), "", file.kind)), text)
    except InputError:
        return Sidecar(file)
    is_list = file.suffix == ".txt" and (file.kind or "assoc" in file.stem.lower())
    if is_list and _LISTED.search(text, 0, _READ_CHARS):
        folder, listed = posixpath.dirname(file.path), _LISTED.findall(text)
        times = {posixpath.normpath(posixpath.join(folder, p)): float(t) for t, p in listed}
        return Sidecar(file, times=times)
    return _sidecar(file, list(_text_entries(text[:_READ_CHARS], file.kind)), text)


def _json_entries(value: Any, key: str, kind: PictureKind | None) -> Iterator[_Entry]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _json_entries(inner, name, parse_name(name).kind or kind)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from _json_entries(value[0], key, kind)
    else:
        flat = [each for row in _as_list(value) for each in _as_list(row)]
        with suppress(TypeError, ValueError, OverflowError):  # some tools write numbers as text
            yield _Entry(key, [float(each) for each in flat], kind)


def _as_list(value: Any) -> list[Any]:
    return value[:_MOST_NUMBERS] if isinstance(value, list) else [value]


def _text_entries(text: str, kind: PictureKind | None) -> Iterator[_Entry]:
    """The entries of any text: `key: numbers`, a bare matrix, or keys above a row of numbers."""
    parts = ["", *_PHRASE.split(text)]
    for phrase, after in zip(parts[::2], parts[1::2], strict=True):
        words, numbers = _WORD.findall(phrase), list(map(float, _NUMBER.findall(after)))
        key = "_".join(words)
        if len(words) == len(numbers) > 1:
            for word, number in zip(words, numbers, strict=True):
                yield _Entry(word, [number], parse_name(word).kind or kind)
        elif numbers:
            yield _Entry(key, numbers, parse_name(key).kind or kind)
        elif words[:1] != ["Format"]:  # a heading; RealSense's "Format,RGB8" is not one
            kind = parse_name(key).kind or kind


def _sidecar(file: ParsedPath, entries: list[_Entry], text: str) -> Sidecar:
    fields: dict[PictureKind | None, dict[str, float]] = {}
    for key, numbers, kind in entries:
        if not all(map(math.isfinite, numbers)):
            continue
        own = fields.setdefault(kind, {})
        words = [word for word in parse_name(key).words if word not in ("m", "camera", "px")]
        if len(numbers) == 1 and (name := _FIELDS.get("".join(words))):
            own.setdefault(name, numbers[0])
        elif len(numbers) > 1 and "fx" not in own:
            own |= _camera_fields(numbers, is_calibration(file) or "intr" in key.lower())
    cameras = []
    for kind, own in fields.items():
        camera = _camera(own)
        size = _size(own if "width" in own or not camera else fields.get(None, {}))
        cameras += [CameraInfo(file, kind, camera, size)] if camera or size else []
    fps = next((own["fps"] for own in fields.values() if 1 <= own.get("fps", 0) <= 250), None)
    scale = _millimetres_per_unit(fields.get(PictureKind.DEPTH, {}).get("unit", 0))
    return Sidecar(file, tuple(cameras), scale, fps, is_bgr="BGR" in text[:_READ_CHARS])


def _camera_fields(numbers: list[float], may_be_list: bool) -> dict[str, float]:
    """Intrinsics from a 3×3, 3×4 or 4×4 matrix, by rows or by columns, or from a plain list."""
    side = {9: 3, 12: 4, 16: 4}.get(len(numbers))
    if side and numbers[side] == 0 and numbers[2 * side + 2] == 1:
        centre = (2, side + 2) if numbers[2] else (2 * side, 2 * side + 1)
        numbers = [numbers[place] for place in (0, side + 1, *centre)]
    elif not (may_be_list and len(numbers) in (4, 6)):
        return {}
    names = ("width", "height", *_INTRINSICS)[-len(numbers) :]
    found = dict(zip(names, numbers, strict=True))
    return found if _camera(found) and min(numbers) > 1 else {}


def _size(fields: dict[str, float]) -> Size | None:
    width, height = int(fields.get("width", 0)), int(fields.get("height", 0))
    return (width, height) if min(width, height) > 0 else None


def _camera(fields: dict[str, float]) -> Pinhole | None:
    least, most, _ = RANGES["fx"]
    if fields.keys() >= set(_INTRINSICS) and all(least <= fields[f] <= most for f in ("fx", "fy")):
        return Pinhole(*(fields[name] for name in _INTRINSICS))
    return None


def _millimetres_per_unit(number: float) -> float | None:
    """A depth scale in our unit, whichever way the file gives it.

    Open3D gives the units in a metre, RealSense the metres in a unit, and BOP the millimetres.
    """
    if not 1e-7 <= number <= 1e7:
        return None
    if number >= 100:
        return 1000 / number
    return 1000 * number if number <= 0.01 else number
