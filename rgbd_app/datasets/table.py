"""CSV tables as people and spreadsheets save them."""

import codecs
import csv
import io
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.checks import reading

MAX_TABLE_MB = 64  # about five hours of recording at 30 frames a second
MAX_TABLE_LINES = 1_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")  # these are refused, with the remedy
_SAVE_AS_CSV = 'save it as CSV in UTF-8, which Excel calls "CSV UTF-8"'
_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 50
_MAX_HEADING_CHARS = 100_000  # below the csv module's limit on one cell
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN_NUMBER = re.compile(r"0\.\d+|\d{1,18}(\.(\d{1,2}|\d{4,}))?|\d{4,18}\.\d{3}")


class TableRow(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class TextTable:
    """A table of text. `columns` are in lower case, and `rows` has no header or empty rows."""

    columns: list[str]
    rows: list[TableRow]
    delimiter: str
    ends_in_newline: bool


def read_table(
    path: Path, keys: Collection[str], is_like_key: Callable[[str], bool] = lambda _: False
) -> TextTable:
    """Read a table. Its header is the first row with a cell that is in `keys` or is like one."""
    with reading(path, MAX_TABLE_MB):
        content = path.read_bytes()
    not_utf_8 = InputError(f"{path} is a workbook, or text that is not UTF-8; {_SAVE_AS_CSV}.")
    try:
        # Unlike `decode`, this allows a last character that a crash cut in two.
        text, n_decoded = codecs.utf_8_decode(content)
    except UnicodeDecodeError:
        raise not_utf_8 from None
    ends_mid_character = n_decoded < len(content)
    text = text.removeprefix("\ufeff").rstrip("\0") + ("\ufffd" if ends_mid_character else "")
    if max(text.count("\n"), text.count("\r")) > MAX_TABLE_LINES:
        raise InputError(f"{path} is over the limit of {MAX_TABLE_LINES:,} rows; split it.")
    headers = [
        header
        for mark in _DELIMITERS
        if mark == "," or mark in text
        for header in _headers(text, mark, lambda name: name in keys or is_like_key(name))
    ]
    if not headers:
        raise InputError(
            f"{path} has no column named {' or '.join(keys)} in its first {_MAX_TITLE_ROWS} rows; "
            f"put a header row that names one at the top, and {_SAVE_AS_CSV}."
        )
    delimiter, header = max(headers, key=lambda found: sum(map(bool, found[1].cells)))
    try:
        rows = [row for row in _rows(text, delimiter) if row.line > header.line]
    except csv.Error as error:
        raise InputError(f"{path} cannot be read ({error}); look for an unclosed quote.") from error
    ends_in_newline = text.endswith(("\n", "\r"))
    if ends_mid_character and rows and len(rows[-1].cells) >= len(header.cells):
        raise not_utf_8  # a crash would have cut the row short too
    if rows and ends_in_newline and rows[-1].cells[-1].endswith(("\n", "\r")):
        raise InputError(f"{path} has a quote that is never closed; close or remove it.")
    rows = [row for row in rows if row.cells != header.cells]  # left by joining two files
    return TextTable(list(map(_column_name, header.cells)), rows, delimiter, ends_in_newline)


def _rows(text: str, delimiter: str) -> Iterator[TableRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return (TableRow(reader.line_num, cells) for cells in reader if "".join(cells).strip())


def _headers(
    text: str, delimiter: str, is_key: Callable[[str], bool]
) -> Iterator[tuple[str, TableRow]]:
    for row in islice(_rows(text[:_MAX_HEADING_CHARS], delimiter), _MAX_TITLE_ROWS):
        if any(is_key(_column_name(cell)) for cell in row.cells):
            yield delimiter, row
            if sum(map(bool, row.cells)) > 1:  # one word alone may be a title
                return


def decimal_marks(numbers: Iterable[str], delimiter: str) -> set[str]:
    """The decimal marks of a table's unambiguous numbers, or else any but its delimiter."""
    plain = (text for text in numbers if not _MAYBE_THOUSANDS.fullmatch(text))
    return {_last_mark(text) for text in plain} - {""} or set(".,") - {delimiter}


def is_plain_number(text: str) -> bool:
    """Whether `float` reads the text correctly, whatever the table's decimal mark."""
    return _PLAIN_NUMBER.fullmatch(text) is not None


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


@lru_cache(maxsize=256)
def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold()).replace("colour", "color")
