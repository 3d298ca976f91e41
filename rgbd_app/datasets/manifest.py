"""The manifest: a CSV file with a row for each frame. docs/formats.md describes it."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import compress, pairwise
from pathlib import Path

from rgbd_app.datasets.columns import IMAGES, NUMBERS, TEXTS, Columns, find_columns, names_images
from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.datasets.table import (
    WORKBOOK_SUFFIXES,
    TableRow,
    TextTable,
    decimal_marks,
    is_plain_number,
    parse_number,
    read_table,
)
from rgbd_app.datasets.typed_numbers import RANGES
from rgbd_app.datasets.understanding import Cells, file_examples
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Camera, Orthographic, Pinhole
from rgbd_app.imaging.files import raw as raw_files
from rgbd_app.imaging.files.depth import read_depth
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.regridding import Size
from rgbd_app.text import counted, from_spreadsheet_cell, spreadsheet_cell

MANIFEST_NAME = "manifest.csv"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
PIXEL_BYTES = {
    "color": raw_files.COLOR_BYTES,
    "depth": raw_files.DEPTH_BYTES,
    "infrared": raw_files.INFRARED_BYTES,
}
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
# What a folder of pictures may need to say, and a recording never does. docs/folders.md has them.
_DEPTH_CAMERA = ("depth_fx", "depth_fy", "depth_cx", "depth_cy")
_FOLDER_COLUMNS = (
    *("recording", *_DEPTH_CAMERA, *(f"{kind}_format" for kind in IMAGES)),
    *("infrared_apart", "depth_dropped", "unpaired"),
)
_RAW_FORMAT = re.compile(r"(?i)(\d{1,5}) ?[x×] ?(\d{1,5})( BGR)?")


def find_manifest(names: Iterable[str]) -> str | None:
    """The manifest among one folder's files. Text comes before a workbook, which is refused."""
    found = {name.lower(): name for name in names}
    return next(filter(None, (found.get(f"manifest{suffix}") for suffix in TABLE_SUFFIXES)), None)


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
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise InputError(
            f'{path} is a workbook; save it from Excel as "CSV UTF-8", named {MANIFEST_NAME}.'
        )
    return _dataset(path, read_table(path, IMAGES, names_images), within)


def read_rows(folder: Path, rows: Sequence[Cells]) -> Dataset:
    """What `read_manifest` gives once `manifest_text(rows)` is saved in `folder`."""
    header, *lines = _as_cells(rows)
    table = TextTable(
        header, [TableRow(*each) for each in enumerate(lines, 2)], ",", ends_in_newline=True
    )
    return replace(_dataset(folder / MANIFEST_NAME, table, ""), layout="folder")


def manifest_text(rows: Sequence[Cells]) -> str:
    return "".join(",".join(map(_quoted, cells)) + "\n" for cells in _as_cells(rows))


def _as_cells(rows: Sequence[Cells]) -> list[list[str]]:
    """The header and the rows. The columns that people most often fill in are there if empty."""
    filled = {name for row in rows for name, value in row.items() if value is not None}
    filled |= {"subject", "condition", "session", *IMAGES, "fx", "fy", "cx", "cy", "depth_scale"}
    header = [name for name in (*_COLUMNS, *_FOLDER_COLUMNS) if name in filled]

    def cell(name: str, value: str | float | None) -> str:
        if not isinstance(value, str):
            return "" if value is None else repr(float(value))
        # A cell is read without its outer spaces, which a file's name may begin with.
        return spreadsheet_cell("./" * (name in IMAGES and value[0].isspace()) + value)

    return [header, *([cell(name, row.get(name)) for name in header] for row in rows)]


def _dataset(path: Path, table: TextTable, within: str) -> Dataset:
    places, notes = _find_places(path, table)
    if _was_cut_short(table):
        table.rows.pop()
        notes += (
            f"The last row of {posixpath.join(within, path.name)} was cut short, and is left out.",
        )
    sheet = _Sheet(path, table, places)
    times = [sheet.timestamp(cell) for cell in sheet.column("timestamp")]
    subjects, conditions, sessions = map(sheet.labels, ("subject", "condition", "session"))
    takes = sheet.labels("recording")
    videos = _videos(takes, times, subjects)
    plays = len(set(takes)) == len(videos) == 1
    depths = sheet.column("depth")
    sheet.expects_depth = plays and any(depths)
    prefix = within and f"{within}/"
    recordings = {take: (within or None) if plays else take and prefix + take for take in videos}
    files = (
        _label(color or depth or infrared)
        for color, depth, infrared in zip(*map(sheet.column, IMAGES), strict=True)
    )
    loaders = [_RowLoader(sheet, *row) for row in table.rows]
    samples = [
        Sample(
            Labels(
                file=file and prefix + file.replace("\\", "/"),
                subject=subject,
                condition=condition,
                session=session,
                recording=recordings.get(take),
            ),
            loader,
            time,
        )
        for loader, file, subject, condition, session, take, time in zip(
            loaders, files, subjects, conditions, sessions, takes, times, strict=True
        )
    ]
    if any(depth and not cx for depth, cx in zip(depths, sheet.column("cx"), strict=True)):
        notes += (NO_INTRINSICS,)
    if stills := sorted(filter(None, set(takes) - videos)):
        notes += (
            f"The recording {stills[0]} is read as stills, since a video has rising timestamps "
            "and at most one subject.",
        )
    unpaired = [loader.unpaired for loader in loaders] if "unpaired" in places else []
    if held := list(compress(samples, unpaired)):
        strays = list(dict.fromkeys(filter(None, unpaired)))
        sheet.refusal = (
            f"{counted(len(strays), 'depth file')} ({file_examples(strays)}) cannot be read with "
            f"a picture such as {held[0].labels.file}, so liveness cannot be checked; give each "
            "frame's files one name, time or row of a manifest, or choose colour alone (--use rgb)."
        )
        notes = (sheet.refusal, *notes)
    name = path.absolute().parent.name if find_manifest([path.name]) else path.stem
    refusal = sheet.refusal if held and len(held) == len(samples) else None
    return Dataset(name, "manifest", samples, plays, notes, any(depths), refusal)


def _find_places(path: Path, table: TextTable) -> Columns:
    """The columns that folders need count only under their own names."""
    own = {name: table.columns.index(name) for name in _FOLDER_COLUMNS if name in table.columns}
    if own:
        rows = [
            TableRow(
                line, ["" if place in own.values() else cell for place, cell in enumerate(cells)]
            )
            for line, cells in table.rows
        ]
        table = replace(table, rows=rows)
    places, notes = find_columns(path, table)
    return Columns(places | own, notes)


def _videos(
    takes: Sequence[str | None], times: Sequence[float | None], subjects: Sequence[str | None]
) -> set[str | None]:
    """Which of the recordings are video. The rows that name none count as one."""
    rows: dict[str | None, list[int]] = {}
    for row, take in enumerate(takes):
        rows.setdefault(take, []).append(row)
    return {
        take
        for take, own in rows.items()
        if _is_video([times[row] for row in own], (subjects[row] for row in own))
    }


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


def _was_cut_short(table: TextTable) -> bool:
    ours = tuple(table.columns) in (_COLUMNS, _FIRST_COLUMNS)
    if not (ours and table.rows) or table.ends_in_newline:
        return False
    return len(table.rows[-1].cells) < len(table.columns)


def _is_raw(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in raw_files.RAW_SUFFIXES


def _label(cell: str) -> str | None:
    if cell.isascii():
        return from_spreadsheet_cell(cell) or None
    text = unicodedata.normalize("NFC", from_spreadsheet_cell(cell))
    return text.replace("\N{NO-BREAK SPACE}", " ") or None


@dataclass(eq=False)
class _Sheet:
    """What all the rows of one manifest share."""

    path: Path
    table: TextTable
    places: dict[str, int]
    expects_depth: bool = False
    refusal: str = ""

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
        numbers = {cell for name in (*NUMBERS, *_DEPTH_CAMERA) for cell in self.column(name)}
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
        if use in (Use.RGBD, Use.IRD) and self.unpaired:
            raise InputError(self.sheet.refusal)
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
            expects_depth=self.sheet.expects_depth or self._is_yes("depth_dropped"),
        )
        return self._with_raw_readers(files, scale)(use)

    @property
    def unpaired(self) -> str | None:
        """Depth that may belong with this row. It holds the row back until the row is whole."""
        is_whole = self._text("depth") and (self._text("color") or self._text("infrared"))
        return None if is_whole else self._text("unpaired")

    def _with_raw_readers(self, files: FrameFiles, scale: float) -> FrameFiles:
        if _is_raw(files.color):
            is_bgr = (self._text("color_format") or "").upper().endswith("BGR")
            reader = partial(raw_files.read_raw_color, size=self._raw_size("color"), is_bgr=is_bgr)
            files = replace(files, color_reader=reader)
        if _is_raw(files.depth):
            reader = partial(raw_files.read_raw_depth, size=self._raw_size("depth"), scale=scale)
            files = replace(files, depth_reader=reader)
        if _is_raw(files.infrared):
            reader = partial(raw_files.read_raw_infrared, size=self._raw_size("infrared"))
            files = replace(files, infrared_reader=reader)
        return files

    def _raw_size(self, kind: str) -> Size | None:
        if not (text := self._text(f"{kind}_format")):
            return raw_files.raw_size(self._path(kind) or Path(), PIXEL_BYTES[kind], ())
        if not (stated := _RAW_FORMAT.fullmatch(text)):
            raise self._error(f'has {kind}_format "{text}"; give a size, such as 640x480')
        return int(stated[1]), int(stated[2])

    def _is_yes(self, column: str) -> bool:
        text = self._text(column) or "no"
        if text.lower() not in ("yes", "no"):
            raise self._error(f'has {column} "{text}"; write yes or no')
        return text.lower() == "yes"

    def _depth_camera(self) -> Pinhole | None:
        fx, fy, cx, cy = numbers = list(map(self._number, _DEPTH_CAMERA))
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
        return next(filter(os.path.exists, [*paths, self.sheet.path.parent / text]), paths[0])

    def _number(self, column: str) -> float | None:
        text = self._text(column)
        if not text:
            return None
        try:
            number = parse_number(text, self.sheet.decimal_marks)
        except ValueError as error:
            raise self._error(f'has {column} "{text}", which {error}') from None
        low, high, unit = RANGES.get(
            column.removeprefix("depth_") if column in _DEPTH_CAMERA else column,
            (number, number, ""),
        )
        if not low <= number <= high:
            raise self._error(f"has {column} {text}; give it in {unit}, from {low} to {high}")
        return number

    def _error(self, problem: str) -> InputError:
        return InputError(f"Line {self.line} of {self.sheet.path} {problem}.")
