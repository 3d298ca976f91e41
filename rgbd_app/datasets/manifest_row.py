"""A manifest's cells, and how one row of them is loaded as a frame."""

import os
import posixpath
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from rgbd_app.datasets.columns import DEPTH_CAMERA, IMAGES, NUMBERS, Columns
from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.table import TextTable, decimal_marks, is_plain_number, parse_number
from rgbd_app.datasets.typed_numbers import RANGES
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Camera, Orthographic, Pinhole
from rgbd_app.imaging.files import raw
from rgbd_app.imaging.files.depth import read_depth
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.regridding import Size
from rgbd_app.text import from_spreadsheet_cell

PIXEL_BYTES = {
    "color": raw.COLOR_BYTES,
    "depth": raw.DEPTH_BYTES,
    "infrared": raw.INFRARED_BYTES,
}
_RAW_FORMAT = re.compile(r"(?i)(\d{1,5}) ?[x×] ?(\d{1,5})( BGR)?")


@dataclass(eq=False)
class ManifestTable:
    """A manifest's cells by column, and the facts that all of its rows share.

    is_saved: false for the manifest that is made in memory for a folder that has none.
    expects_depth: the rows are a video with depth, so a row without depth has dropped it.
    refusal: the error for a row whose depth could not be paired.
    """

    path: Path
    table: TextTable
    columns: Columns
    is_saved: bool = True
    expects_depth: bool = False
    refusal: str = ""

    def column(self, name: str) -> list[str]:
        """Each row's cell in this column. They are all empty if the manifest lacks the column."""
        if (place := self.columns.places.get(name)) is None:
            return [""] * len(self.table.rows)
        return [cells[place].strip() if place < len(cells) else "" for _, cells in self.table.rows]

    def labels(self, name: str) -> list[str | None]:
        """The column as labels, with None for an empty cell."""
        cells = self.column(name)
        labels = {cell: as_label(cell) for cell in set(cells)}
        return [labels[cell] for cell in cells]

    def timestamp(self, cell: str) -> float | None:
        """The seconds in a cell. A bad cell gives None here, and fails when its row is loaded."""
        if is_plain_number(cell):  # the fast path, which every row of a recording takes
            return float(cell)
        try:
            return parse_number(cell, self.decimal_marks) if cell else None
        except ValueError:
            return None

    def listed_files(self, within: str) -> set[str]:
        """Every file that the rows name, in Unicode's NFC form. `within` is put before each."""
        folder = f"{self.path.absolute().parent.as_posix()}/"
        return {
            posixpath.normpath(posixpath.join(within, file.replace("\\", "/").removeprefix(folder)))
            for name in (*IMAGES, "landmarks")
            for file in filter(None, self.labels(name))
        }

    @cached_property
    def decimal_marks(self) -> set[str]:
        numbers = {cell for name in (*NUMBERS, *DEPTH_CAMERA) for cell in self.column(name)}
        return decimal_marks(numbers, self.table.delimiter)


@dataclass(frozen=True, slots=True)
class RowLoader:
    """Loads one row's frame. The row is parsed only then, so a long recording opens quickly."""

    manifest: ManifestTable
    line: int
    cells: list[str]

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        if "".join(self.cells[len(self.manifest.table.columns) :]).strip():
            raise self._error("has more cells than the header; quote any that hold a separator")
        if not any(map(self._text, IMAGES)):
            raise self._error("names no image; fill in its color or depth cell, or delete it")
        if use in (Use.RGBD, Use.IRD) and self.unpaired:
            raise InputError(self.manifest.refusal)
        scale = self._number("depth_scale") or 1.0
        files = FrameFiles(
            color=self._path("color"),
            depth=self._path("depth"),
            infrared=self._path("infrared"),
            landmarks=self._path("landmarks"),
            camera=self._camera(),
            depth_camera=self._depth_camera(),
            timestamp=self._number("timestamp"),
            depth_reader=partial(read_depth, scale=scale),
            infrared_is_apart=self._is_yes("infrared_apart"),
            expects_depth=self.manifest.expects_depth or self._is_yes("depth_dropped"),
        )
        files = self._with_raw_readers(files, scale)
        try:
            return files(use)
        except InputError as error:
            # A missing file may be a fault of the row, such as a total under the table.
            images = filter(None, (files.color, files.depth, files.infrared))
            if self.manifest.is_saved and not all(map(os.path.exists, images)):
                raise InputError(f"Line {self.line} of {self.manifest.path}: {error}") from error
            raise

    @property
    def unpaired(self) -> str | None:
        """A depth file that may belong with this row, while the row lacks a picture or depth."""
        is_whole = self._text("depth") and (self._text("color") or self._text("infrared"))
        return None if is_whole else self._text("unpaired")

    def _with_raw_readers(self, files: FrameFiles, scale: float) -> FrameFiles:
        if _is_raw(files.color):
            is_bgr = (self._text("color_format") or "").upper().endswith("BGR")
            reader = partial(raw.read_raw_color, size=self._raw_size("color"), is_bgr=is_bgr)
            files = replace(files, color_reader=reader)
        if _is_raw(files.depth):
            reader = partial(raw.read_raw_depth, size=self._raw_size("depth"), scale=scale)
            files = replace(files, depth_reader=reader)
        if _is_raw(files.infrared):
            reader = partial(raw.read_raw_infrared, size=self._raw_size("infrared"))
            files = replace(files, infrared_reader=reader)
        return files

    def _raw_size(self, kind: str) -> Size | None:
        if not (text := self._text(f"{kind}_format")):
            return raw.raw_size(self._path(kind) or Path(), PIXEL_BYTES[kind], ())
        if not (stated := _RAW_FORMAT.fullmatch(text)):
            raise self._error(f'has {kind}_format "{text}"; give a size, such as 640x480')
        return int(stated[1]), int(stated[2])

    def _is_yes(self, column: str) -> bool:
        text = self._text(column) or "no"
        if text.lower() not in ("yes", "no"):
            raise self._error(f'has {column} "{text}"; write yes or no')
        return text.lower() == "yes"

    def _depth_camera(self) -> Pinhole | None:
        fx, fy, cx, cy = numbers = list(map(self._number, DEPTH_CAMERA))
        if fx and fy and cx is not None and cy is not None:
            return Pinhole(fx, fy, cx, cy)
        if any(number is not None for number in numbers):
            raise self._error("has only some of the depth's own intrinsics; give all four or none")
        return None

    def _camera(self) -> Camera | None:
        fx, fy, cx, cy, size = map(self._number, ("fx", "fy", "cx", "cy", "mm_per_pixel"))
        if cx is not None and cy is not None:
            if fx and fy:
                return Pinhole(fx, fy, cx, cy)
            if size:
                return Orthographic(size, cx, cy)
        if any(value is not None for value in (fx, fy, cx, cy, size)):
            raise self._error("has only some of fx, fy, cx and cy; give all four or none")
        return None

    def _text(self, column: str) -> str | None:
        place = self.manifest.columns.places.get(column, len(self.cells))
        text = self.cells[place].strip() if place < len(self.cells) else ""
        return from_spreadsheet_cell(text) or None

    def _path(self, column: str) -> Path | None:
        text = self._text(column)
        if not text:
            return None
        # macOS and a spreadsheet may spell one accented name in two ways.
        names = [text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))]
        paths = [self.manifest.path.parent / name.replace("\\", "/") for name in names]
        return next(filter(os.path.exists, [*paths, self.manifest.path.parent / text]), paths[0])

    def _number(self, column: str) -> float | None:
        text = self._text(column)
        if not text:
            return None
        try:
            number = parse_number(text, self.manifest.decimal_marks)
        except ValueError as error:
            raise self._error(f'has {column} "{text}", which {error}') from None
        if column in RANGES:
            low, high, unit = RANGES[column]
            if not low <= number <= high:
                raise self._error(f"has {column} {text}; give it in {unit}, from {low} to {high}")
        return number

    def _error(self, problem: str) -> InputError:
        return InputError(f"Line {self.line} of {self.manifest.path} {problem}.")


def as_label(cell: str) -> str | None:
    """A cell's text, spelt the same whichever program saved it, or None if it is empty."""
    if cell.isascii():
        return from_spreadsheet_cell(cell) or None
    text = unicodedata.normalize("NFC", from_spreadsheet_cell(cell))
    return text.replace("\N{NO-BREAK SPACE}", " ") or None


def _is_raw(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in raw.RAW_SUFFIXES
