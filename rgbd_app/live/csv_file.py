"""Tables for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from rgbd_app.outputs import OutputKind
from rgbd_app.text import spreadsheet_cell


def write_csv(
    kind: OutputKind, path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Text is never taken for a formula, a float has three decimals, and None is empty."""
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_cell, row) for row in rows)])
    with kind.writing(path) as stream:
        # The mark tells Excel that it is UTF-8, which a file's name need not be.
        stream.write(text.getvalue().encode("utf-8-sig", errors="backslashreplace"))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.3f}"
    return spreadsheet_cell(value) if isinstance(value, str) else value
