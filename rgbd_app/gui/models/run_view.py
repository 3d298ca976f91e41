"""One evaluation: its figures, plots, breakdowns and mistakes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QSizePolicy, QStackedWidget, QWidget

from rgbd_app.evaluation import tables
from rgbd_app.evaluation.breakdown import ASPECTS
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.measures import PAIRING
from rgbd_app.evaluation.results import Result
from rgbd_app.gui.models.mistakes import Mistakes
from rgbd_app.gui.models.score_plots import ScorePlots
from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Segments, column, row
from rgbd_app.gui.widgets.text import Label
from rgbd_app.text import counted


class RunView(QWidget):
    """The row that is selected among the figures is the one that the other pages are about."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._evaluation: Evaluation | None = None
        self._results: list[Result] = []
        self._warning = Label(role="badge", wrap=True)
        self._warning.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.figures = TableView("Figures", {}, selectable=True, scrolls=True)
        self.breakdown = TableView("Breakdown", {}, scrolls=True)
        self.differences = TableView("Differences", {}, scrolls=True)
        self.by_frame = TableView("Figures frame by frame", {}, scrolls=True)
        self.basis = Label(role="muted", wrap=True)
        self._bases: dict[QWidget, str] = {}
        self.plots, self.mistakes = ScorePlots(), Mistakes(state)
        self._notes = QPlainTextEdit(readOnly=True)
        self._notes.setAccessibleName("Notes")
        self._pages = {
            "Figures": self.figures,
            "By Frame": self.by_frame,
            "Differences": self.differences,
            "Plots": self.plots,
            "Breakdown": self.breakdown,
            "Mistakes": self.mistakes,
            "Notes": self._notes,
        }
        self.tabs = Segments("Part", {name: name for name in self._pages}, "tab")
        self._stack, self.result, self.aspect = QStackedWidget(), QComboBox(), QComboBox()
        for page in self._pages.values():
            self._stack.addWidget(page)
        self._stack.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumHeight(self.plots.minimumSizeHint().height())
        self.result.setAccessibleName("Model and pairing")
        self.result.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.result.setMinimumWidth(90)
        self.aspect.setAccessibleName("Break down by")
        self.aspect.addItems([f"By {each}" for each in ASPECTS])
        self._unit = Label("% (95% interval)", "muted")
        choices, foot = row(self.result, self.aspect, None), row(self.basis, self._unit)
        foot.setStretch(0, 1)
        layout = column(self._warning, row(self.tabs, None), choices, self._stack, foot, gap=4)
        layout.setStretch(3, 1)
        self.setLayout(layout)

        self.tabs.chosen.connect(self._fill)
        self.aspect.activated.connect(self._fill)
        self.result.activated.connect(self._fill)
        self.figures.itemSelectionChanged.connect(self._follow_selection)
        self._fill()

    def show_evaluation(self, evaluation: Evaluation | None) -> None:
        """None forgets the last one, with the names in it."""
        self._evaluation, self._results = evaluation, []
        for table in (self.figures, self.by_frame, self.differences, self.breakdown):
            table.clear()
        for each in (self.mistakes.table, self._notes, self.result, self.basis):
            each.clear()
        if evaluation is None:
            self.mistakes.forget()
            return
        self._warning.setText(" ".join(evaluation.warnings))
        self._warning.setVisible(bool(evaluation.warnings))
        tasks = tables.distinct(evaluation.results, "task")
        self._results = sorted(evaluation.results, key=lambda each: tasks.index(each.task))
        self.result.addItems([f"{each.method}: {each.task}" for each in self._results])
        measures = [each for kind in tables.measures(self._results) for each in kind]
        self.figures.set_columns(
            {
                PAIRING: "What people were enrolled with, and what they were then shown in",
                "Model": "",
                "Probes": "",
                **{each.label: each.meaning for each in measures},
            }
        )
        self.figures.set_rows(
            [
                [each.task, each.method, f"{each.n_probes:,}"]
                + [tables.cell(each, measure) for measure in measures]
                for each in self._results
            ]
        )
        left_out = tables.left_out(evaluation)
        people = {person for person, _ in tables.left_out_table(evaluation).rows}
        who = f"Left out: {counted(len(people), 'person', 'people')}; see Notes."
        self._bases[self.figures] = (
            f"{tables.basis(self._results)} {who if people else left_out[0]}"
        )
        self._show_table("By Frame", self.by_frame, tables.frames_table(self._results))
        self._show_table("Differences", self.differences, tables.differences_table(self._results))
        meanings = [f"{each.label}: {each.meaning}" for each in measures]
        self._notes.setPlainText("\n\n".join([*left_out, *evaluation.notes, "\n".join(meanings)]))
        count = f" ({len(evaluation.notes)})" if evaluation.notes else ""
        self.tabs.buttons["Notes"].setText(f"Notes{count}")
        self._fill()

    def _show_table(self, tab: str, page: TableView, table: tables.Table) -> None:
        """A table without rows has no tab."""
        page.set_columns(dict.fromkeys(table.header, ""))
        page.set_rows(table.rows)
        self._bases[page] = f"{table.title}. {table.basis}"
        self.tabs.buttons[tab].setVisible(bool(table.rows))
        if not table.rows and self.tabs.current == tab:
            self.tabs.select("Figures")

    def _follow_selection(self) -> None:
        if chosen := self.figures.selectedIndexes():
            self.result.setCurrentIndex(chosen[0].row())

    def _fill(self) -> None:
        page = self._pages[self.tabs.current]
        self._stack.setCurrentWidget(page)
        self._unit.setVisible(page is self.figures)
        self.basis.setVisible(page in self._bases)
        self.basis.setText(self._bases.get(page, ""))
        self.aspect.setVisible(page is self.breakdown)
        self.result.setVisible(page in (self.plots, self.breakdown, self.mistakes))
        if self._evaluation is None:
            return
        chosen = self._results[self.result.currentIndex()]
        self.figures.setCurrentIndex(self.figures.model().index(self.result.currentIndex(), 0))
        if page is self.plots:
            self.plots.show_results(self._results, chosen)
        elif page is self.mistakes:
            self.mistakes.show_result(self._evaluation, chosen)
        elif page is self.breakdown:
            aspect = ASPECTS[self.aspect.currentIndex()]
            table = tables.breakdown_table(self._results, chosen.task, aspect)
            headings = [*table.header[:2], *(f"{each} (%)" for each in table.header[2:])]
            headings = ["\n".join(each.rsplit(": ", 1)) for each in headings]  # model, then measure
            self.breakdown.set_columns(dict.fromkeys(headings, ""))
            self.breakdown.set_rows(table.rows)
