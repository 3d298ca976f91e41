"""A read-only table."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from rgbd_app.gui.widgets.text import tooltip


class TableView(QTreeWidget):
    """A read-only table. `columns` maps each heading to its tooltip.

    Unless it `scrolls`, the table is as tall as its rows and its columns fill its width.
    """

    def __init__(
        self, name: str, columns: dict[str, str], *, selectable: bool = False, scrolls: bool = False
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._scrolls = scrolls
        self.set_columns(columns)
        self.setUniformRowHeights(True)
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setStyleSheet("QTreeView::item { padding: 2px 3px; }")
        if not scrolls:
            self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if not selectable:
            self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_columns(self, columns: dict[str, str]) -> None:
        self.setColumnCount(len(columns))
        self.setHeaderLabels(list(columns))
        for number, meaning in enumerate(columns.values()):
            self.headerItem().setToolTip(number, tooltip(meaning))

    def set_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self.clear()
        self.addTopLevelItems([QTreeWidgetItem(list(cells)) for cells in rows])
        self.ensurePolished()
        if self._scrolls:
            self.header().resizeSections(QHeaderView.ResizeMode.ResizeToContents)
            return
        self.setFixedHeight(
            self.header().sizeHint().height() + len(rows) * self.sizeHintForRow(0) + 4
        )
