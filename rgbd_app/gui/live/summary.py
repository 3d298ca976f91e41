"""The error analysis in numbers: each outcome's count, and who is taken for whom."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from rgbd_app.evaluation.mistakes import confusions
from rgbd_app.gui.live.analysis import ErrorAnalysis
from rgbd_app.gui.live.confusion_view import ConfusionView
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import Label


class SummaryDialog(dialogs.Dialog):
    """The counts and confusions of the analysis. A click on a row emits `picked`, and closes it."""

    picked = Signal(object, object)  # the row's person or None, and its outcome or None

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
        results = self._analysis.results
        confused = confusions(results.trial())
        self._line.setText(results.summary())
        self.picture.show_confusions(confused)
        self._export.setEnabled(results.is_complete)
        self.outcomes.clear()
        self.confusions.clear()
        for outcome, count in results.counts().items():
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
    for index in range(len(headings) // 2):  # the first half hold words, and the rest numbers
        table.header().setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
    return table


def _add(table: QTreeWidget, cells: Sequence[str], picked: tuple) -> None:
    QTreeWidgetItem(table, cells).setData(0, Qt.ItemDataRole.UserRole, picked)
