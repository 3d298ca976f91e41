"""The text that the window shows for one evaluation."""

from collections.abc import Sequence
from typing import NamedTuple

from rgbd_app.evaluation import tables
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.measures import PAIRING
from rgbd_app.evaluation.results import Result
from rgbd_app.text import counted


class TableText(NamedTuple):
    """A table's text. `columns` maps each heading to its tooltip."""

    columns: dict[str, str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


class RunTables:
    """The tables and notes of an evaluation, with its `results` grouped by pairing.

    Computing the intervals and paired tests is slow, so make this outside the Qt thread.
    """

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        tasks = tables.distinct(evaluation.results, "task")
        self.results = sorted(evaluation.results, key=lambda each: tasks.index(each.task))
        self._measures = [each for kind in tables.measures(self.results) for each in kind]
        self.figures = self._figures()
        self.by_frame = _with_caption(tables.frames_table(self.results))
        self.differences = _with_caption(tables.differences_table(self.results))
        meanings = "\n".join(f"{each.label}: {each.meaning}" for each in self._measures)
        self.notes = "\n\n".join([*tables.left_out(evaluation), *evaluation.notes, meanings])

    def breakdown(self, result: Result, aspect: str) -> TableText:
        """The probes of the result's pairing, grouped by one of `ASPECTS`."""
        table = tables.breakdown_table(self.results, result.task, aspect)
        headings = [*table.header[:2], *(f"{each} (%)" for each in table.header[2:])]
        # A heading such as "dense: Named" takes two lines, with the model above the measure.
        headings = ["\n".join(each.rsplit(": ", 1)) for each in headings]
        return TableText(dict.fromkeys(headings, ""), table.rows)

    def _figures(self) -> TableText:
        columns = {
            PAIRING: "What people were enrolled with, and what they were then shown in",
            "Model": "",
            "Probes": "",
            **{each.label: each.meaning for each in self._measures},
        }
        rows = [
            [each.task, each.method, f"{each.n_probes:,}"]
            + [tables.cell(each, measure) for measure in self._measures]
            for each in self.results
        ]
        people = {person for person, _ in tables.left_out_table(self.evaluation).rows}
        left_out = f"Left out: {counted(len(people), 'person', 'people')}; see Notes."
        caption = f"{tables.basis(self.results)} {left_out if people else tables.NOBODY_LEFT_OUT}"
        return TableText(columns, rows, caption)


def _with_caption(table: tables.Table) -> TableText:
    return TableText(dict.fromkeys(table.header, ""), table.rows, f"{table.title}. {table.basis}")
