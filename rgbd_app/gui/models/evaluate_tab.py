"""Measuring the selected model on a labelled data set."""

from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QWidget

from rgbd_app.evaluation.report import write_report
from rgbd_app.evaluation.results import Evaluation
from rgbd_app.gui.models import work
from rgbd_app.gui.models.data_field import DataField
from rgbd_app.gui.models.job import Job
from rgbd_app.gui.models.score_plots import ScorePlots
from rgbd_app.gui.models.table import Table
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import Card, button, column, row
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.process import in_process
from rgbd_app.model.store import ModelEntry
from rgbd_app.text import counted

_COLUMNS = {
    "Gallery → probe": "What people were enrolled with, and what they were then shown in",
    "Rank-1 (%)": "Probes whose best match is the right person, with a 95% interval",
    "Identified (%)": "Probes named rightly at the threshold that admits 1% of strangers",
    "EER (%)": "The rate at which false accepts equal false rejects",
    "Failed (%)": "Probes in which no face could be encoded; they count as wrong",
}


class EvaluateTab(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._entry: ModelEntry | None = None
        self._evaluation: Evaluation | None = None
        self.data, self.job = DataField(), Job(state)
        self._start = button("Evaluate", self._evaluate, icon="chart", role="primary")
        self._save = button("Save Report…", self._ask_where, icon="export", tip="One HTML page")

        self.table, self.plots = Table("Results", _COLUMNS, selectable=True), ScorePlots()
        self._notes = Label(role="muted", wrap=True)
        results, layout = QWidget(), column(self.table, self.plots, self._notes)
        layout.setStretch(1, 1)
        results.setLayout(layout)
        self._pages = QStackedWidget()
        self._empty = EmptyState(
            "chart",
            "",
            "Choose a labelled data set and press Evaluate. One capture of each person is "
            "enrolled, and the rest are identified. Your gallery is not touched.",
        )
        self._pages.addWidget(self._empty)
        self._pages.addWidget(results)
        card = Card("", row(self.data, self._start, self._save), self.job, self._pages)
        card.body.setStretch(2, 1)
        self.setLayout(row(card))
        self.setFocusProxy(self.data.field)

        self.data.field.returnPressed.connect(self._start.click)
        self.job.busy_changed.connect(self._update)
        self.table.itemSelectionChanged.connect(self._plot)
        self._update()

    def set_entry(self, entry: ModelEntry) -> None:
        self._entry = entry
        self._empty.title.setText(f"How accurate is {entry.path.stem} on your data?")
        self._update()

    def _update(self) -> None:
        self._start.setEnabled(self._entry is not None and not self.job.busy)
        self._save.setEnabled(self._evaluation is not None)

    def _evaluate(self) -> None:
        entry, data = self._entry, self.data.path
        assert entry is not None
        if data is None:
            self.job.say("No data set is chosen; choose its folder first.", "bad")
            return
        self._evaluation = None
        self._pages.setCurrentIndex(0)
        self.job.start(
            in_process(work.evaluate, entry.path, data),
            "Evaluating",
            lambda evaluation: self._show(entry.name, evaluation),
        )

    def _show(self, model: str, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        probes = max(each.n_probes for each in evaluation.results)
        self.job.say(f"{model} on {evaluation.dataset}: {counted(probes, 'probe')}", "heading")
        self._notes.setText(" ".join(evaluation.notes))
        self._notes.setVisible(bool(evaluation.notes))
        self.table.set_rows(
            [
                (each.task, *map(str, (each.accuracy, each.identified, each.eer, each.failures)))
                for each in evaluation.results
            ]
        )
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        self._pages.setCurrentIndex(1)

    def _plot(self) -> None:
        if self._evaluation and self.table.selectedItems():
            results = self._evaluation.results
            self.plots.show_results(results, results[self.table.selectedIndexes()[0].row()])

    def _ask_where(self) -> None:
        evaluation = self._evaluation
        assert evaluation is not None

        def save(path: Path) -> None:
            self._state.tasks.start(
                lambda task: write_report(evaluation, path),
                title="Writing the report",
                done=lambda _: self._state.notify(f"Saved {path.name}.", "good"),
            )

        dialogs.choose_save(self, "Save the report", "report.html", "Web pages (*.html)", save)
