"""Runs evaluations from the window, and lists, shows, exports and deletes the kept runs."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QSizePolicy, QStackedWidget, QWidget

from rgbd_app.evaluation import runs
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.export import write_answers
from rgbd_app.evaluation.figures import write_figures
from rgbd_app.evaluation.report import write_report
from rgbd_app.evaluation.roles import Roles
from rgbd_app.gui.models import work
from rgbd_app.gui.models.evaluation_dialog import EvaluationDialog
from rgbd_app.gui.models.evaluation_form import EvaluationChoices, EvaluationRequest, read_choices
from rgbd_app.gui.models.progress_panel import ProgressPanel
from rgbd_app.gui.models.run_tables import RunTables
from rgbd_app.gui.models.run_view import RunView
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import button, column, icon_button, row
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.gui.work.process import in_process
from rgbd_app.gui.work.tasks import Latest, Task


class Evaluator(QWidget):
    """The kept runs, and the one that is open. `only_of` limits the list to one data set."""

    def __init__(self, state: AppState, empty: EmptyState) -> None:
        super().__init__()
        self._state = state
        self.only_of: Path | None = None
        self._runs: list[runs.KeptRun] = []
        self._shown: tuple[Path, RunTables] | None = None
        self._listing, self._opening = Latest(state.tasks), Latest(state.tasks)
        self.job, self.view, self.runs = ProgressPanel(state), RunView(state), QComboBox()
        self.runs.setAccessibleName("Kept runs")
        self.runs.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._save = button("Save Report…", self._ask_for_report, tip="One HTML page")
        self._figures = icon_button(
            "chart",
            "Save the plots as SVG and PDF, and the tables as CSV and LaTeX",
            self._ask_for_figures,
        )
        self._export = icon_button("export", "Export every probe’s row", self._ask_for_rows)
        delete = icon_button("delete", "Delete this run", self._ask_to_delete)
        self._bar, bar = QWidget(), row(self.runs, self._save, self._figures, self._export, delete)
        bar.setStretch(0, 1)
        self._bar.setLayout(bar)
        self._pages = QStackedWidget()
        self._pages.addWidget(empty)
        self._pages.addWidget(self.view)
        layout = column(self.job, self._bar, self._pages, gap=6)
        layout.setStretch(2, 1)
        self.setLayout(layout)

        self.runs.activated.connect(self._open)
        state.people_left.connect(lambda _: self.refresh())
        self._list([], None)

    def start(self, request: EvaluationRequest) -> None:
        if not self.job.busy:
            self.job.start(
                in_process(work.evaluate_and_keep, request), "Evaluating", self._finished
            )

    def ask(self, data: Path, model: Path | None, roles: Roles) -> None:
        """Open the dialog of choices, with `model` ticked, or else the current model."""

        def offer(choices: EvaluationChoices) -> None:
            self.job.say("")
            EvaluationDialog(self, choices, model, roles, self.start).open()

        if not self.job.busy:
            self.job.start(lambda _: read_choices(data), "Reading the data", offer)

    def refresh(self, wanted: Path | None = None) -> None:
        self._listing.start(
            lambda _: runs.list_runs(), done=lambda found: self._list(found, wanted)
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()  # A command may have kept or deleted a run.

    def _finished(self, path: Path) -> None:
        self.job.say("")
        self.refresh(path)

    def _list(self, found: list[runs.KeptRun], wanted: Path | None) -> None:
        self._runs = [run for run in found if self.only_of in (None, Path(run.data))]
        paths, shown = [run.path for run in self._runs], self._shown and self._shown[0]
        self.runs.clear()
        self.runs.addItems([run.title for run in self._runs])
        self._bar.setVisible(bool(paths))
        wanted = wanted or shown
        self.runs.setCurrentIndex(paths.index(wanted) if wanted in paths else 0)
        if shown not in paths:
            self._show(None)
        if paths and paths[self.runs.currentIndex()] != shown:
            self._open(self.runs.currentIndex())

    def _open(self, index: int) -> None:
        path = self._runs[index].path

        def read(task: Task) -> tuple[Path, RunTables]:
            return path, RunTables(runs.open_run(path))

        def fail(why: str) -> None:
            self._show(None)
            self.job.say(why, "bad")

        self._opening.start(read, done=self._show, failed=fail)

    def _show(self, shown: tuple[Path, RunTables] | None) -> None:
        self._opening.cancel()
        self._shown = shown
        self.view.show_run(shown[1] if shown else None)
        self._pages.setCurrentIndex(int(shown is not None))
        for each in (self._save, self._figures, self._export):
            each.setEnabled(shown is not None)

    def _ask_for_report(self) -> None:
        self._ask_where("Save the report", "report.html", "Web pages (*.html)", write_report)

    def _ask_for_rows(self) -> None:
        self._ask_where("Export the probes", "probes.csv", "Tables (*.csv)", write_answers)

    def _ask_for_figures(self) -> None:
        self._ask_where("Save the plots and tables in a folder", "", None, write_figures)

    def _ask_where(
        self, title: str, name: str, kinds: str | None, write: Callable[[Evaluation, Path], object]
    ) -> None:
        """Ask for a file of one of `kinds`, or for a folder if that is None, and write to it."""
        assert self._shown is not None
        evaluation = self._shown[1].evaluation

        def save(path: Path) -> None:
            self._state.tasks.start(
                lambda task: write(evaluation, path),
                title=f"Writing {path.name}",
                done=lambda _: self._state.notify(f"Saved {path.name}.", "good"),
            )

        data = Path(evaluation.sources[0]) if evaluation.sources else None
        suggested = self._state.suggested_path(name, data)
        if kinds:
            dialogs.choose_save(self, title, suggested, kinds, save)
        else:
            dialogs.choose_folder(self, title, save, suggested)

    def _ask_to_delete(self) -> None:
        run = self._runs[self.runs.currentIndex()]

        def delete() -> None:
            self._state.tasks.start(
                lambda _: run.path.unlink(missing_ok=True), done=lambda _: self.refresh()
            )

        dialogs.confirm(self, "Delete this run?", run.title, "Delete", delete, danger=True)
