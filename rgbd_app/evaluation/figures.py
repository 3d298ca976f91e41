"""A report's parts as files for a paper: plots as SVG and PDF, tables as CSV and LaTeX."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from rgbd_app.errors import InputError
from rgbd_app.evaluation import report
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.tables import (
    NumberCell,
    Table,
    heading,
    left_out_table,
    settings_table,
    tables,
)
from rgbd_app.outputs import PLOT_PDF, PLOT_SVG, TABLE_CSV, TABLE_TEX, can_write_in
from rgbd_app.paths import expanded
from rgbd_app.text import file_stem, latex_text, spreadsheet_cell

_KINDS = {"svg": PLOT_SVG, "pdf": PLOT_PDF, "csv": TABLE_CSV, "tex": TABLE_TEX}
_LONGEST_UNWRAPPED = 45  # characters in a LaTeX cell


def check_figures_folder(folder: Path) -> None:
    """Raise if the folder cannot be written to. Call this before the evaluation."""
    if not can_write_in(folder):
        raise InputError(f"Cannot write to {folder}; name a folder that is writable or new.")


def write_figures(evaluation: Evaluation, folder: str | Path) -> list[Path]:
    """Write the report's plots and tables into `folder`, and return their paths.

    Each file is named after its title. Nothing is written if that would replace a file of another
    kind.
    """
    folder = expanded(folder)
    check_figures_folder(folder)
    files, taken = {}, set[str]()
    for title, contents in _parts(evaluation):
        stem = base = file_stem(title.lower())
        numbers = count(2)
        while stem in taken:
            stem = f"{base}-{next(numbers)}"
        taken.add(stem)
        for suffix, content in contents.items():
            path = folder / f"{stem}.{suffix}"
            _KINDS[suffix].check(path)
            files[path] = _KINDS[suffix], content
    for path, (kind, content) in files.items():
        with kind.writing(path) as stream:
            stream.write(content)
    return list(files)


def _parts(evaluation: Evaluation) -> Iterator[tuple[str, dict[str, bytes]]]:
    from rgbd_app.evaluation.plots import rendered

    notes = heading(evaluation), *evaluation.warnings, *evaluation.notes
    settings = settings_table(evaluation.results)
    for table in (
        *tables(evaluation),
        *(each for task in report.breakdowns(evaluation).values() for each in task),
        *([settings] if settings.rows else []),
        left_out_table(evaluation),
        Table("Notes", ["Note"], [[note] for note in notes]),
    ):
        caption = " ".join(filter(None, [f"{table.title}.", table.basis, *evaluation.warnings]))
        yield (
            table.title.removesuffix("(95% interval)"),
            {
                "csv": _csv(table, caption).encode("utf-8-sig", errors="backslashreplace"),
                "tex": _latex(table, caption).encode(errors="backslashreplace"),
            },
        )
    for title, figure in report.titled_plots(evaluation):
        yield title, {format: rendered(figure, format) for format in ("svg", "pdf")}


def _csv(table: Table, caption: str) -> str:
    """The table as CSV. The caption is in the first column, and each interval has two more."""
    lines: list[list[object]] = [["rgbd-app table"]]
    lines += [[spreadsheet_cell(caption)] for _ in table.rows]
    for name, *cells in zip(table.header, *table.rows, strict=True):
        width = max((len(each.values) for each in cells if isinstance(each, NumberCell)), default=0)
        lines[0] += [spreadsheet_cell(name + end) for end in ("", " low", " high")[: width or 1]]
        for line, cell in zip(lines[1:], cells, strict=True):
            if isinstance(cell, NumberCell):
                line += [round(value, 6) for value in cell.values]
            else:  # In a column of numbers, text only marks a missing value.
                line += [""] * width or [spreadsheet_cell(cell)]
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue()


def _latex(table: Table, caption: str) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(latex_text, cells)) + r" \\"

    def alignment(cells: Sequence[str]) -> str:
        if any(isinstance(each, NumberCell) for each in cells):
            return "r"
        return r"p{0.6\linewidth}" if max(map(len, cells)) > _LONGEST_UNWRAPPED else "l"

    columns = "".join(map(alignment, zip(table.header, *table.rows, strict=True)))
    lines = [
        r"% A table made by rgbd-app. It needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{latex_text(caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", line(table.header), r"\midrule", *map(line, table.rows), r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
