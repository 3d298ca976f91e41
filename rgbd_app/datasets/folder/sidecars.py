"""The small text files beside pictures: intrinsics, sizes, depth's unit, and lists of times."""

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
_TOKEN = re.compile(r"(?P<word>[A-Za-z_]\w*)|(?P<number>-?\d+\.?\d*(?:[eE][-+]?\d+)?)|\n")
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
    camera: Pinhole | None = None
    size: Size | None = None


@dataclass(frozen=True, eq=False)
class Sidecar:
    """`streams` has None for a camera that is not said to be the colour's or the depth's.

    times: seconds for the pictures that the file lists, by their paths.
    """

    file: ParsedPath
    streams: tuple[tuple[PictureKind | None, CameraInfo], ...] = ()
    depth_scale: float | None = None
    fps: float | None = None
    is_bgr: bool = False
    times: dict[str, float] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.streams or self.depth_scale or self.fps or self.times)


class _Entry(NamedTuple):
    """Numbers, with the key just before them and the kind that any heading above them names."""

    key: str
    numbers: list[float]
    kind: PictureKind | None


def read_sidecars(root: Path, files: Sequence[ParsedPath]) -> list[Sidecar]:
    """Those that say something. A series, such as thousands of poses, ends at one that does not."""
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
        rows = value[:17] if isinstance(value, list) else [value]
        flat = [each for row in rows for each in (row[:17] if isinstance(row, list) else [row])]
        with suppress(TypeError, ValueError, OverflowError):  # some tools write numbers as text
            yield _Entry(key, [float(each) for each in flat], kind)


def _text_entries(text: str, kind: PictureKind | None) -> Iterator[_Entry]:
    """From `key: numbers` in any spelling, a bare matrix, or a row of keys above their numbers."""
    words: list[str] = []
    numbers: list[float] = []
    is_new_line = False
    for token in _TOKEN.finditer(text + "\nend"):
        if token["number"]:
            numbers.append(float(token["number"]))
        elif token["word"]:
            if numbers:
                keys = words if len(words) == len(numbers) > 1 else ["_".join(words)]
                for key, own in zip(
                    keys, [[n] for n in numbers] if keys[1:] else [numbers], strict=True
                ):
                    yield _Entry(key, own, parse_name(key).kind or kind)
            elif is_new_line:
                is_heading = words[:1] != ["Format"]
                kind = (is_heading and parse_name("_".join(words)).kind) or kind
            if numbers or is_new_line:
                words, numbers = [], []
            words.append(token["word"])
        is_new_line = token[0] == "\n"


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
    streams = [(kind, _stream(own, fields.get(None, {}))) for kind, own in fields.items()]
    fps = next((own["fps"] for own in fields.values() if 1 <= own.get("fps", 0) <= 250), None)
    return Sidecar(
        file,
        tuple((kind, stream) for kind, stream in streams if any(stream)),
        _millimetres_per_unit(fields.get(PictureKind.DEPTH, {}).get("unit", 0)),
        fps,
        "BGR" in text[:_READ_CHARS],
    )


def _camera_fields(numbers: list[float], may_be_list: bool) -> dict[str, float]:
    """From a 3×3, 3×4 or 4×4 matrix by rows or by columns, or from a plain list."""
    names: tuple[str, ...] = ("fx", "fy", "cx", "cy")
    side = {9: 3, 12: 4, 16: 4}.get(len(numbers))
    if side and numbers[side] == 0 and numbers[2 * side + 2] == 1:
        centre = (2, side + 2) if numbers[2] else (2 * side, 2 * side + 1)
        values = [numbers[place] for place in (0, side + 1, *centre)]
    elif may_be_list and len(numbers) in (4, 6):
        names, values = ("width", "height", *names)[-len(numbers) :], numbers
    else:
        return {}
    found = dict(zip(names, values, strict=True))
    return found if _camera(found) and min(values) > 1 else {}


def _stream(own: dict[str, float], shared: dict[str, float]) -> CameraInfo:
    camera = _camera(own)
    sizes = own if "width" in own or not camera else shared
    width, height = int(sizes.get("width", 0)), int(sizes.get("height", 0))
    return CameraInfo(camera, (width, height) if min(width, height) > 0 else None)


def _camera(fields: dict[str, float]) -> Pinhole | None:
    if not {"fx", "fy", "cx", "cy"} <= fields.keys():
        return None
    camera, (least, most, _) = Pinhole(*(fields[n] for n in ("fx", "fy", "cx", "cy"))), RANGES["fx"]
    return (
        camera if least <= min(camera.fx, camera.fy) <= max(camera.fx, camera.fy) <= most else None
    )


def _millimetres_per_unit(number: float) -> float | None:
    """Open3D gives units in a metre, RealSense metres in a unit, and BOP millimetres in one."""
    if not 1e-7 <= number <= 1e7:
        return None
    return 1000 / number if number >= 100 else 1000 * number if number <= 0.01 else number
