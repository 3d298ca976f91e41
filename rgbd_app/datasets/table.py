"""CSV tables as people and spreadsheets save them."""

import codecs
import csv
import io
import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rgbd_app.errors import InputError
from rgbd_app.imaging.files import reading

MAX_TABLE_MB = 64  # about five hours of recording at 30 frames a second
_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 50
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """`columns` are folded by `_column_name`. `rows` leaves out the header and empty rows."""

    columns: list[str]
    rows: list[Row]
    delimiter: str
    ends_in_newline: bool


def read_table(path: Path, keys: Collection[str]) -> Table:
    """The table in `path` whose header is the first row to name a column in `keys`."""
    with reading(path, MAX_TABLE_MB):
        # An incremental decoder drops a last character that a crash cut in two.
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(path.read_bytes()).rstrip("\0")
    tables = []
    for delimiter in _DELIMITERS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in islice(rows, _MAX_TITLE_ROWS):
                columns = [_column_name(cell) for cell in cells]
                if any(column in keys for column in columns):
                    tables.append((columns, rows))
                    break
        except csv.Error:
            continue
    if not tables:
        raise InputError(
            f"{path} has no column named {' or '.join(keys)}; add a header row that names one."
        )
    columns, rows = max(tables, key=lambda table: len(table[0]))
    try:
        body = [Row(rows.line_num, cells) for cells in rows if "".join(cells).strip()]
    except csv.Error as error:
        raise InputError(
            f"{path} cannot be read at line {rows.line_num} ({error}); look for an unclosed quote."
        ) from error
    return Table(columns, body, rows.dialect.delimiter, text.endswith(("\n", "\r")))


def decimal_marks(numbers: Iterable[str], delimiter: str) -> set[str]:
    """The decimal marks that a table's unambiguous numbers use, or else that its delimiter fits."""
    plain = (text for text in numbers if not _MAYBE_THOUSANDS.fullmatch(text))
    return {_last_mark(text) for text in plain} - {""} or set(".,") - {delimiter}


def parse_number(text: str, marks: Collection[str]) -> float:
    """A finite number with a decimal point or comma. The `ValueError` says what is wrong."""
    mark = _last_mark(text)
    if mark not in marks and _MAYBE_THOUSANDS.fullmatch(text):
        raise ValueError("could be thousands or a decimal; write it with no thousands separator")
    digits = "".join(text.split()).replace("\N{MINUS SIGN}", "-")
    digits = digits.replace(".", "").replace(",", ".") if mark == "," else digits.replace(",", "")
    try:
        number = float(digits)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("is not a number; correct it or leave the cell empty")
    return number


def _last_mark(text: str) -> str:
    place = max(text.rfind("."), text.rfind(","))
    return text[place] if place >= 0 else ""


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold()).replace("colour", "color")
