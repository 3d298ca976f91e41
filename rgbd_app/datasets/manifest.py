"""The manifest: a CSV file with a row for each frame. docs/formats.md describes it."""

import os
import posixpath
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

from rgbd_app.datasets.columns import IMAGES, NUMBERS, TEXTS, find_columns, names_images
from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.datasets.table import Table, decimal_marks, is_plain_number, parse_number, read_table
from rgbd_app.datasets.typed_numbers import RANGES
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Camera, Orthographic, Pinhole
from rgbd_app.imaging.files import read_depth
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.text import from_spreadsheet_cell, spreadsheet_cell

MANIFEST_NAME = "manifest.csv"
RECORDED_FOLDERS = (*IMAGES, "landmarks")
NO_INTRINSICS = (
    "Where no intrinsics are given, the focal length is estimated from each face and the "
    "real-size check is skipped. --intrinsics, or a manifest's fx, fy, cx and cy columns, "
    "supply them."
)
# We write depth_scale last, and always as its default. So a row that a crash cut short either
# lacks cells, and is known by that, or means what the whole row would have meant.
_COLUMNS = (*TEXTS, *NUMBERS)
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
    cells = [_quoted(spreadsheet_cell(text or "")) for text in texts]
    cells += ["" if (n := numbers.get(name)) is None else repr(float(n)) for name in NUMBERS[:-1]]
    return ",".join([*cells, "1"]) + "\n"


def _quoted(cell: str) -> str:
    """The csv module would not quote the separators that spreadsheets use in other countries."""
    return '"{}"'.format(cell.replace('"', '""')) if set(cell) & set(',;|"\t\r\n') else cell


def read_manifest(path: Path, within: str = "") -> Dataset:
    """The frames that the CSV file lists. A bad row becomes a sample that fails when loaded.

    within: its folder, relative to a data set that it is a part of.
    """
    table = read_table(path, IMAGES, names_images)
    places, notes = find_columns(path, table)
    if _was_cut_short(table):
        table.rows.pop()
        notes += (
            f"The last row of {posixpath.join(within, path.name)} was cut short, and is left out.",
        )
    sheet = _Sheet(path, table, places)
    times = [sheet.timestamp(cell) for cell in sheet.column("timestamp")]
    subjects, conditions, sessions = map(sheet.labels, ("subject", "condition", "session"))
    plays = _is_video(times, subjects)
    depths = sheet.column("depth")
    sheet.expects_depth = plays and any(depths)
    prefix, recording = within and f"{within}/", within if within and plays else None
    files = (
        _label(color or depth or infrared)
        for color, depth, infrared in zip(*map(sheet.column, IMAGES), strict=True)
    )
    samples = [
        Sample(
            Labels(
                file=file and prefix + file.replace("\\", "/"),
                subject=subject,
                condition=condition,
                session=session,
                recording=recording,
            ),
            _RowLoader(sheet, *row),
            time,
        )
        for row, file, subject, condition, session, time in zip(
            table.rows, files, subjects, conditions, sessions, times, strict=True
        )
    ]
    if any(depth and not cx for depth, cx in zip(depths, sheet.column("cx"), strict=True)):
        notes += (NO_INTRINSICS,)
    name = path.absolute().parent.name if path.name.lower() == MANIFEST_NAME else path.stem
    return Dataset(name, "manifest", samples, plays, notes, has_depth=any(depths))


def listed_files(dataset: Dataset, within: str) -> set[str]:
    """Every file that the rows of `read_manifest(path, within)` name, in NFC."""
    loader = dataset.samples[0].load if dataset.samples else None
    assert loader is None or isinstance(loader, _RowLoader)
    if loader is None:
        return set()
    folder = f"{loader.sheet.path.absolute().parent.as_posix()}/"
    return {
        posixpath.normpath(posixpath.join(within, file.replace("\\", "/").removeprefix(folder)))
        for name in (*IMAGES, "landmarks")
        for file in filter(None, loader.sheet.labels(name))
    }


def is_recorded(path: str) -> bool:
    """Whether the manifest has the header that this program writes."""
    with suppress(OSError), open(path, "rb") as stream:  # noqa: PTH123  (thousands, so no Path)
        header = stream.readline(len(MANIFEST_HEADER) + 1).decode(errors="replace")
        return tuple(header.rstrip().split(",")) in (_COLUMNS, _FIRST_COLUMNS)
    return False


def is_video(samples: Sequence[Sample]) -> bool:
    """Whether every sample has a rising timestamp, and at most one subject appears."""
    return _is_video([s.timestamp for s in samples], (s.labels.subject for s in samples))


def _is_video(times: Sequence[float | None], subjects: Iterable[str | None]) -> bool:
    known = [time for time in times if time is not None]
    return (
        0 < len(known) == len(times)
        and all(earlier < later for earlier, later in pairwise(known))
        and len(set(subjects) - {None}) <= 1
    )


def _was_cut_short(table: Table) -> bool:
    ours = tuple(table.columns) in (_COLUMNS, _FIRST_COLUMNS)
    if not (ours and table.rows) or table.ends_in_newline:
        return False
    return len(table.rows[-1].cells) < len(table.columns)


def _label(cell: str) -> str | None:
    if cell.isascii():
        return from_spreadsheet_cell(cell) or None
    text = unicodedata.normalize("NFC", from_spreadsheet_cell(cell))
    return text.replace("\N{NO-BREAK SPACE}", " ") or None


@dataclass(eq=False)
class _Sheet:
    """What all the rows of one manifest share."""

    path: Path
    table: Table
    places: dict[str, int]
    expects_depth: bool = False

    def column(self, name: str) -> list[str]:
        if (place := self.places.get(name)) is None:
            return [""] * len(self.table.rows)
        return [cells[place].strip() if place < len(cells) else "" for _, cells in self.table.rows]

    def labels(self, name: str) -> list[str | None]:
        cells = self.column(name)
        labels = {cell: _label(cell) for cell in set(cells)}
        return [labels[cell] for cell in cells]

    def timestamp(self, cell: str) -> float | None:
        """None for a bad one, which is raised on loading, where it costs only its own frame."""
        if is_plain_number(cell):  # as all of a recording's are, which then opens sooner
            return float(cell)
        try:
            return parse_number(cell, self.decimal_marks) if cell else None
        except ValueError:
            return None

    @cached_property
    def decimal_marks(self) -> set[str]:
        numbers = {cell for name in NUMBERS for cell in self.column(name)}
        return decimal_marks(numbers, self.table.delimiter)


@dataclass(frozen=True, slots=True)
class _RowLoader:
    """Makes sense of a row only when its frame is wanted, so a long recording opens quickly."""

    sheet: _Sheet
    line: int
    cells: list[str]

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        if "".join(self.cells[len(self.sheet.table.columns) :]).strip():
            raise self._error("has more cells than the header; quote any that hold a separator")
        if not any(map(self._text, IMAGES)):
            raise self._error("names no image; fill in its color or depth cell")
        return FrameFiles(
            color=self._path("color"),
            depth=self._path("depth"),
            infrared=self._path("infrared"),
            landmarks=self._path("landmarks"),
            camera=self._camera(),
            timestamp=self._number("timestamp"),
            depth_reader=partial(read_depth, scale=self._number("depth_scale") or 1.0),
            expects_depth=self.sheet.expects_depth,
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
        low, high, unit = RANGES.get(column, (number, number, ""))
        if not low <= number <= high:
            raise self._error(f"has {column} {text}; give it in {unit}, from {low} to {high}")
        return number

    def _error(self, problem: str) -> InputError:
        return InputError(f"Line {self.line} of {self.sheet.path} {problem}.")
