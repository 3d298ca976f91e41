"""A table of mistakes. Opening one shows the probe beside the people it was compared with."""

from PySide6.QtWidgets import QWidget

from rgbd_app.gui.live.explanation_dialog import ExplanationDialog
from rgbd_app.gui.models.mistake_list import COLUMNS, MistakeList
from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import ElidedLabel


class Mistakes(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._mistakes: MistakeList | None = None
        self.table = TableView("Mistakes", COLUMNS, selectable=True, scrolls=True)
        self._count = ElidedLabel(role="muted")
        self._open = button("Open Mistake", self._open_selected)
        foot = row(self._count, self._open)
        foot.setStretch(0, 1)
        self.setLayout(column(self.table, foot, gap=4))
        self.table.activated.connect(self._open_selected)

    def show_mistakes(self, mistakes: MistakeList) -> None:
        self._mistakes = mistakes
        self.table.set_rows(mistakes.rows)
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        self._count.setText(mistakes.caption)
        self._open.setEnabled(bool(mistakes.rows))

    def clear(self) -> None:
        self._mistakes = None
        self.table.clear()

    def _open_selected(self) -> None:
        mistakes, selected = self._mistakes, self.table.currentIndex().row()
        assert mistakes is not None
        dialog = ExplanationDialog(self, self._state)
        dialog.load(lambda task: mistakes.explain(selected))
        dialog.open()
