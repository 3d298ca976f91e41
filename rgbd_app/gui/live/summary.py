"""The error analysis in numbers: each outcome's count, and who is taken for whom."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from rgbd_app.evaluation.answers import Answer
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.mistakes import confusions, tally
from rgbd_app.evaluation.trial import Trial
from rgbd_app.gui.live.analysis import ErrorAnalysis
from rgbd_app.gui.live.confusion_view import ConfusionView
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import Label
from rgbd_app.text import counted


def tally_line(answers: Iterable[Answer]) -> str:
    counts = tally(answers).items()
    right = sum(count for outcome, count in counts if outcome.is_right)
    wrong = sum(count for outcome, count in counts if outcome.is_mistake)
    if not right + wrong:
        return "No probes"
    return f"{right:,} of {right + wrong:,} right, {counted(wrong, 'mistake')}"


def _rank_1(trial: Trial) -> str:
    if not (trial.probes and trial.people and trial.known.any()):
        return ""
    result = Identification("", "", [trial])
    rate, people = result.accuracy, counted(result.n_people, "person", "people")
    return (
        f" Rank-1 is {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%}), "
        f"on {counted(result.n_probes, 'probe')} of {people}."
    )


class SummaryDialog(dialogs.Dialog):
    """A click on a row asks for its pictures: with a person or None, and an outcome or None."""

    picked = Signal(object, object)

    def __init__(self, parent: QWidget, analysis: ErrorAnalysis) -> None:
        self._analysis, self._line = analysis, Label(wrap=True)
        self.outcomes = _table("Outcome", "Probes")
        self.confusions = _table("Person", "Taken for", "Named", "Ranked first")
        self._export = button(
            "Export…", self._choose_file, icon="export", tip="A row for each still or take"
        )
        hint = Label("Click a row to list its pictures.", "muted")
        self.picture = ConfusionView()
        tables = row(column(self.outcomes, self.confusions, hint), self.picture)
        title = "Errors in this data set"
        super().__init__(parent, title, self._line, tables, others=[self._export])
        self.resize(900, 456)
        for table in (self.outcomes, self.confusions):
            table.itemClicked.connect(self._pick)
            table.itemActivated.connect(self._pick)
        analysis.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        answers = [each.scored.answer for each in self._analysis.takes]
        trial, complete = self._analysis.trial(), self._analysis.complete
        self._line.setText(tally_line(answers) + ("." if complete else " so far.") + _rank_1(trial))
        self.picture.show_confusions(confused := confusions(trial))
        self._export.setEnabled(complete)
        self.outcomes.clear()
        self.confusions.clear()
        for outcome, count in tally(answers).items():
            _add(self.outcomes, [outcome.label, f"{count:,}"], (None, outcome))
        for each in confused:
            _add(self.confusions, list(map(str, each)), (each.subject, None))

    def _pick(self, item: QTreeWidgetItem) -> None:
        self.picked.emit(*item.data(0, Qt.ItemDataRole.UserRole))
        self.accept()

    def _choose_file(self) -> None:
        def export(path: Path) -> None:
            self._analysis.export(path)
            self.accept()

        name = self._analysis.state.suggested_path("probes.csv")
        dialogs.choose_save(self, "Export every probe", name, "CSV (*.csv)", export)


def _table(*headings: str) -> QTreeWidget:
    table = QTreeWidget()
    table.setRootIsDecorated(False)
    table.setAccessibleName(headings[0])
    table.setHeaderLabels(headings)
    table.header().setStretchLastSection(False)
    table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    for names in range(len(headings) // 2):
        table.header().setSectionResizeMode(names, QHeaderView.ResizeMode.Stretch)
    return table


def _add(table: QTreeWidget, cells: Sequence[str], wish: tuple) -> None:
    QTreeWidgetItem(table, cells).setData(0, Qt.ItemDataRole.UserRole, wish)
