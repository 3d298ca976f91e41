"""A manifest's columns, and how they are recognised under the headings that users give them."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rgbd_app.datasets.table import TextTable
from rgbd_app.datasets.words import DOUBTFUL_KINDS, PictureKind, is_picture, parse_name
from rgbd_app.errors import InputError
from rgbd_app.imaging.files.header import read_header
from rgbd_app.imaging.files.opening import ARRAY_SUFFIXES, COLOR_SUFFIXES
from rgbd_app.imaging.files.raw import RAW_SUFFIXES

IMAGES = ("color", "depth", "infrared")
TEXTS = ("subject", "condition", "session", *IMAGES, "landmarks")
NUMBERS = ("timestamp", "fx", "fy", "cx", "cy", "mm_per_pixel", "depth_scale")
DEPTH_CAMERA = ("depth_fx", "depth_fy", "depth_cx", "depth_cy")
# A folder of pictures may need these, and a recording never does. docs/folders.md describes them.
FOLDER_COLUMNS = (
    "recording", *DEPTH_CAMERA, "color_format", "depth_format", "infrared_format",
    "infrared_apart", "depth_dropped", "unpaired",
)  # fmt: skip
_ALIASES = {
    alias: name
    for name, aliases in {
        "subject": "subject_id subject_name person person_id person_name participant "
        "participant_id identity name full_name label",
        "session": "session_id",
        "timestamp": "time_stamp timestamp_s time_s",
        "fx": "f_x focal_x",
        "fy": "f_y focal_y",
        "cx": "c_x ppx",
        "cy": "c_y ppy",
    }.items()
    for alias in aliases.split()
}
_USUAL_UNIT = re.compile(r"_?[(\[](px|pixels|s|seconds)[)\]]$|_px$")
_FILE = re.compile(r".+\.[A-Za-z][A-Za-z0-9]{1,3}")
_MOST_NAMED = 6


class Columns(NamedTuple):
    """Where a manifest's columns are.

    places: the index of each column, by its standard name.
    notes: sentences on the columns whose meaning was guessed, and on those that are not used.
    """

    places: dict[str, int]
    notes: tuple[str, ...]


@lru_cache(maxsize=256)
def names_images(heading: str) -> bool:
    """Whether a cell could head a column of pictures, as `rgb`, `depth_path` and `image` do."""
    name = parse_name(heading)
    words = [word for word in name.words if not word.isdecimal()]
    is_plain = all(map(is_picture, words)) and not _FILE.fullmatch(heading)
    return is_plain and bool(name.kind or set(words) - {"name", "face"})


def find_columns(path: Path, table: TextTable) -> Columns:
    """Find each column. A standard name is preferred to an alias, such as `person` or `rgb`."""
    places = {}
    for name in (*TEXTS, *NUMBERS, *FOLDER_COLUMNS):
        if table.columns.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}; remove or rename one.")
        if name in table.columns:
            places[name] = table.columns.index(name)
    others = {
        place: cell
        for place in range(len(table.columns))
        if place not in places.values() and (cell := _first_cell(table, place))
    }
    notes, unused = [], []
    for place in sorted(others, key=lambda place: _rank(table.columns[place])):
        heading = table.columns[place]
        meaning = _meaning(heading, others[place], path.parent)
        if meaning and not (meaning in places and _first_cell(table, places[meaning])):
            places[meaning] = place
            if meaning == "subject" or (meaning in IMAGES and not parse_name(heading).kind):
                notes.append(f'The column "{heading}" of {path.name} is read as {meaning}.')
        else:
            unused.append(f'"{heading}"' if heading else f"number {place + 1}")
    if not places.keys() & set(IMAGES):
        raise InputError(f"{path} has no column of pictures; name one color, depth or infrared.")
    if unused:
        names = ", ".join(unused[:_MOST_NAMED]) + (", …" if len(unused) > _MOST_NAMED else "")
        notes.append(
            f"Left out the column{'s' * (len(unused) > 1)} {names} of {path.name}; to use one, "
            "rename it to a manifest's column, such as subject, color, depth or timestamp."
        )
    return Columns(places, tuple(notes))


def _first_cell(table: TextTable, place: int) -> str:
    cells = (row.cells[place].strip() for row in table.rows if place < len(row.cells))
    return next(filter(None, cells), "")


def _rank(heading: str) -> tuple[bool, ...]:
    """A sort key that puts the likelier of two headings for the same column first."""
    name = parse_name(heading)
    return not name.kind, not name.is_aligned, heading == "label", heading == "name"


def _meaning(heading: str, cell: str, folder: Path) -> str | None:
    """The standard name for a column, judged by its heading and its first filled cell."""
    is_picture_file = cell.lower().endswith((*COLOR_SUFFIXES, *ARRAY_SUFFIXES, *RAW_SUFFIXES))
    if is_picture_file or (parse_name(heading).kind and _FILE.fullmatch(cell)):
        kind = _picture_kind(heading, cell.replace("\\", "/"), folder)
        return None if kind is PictureKind.OTHER else kind
    plain = _USUAL_UNIT.sub("", heading)
    return plain if plain in NUMBERS else _ALIASES.get(plain)


def _picture_kind(heading: str, file: str, folder: Path) -> PictureKind | None:
    """What a column's pictures hold, by its heading, else by a file's path, else by its header."""
    name = parse_name(heading)
    if name.kind:
        return name.kind
    kinds = [DOUBTFUL_KINDS.get(word) for word in name.words]
    if PictureKind.OTHER in kinds:
        return PictureKind.OTHER
    folder_and_stem = file.rpartition(".")[0].split("/")[-2:]
    kinds += [parse_name(part).kind for part in reversed(folder_and_stem)]
    if kind := next(filter(None, kinds), None):
        return kind
    with suppress(InputError):
        return PictureKind.DEPTH if read_header(folder / file).is_wide else PictureKind.COLOR
    return PictureKind.COLOR if names_images(heading) else None
