"""One evaluation: its figures, plots, breakdowns and mistakes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QSizePolicy, QStackedWidget, QWidget

from rgbd_app.evaluation.breakdown import ASPECTS
from rgbd_app.gui.models.mistake_list import MistakeList
from rgbd_app.gui.models.mistakes import Mistakes
from rgbd_app.gui.models.run_tables import RunTables, TableText
from rgbd_app.gui.models.score_plots import ScorePlots
from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Segments, column, row
from rgbd_app.gui.widgets.text import Label


class RunView(QWidget):
    """The pages of one run. Plots, Breakdown and Mistakes follow the row selected in Figures."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._run: RunTables | None = None
        self._warning = Label(role="badge", wrap=True)
        self._warning.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.figures = TableView("Figures", {}, selectable=True, scrolls=True)
        self.breakdown = TableView("Breakdown", {}, scrolls=True)
        self.differences = TableView("Differences", {}, scrolls=True)
        self.by_frame = TableView("Figures frame by frame", {}, scrolls=True)
        self.basis = Label(role="muted", wrap=True)
        self._captions: dict[QWidget, str] = {}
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

    def show_run(self, run: RunTables | None) -> None:
        """Show a run. None clears the view, so that no person's name stays in it."""
        self._run = run
        for table in (self.figures, self.by_frame, self.differences, self.breakdown):
            table.clear()
        for each in (self.mistakes, self._notes, self.result, self.basis):
            each.clear()
        if run is None:
            return
        warnings, notes = run.evaluation.warnings, run.evaluation.notes
        self._warning.setText(" ".join(warnings))
        self._warning.setVisible(bool(warnings))
        self.result.addItems([f"{each.method}: {each.task}" for each in run.results])
        self._show_table("Figures", self.figures, run.figures)
        self._show_table("By Frame", self.by_frame, run.by_frame)
        self._show_table("Differences", self.differences, run.differences)
        self._notes.setPlainText(run.notes)
        self.tabs.buttons["Notes"].setText(f"Notes ({len(notes)})" if notes else "Notes")
        self._fill()

    def _show_table(self, tab: str, page: TableView, table: TableText) -> None:
        """Fill the page, and hide its tab if the table has no rows."""
        page.set_columns(table.columns)
        page.set_rows(table.rows)
        self._captions[page] = table.caption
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
        self.basis.setVisible(page in self._captions)
        self.basis.setText(self._captions.get(page, ""))
        self.aspect.setVisible(page is self.breakdown)
        self.result.setVisible(page in (self.plots, self.breakdown, self.mistakes))
        if self._run is None:
            return
        chosen = self._run.results[self.result.currentIndex()]
        self.figures.setCurrentIndex(self.figures.model().index(self.result.currentIndex(), 0))
        if page is self.plots:
            self.plots.show_results(self._run.results, chosen)
        elif page is self.mistakes:
            self.mistakes.show_mistakes(MistakeList(self._run.evaluation, chosen))
        elif page is self.breakdown:
            table = self._run.breakdown(chosen, ASPECTS[self.aspect.currentIndex()])
            self.breakdown.set_columns(table.columns)
            self.breakdown.set_rows(table.rows)
