"""The manifest: a CSV file with a row for each frame. docs/formats.md describes it."""

import csv
import io
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.datasets.table import Table, decimal_marks, parse_number, read_table
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Camera, Orthographic, Pinhole
from rgbd_app.imaging.files import read_depth
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.text import from_spreadsheet_cell, spreadsheet_cell

MANIFEST_NAME = "manifest.csv"
NO_INTRINSICS = (
    "Where no intrinsics are given, the focal length is estimated from each face and the "
    "real-size check is skipped. A manifest's fx, fy, cx and cy columns supply them."
)
_IMAGES = ("color", "depth", "infrared")
_TEXTS = ("subject", "condition", "session", *_IMAGES, "landmarks")
_NUMBERS = ("timestamp", "fx", "fy", "cx", "cy", "mm_per_pixel", "depth_scale")
# Wider than any camera's, yet they catch a focal length in millimetres or in image widths.
_RANGES = {
    **dict.fromkeys(("fx", "fy"), (20, 100_000, "pixels")),
    **dict.fromkeys(("cx", "cy"), (-100_000, 100_000, "pixels")),
    "mm_per_pixel": (0.01, 20, "millimetres"),
    "depth_scale": (0.0001, 1000, "millimetres per stored unit"),
}
# We write depth_scale last, and always as its default. So a row that a crash cut short either
# lacks cells, and is known by that, or means what the whole row would have meant.
_COLUMNS = (*_TEXTS, *_NUMBERS)
_FIRST_COLUMNS = tuple(name for name in _COLUMNS if name != "infrared")  # as 0.1.0 wrote them
MANIFEST_HEADER = ",".join(_COLUMNS) + "\n"


def manifest_line(
    labels: Labels,
    *,
    color: str | None = None,
    depth: str | None = None,
    infrared: str | None = None,
    landmarks: str | None = None,
    camera: Camera | None = None,
    timestamp: float | None = None,
) -> str:
    """One row to follow `MANIFEST_HEADER`, with its line end. Write it as UTF-8, newline=""."""
    texts = (labels.subject, labels.condition, labels.session, color, depth, infrared, landmarks)
    numbers = {"timestamp": timestamp, **(asdict(camera) if camera else {})}
    line = io.StringIO()
    csv.writer(line).writerow(
        [spreadsheet_cell(text or "") for text in texts]
        + [None if (n := numbers.get(name)) is None else float(n) for name in _NUMBERS[:-1]]
        + [1]
    )
    return line.getvalue().removesuffix("\r\n") + "\n"  # set in the writer, it would not quote a CR


def read_manifest(path: Path) -> Dataset:
    """The frames that the CSV file lists. A bad row becomes a sample that fails when loaded."""
    table = read_table(path, _IMAGES)
    for name in _COLUMNS:
        if table.columns.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}; remove or rename one.")
    notes: tuple[str, ...] = ()
    if _was_cut_short(table):
        table.rows.pop()
        notes = (f"The last row of {path.name} was cut short, and is left out.",)
    places = {name: table.columns.index(name) for name in _COLUMNS if name in table.columns}
    numeric = [place for name, place in places.items() if name in _NUMBERS]
    numbers = (cells[i].strip() for _, cells in table.rows for i in numeric if i < len(cells))
    sheet = _Sheet(path, places, len(table.columns), decimal_marks(numbers, table.delimiter))
    loaders = [_RowLoader(sheet, *row) for row in table.rows]
    samples = [loader.sample() for loader in loaders]
    if any(loader.lacks_intrinsics for loader in loaders):
        notes += (NO_INTRINSICS,)
    name = path.absolute().parent.name if path.name.lower() == MANIFEST_NAME else path.stem
    return Dataset(name, "manifest", samples, is_video(samples), notes)


def is_video(samples: Sequence[Sample]) -> bool:
    """Whether every sample has a rising timestamp, and at most one subject appears."""
    times = [sample.timestamp for sample in samples if sample.timestamp is not None]
    return (
        0 < len(times) == len(samples)
        and all(earlier < later for earlier, later in pairwise(times))
        and len({sample.labels.subject for sample in samples} - {None}) <= 1
    )


def _was_cut_short(table: Table) -> bool:
    ours = tuple(table.columns) in (_COLUMNS, _FIRST_COLUMNS)
    if not (ours and table.rows) or table.ends_in_newline:
        return False
    return len(table.rows[-1].cells) < len(table.columns)


@dataclass(frozen=True)
class _Sheet:
    """What all the rows of one manifest share."""

    path: Path
    places: dict[str, int]
    width: int
    decimal_marks: set[str]


@dataclass(frozen=True, slots=True)
class _RowLoader:
    """Makes sense of a row only when its frame is wanted, so a long recording opens quickly."""

    sheet: _Sheet
    line: int
    cells: list[str]

    @property
    def lacks_intrinsics(self) -> bool:
        return not self._text("cx") and bool(self._text("depth"))

    def sample(self) -> Sample:
        file = self._label("color") or self._label("depth") or self._label("infrared")
        labels = Labels(
            file=file and file.replace("\\", "/"),
            subject=self._label("subject"),
            condition=self._label("condition"),
            session=self._label("session"),
        )
        try:
            return Sample(labels, self, self._number("timestamp"))
        except InputError:  # raised again on loading, where it costs one frame and not the batch
            return Sample(labels, self)

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        if "".join(self.cells[self.sheet.width :]).strip():
            raise self._error("has more cells than the header; quote any that hold a separator")
        if not any(map(self._text, _IMAGES)):
            raise self._error("names no image; fill in its color or depth cell")
        return FrameFiles(
            color=self._path("color"),
            depth=self._path("depth"),
            infrared=self._path("infrared"),
            landmarks=self._path("landmarks"),
            camera=self._camera(),
            timestamp=self._number("timestamp"),
            depth_reader=partial(read_depth, scale=self._number("depth_scale") or 1.0),
        )(use)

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
        place = self.sheet.places.get(column, len(self.cells))
        text = self.cells[place].strip() if place < len(self.cells) else ""
        return from_spreadsheet_cell(text) or None

    def _label(self, column: str) -> str | None:
        text = self._text(column)
        return text and unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")

    def _path(self, column: str) -> Path | None:
        text = self._text(column)
        if not text:
            return None
        # macOS and a spreadsheet may spell one accented name in two ways.
        names = [text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))]
        paths = [self.sheet.path.parent / name.replace("\\", "/") for name in names]
        return next(filter(os.path.exists, paths), paths[0])

    def _number(self, column: str) -> float | None:
        text = self._text(column)
        if not text:
            return None
        try:
            number = parse_number(text, self.sheet.decimal_marks)
        except ValueError as error:
            raise self._error(f'has {column} "{text}", which {error}') from None
        low, high, unit = _RANGES.get(column, (number, number, ""))
        if not low <= number <= high:
            raise self._error(f"has {column} {text}; give it in {unit}, from {low} to {high}")
        return number

    def _error(self, problem: str) -> InputError:
        return InputError(f"Line {self.line} of {self.sheet.path} {problem}.")
