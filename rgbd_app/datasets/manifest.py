"""The manifest, a CSV file with a row for each frame: its name, and how it is written.

manifest_reader.py reads it, and docs/formats.md describes it.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict

from rgbd_app.datasets.columns import FOLDER_COLUMNS, IMAGES, NUMBERS, TEXTS
from rgbd_app.datasets.sample import Cells, Labels
from rgbd_app.datasets.table import WORKBOOK_SUFFIXES
from rgbd_app.imaging.camera import Camera
from rgbd_app.text import spreadsheet_cell

MANIFEST_NAME = "manifest.csv"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
# A recording has depth_scale last, and always with its default value. So a row that a crash cut
# short either has too few cells, which the reader notices, or means the same as the whole row.
_COLUMNS = (*TEXTS, *NUMBERS)
MANIFEST_HEADER = ",".join(_COLUMNS) + "\n"
# Version 0.1 wrote no infrared column.
RECORDED_HEADERS = (_COLUMNS, tuple(name for name in _COLUMNS if name != "infrared"))
# A folder's manifest has these even if they are empty, because users often fill them in.
_USUAL_COLUMNS = ("subject", "condition", "session", *IMAGES, "fx", "fy", "cx", "cy", "depth_scale")


def find_manifest(names: Iterable[str]) -> str | None:
    """The manifest among the names of one folder's files. Text is preferred to a workbook."""
    by_lower_case = {name.lower(): name for name in names}
    for suffix in TABLE_SUFFIXES:
        if name := by_lower_case.get(f"manifest{suffix}"):
            return name
    return None


def is_recorded(path: str) -> bool:
    """Whether the manifest has the header of a recording or an export."""
    # A folder may hold thousands of recordings, and making a Path for each would be slow.
    with suppress(OSError), open(path, "rb") as stream:  # noqa: PTH123
        header = stream.readline(len(MANIFEST_HEADER) + 1).decode(errors="replace")
        return tuple(header.rstrip().split(",")) in RECORDED_HEADERS
    return False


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
    cells += [_cell(name, numbers.get(name)) for name in NUMBERS[:-1]]
    return ",".join([*cells, "1"]) + "\n"


def manifest_text(rows: Sequence[Cells]) -> str:
    """A whole manifest for these rows."""
    return "".join(",".join(map(_quoted, cells)) + "\n" for cells in manifest_cells(rows))


def manifest_cells(rows: Sequence[Cells]) -> list[list[str]]:
    """The header and then each row, as text. Rare columns appear only if a row fills them."""
    filled = {name for row in rows for name, value in row.items() if value is not None}
    filled.update(_USUAL_COLUMNS)
    header = [name for name in (*_COLUMNS, *FOLDER_COLUMNS) if name in filled]
    return [header, *([_cell(name, row.get(name)) for name in header] for row in rows)]


def _cell(column: str, value: str | float | None) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return repr(float(value))
    if column in IMAGES and value[0].isspace():
        value = f"./{value}"  # the reader strips a cell's outer spaces
    return spreadsheet_cell(value)


def _quoted(cell: str) -> str:
    """Unlike the csv module, this also quotes the separators of other countries' spreadsheets."""
    return '"{}"'.format(cell.replace('"', '""')) if set(cell) & set(',;|"\t\r\n') else cell
