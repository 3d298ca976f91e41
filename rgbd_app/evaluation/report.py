"""One HTML file that holds an evaluation's tables and plots, and loads nothing else."""

from base64 import b64encode
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from rgbd_app import __version__
from rgbd_app.evaluation.breakdown import ASPECTS
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.sweep import option_name, sweep_lines
from rgbd_app.evaluation.tables import (
    Table,
    breakdown_table,
    distinct,
    heading,
    left_out,
    measures,
    settings_table,
    tables,
)
from rgbd_app.outputs import REPORT
from rgbd_app.paths import expanded

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_report(evaluation: Evaluation, path: str | Path) -> None:
    """Write the evaluation's tables and plots as one HTML page."""
    from jinja2 import Template

    from rgbd_app.evaluation.plots import rendered

    REPORT.check(expanded(path))  # Fail before drawing the plots, which takes seconds.
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = Template(template, autoescape=True, trim_blocks=True).render(
        evaluation=evaluation,
        heading=heading(evaluation),
        left_out=left_out(evaluation),
        tables=tables(evaluation),
        breakdowns=breakdowns(evaluation),
        measures=[each for kind in measures(evaluation.results) for each in kind],
        plots=[
            (title, b64encode(rendered(plot, "svg")).decode())
            for title, plot in titled_plots(evaluation)
        ],
        settings=settings_table(evaluation.results),
        version=__version__,
    )
    with REPORT.writing(path) as stream:
        stream.write(page.encode(errors="backslashreplace"))


def breakdowns(evaluation: Evaluation) -> dict[str, list[Table]]:
    """The breakdown tables of each task. A table that would have a single row is left out."""
    results = evaluation.results
    decisions, _ = measures(results)
    if not decisions:
        return {}
    by_task = {}
    for task in distinct(results, "task"):
        found = (breakdown_table(results, task, aspect) for aspect in ASPECTS)
        by_task[task] = [table for table in found if len(table.rows) > 1]
    return by_task


def titled_plots(evaluation: Evaluation) -> Iterator[tuple[str, "Figure"]]:
    """Yield the report's plots with their titles.

    The tasks of a single method share one plot. With several methods, each task has its own.
    """
    from rgbd_app.evaluation import plots

    results = evaluation.results
    for setting, lines in sweep_lines(results).items():
        yield f"Sweep: {option_name(setting)}", plots.sweep(option_name(setting), lines)
    methods = distinct(results, "method")
    shared, varied = ("method", "task") if len(methods) == 1 else ("task", "method")
    styles = {name: index for index, name in enumerate(distinct(results, varied))}
    for title in distinct(results, shared):
        named = {getattr(each, varied): each for each in results if getattr(each, shared) == title}
        yield f"Curves: {title}", plots.curves(named, styles)
        yield f"Scores: {title}", plots.distributions(named)
