"""Writing a table as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from rgbd_app.outputs import OutputKind
from rgbd_app.text import spreadsheet_cell


def write_csv(
    kind: OutputKind, path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write a table whose text is never taken for a formula.

    A float has three decimals, and None is an empty cell.
    """
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_cell, row) for row in rows)])
    with kind.writing(path) as stream:
        # The byte order mark tells Excel that this is UTF-8. A cell may hold a file name that is
        # not valid Unicode, so such characters are escaped.
        stream.write(text.getvalue().encode("utf-8-sig", errors="backslashreplace"))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.3f}"
    return spreadsheet_cell(value) if isinstance(value, str) else value
