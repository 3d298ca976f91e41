"""The dialog that lists the keyboard shortcuts, which it finds in the menus and workspaces."""

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMenu, QTreeWidget, QTreeWidgetItem

from rgbd_app.gui.shell.workspaces import WORKSPACES, Workspaces
from rgbd_app.gui.widgets.dialogs import Dialog

# Widgets handle these keys themselves, so there is no shortcut object to find them by.
_WIDGET_KEYS = {
    "live": [("Enrolment's next step", "Return"), ("Cancel the enrolment", "Esc")],
    "inspect": [("Move the light, the head or the probe", "Arrows")],
    "people": [("Inspect the capture", "Return"), ("Select everyone", "Ctrl+A")],
}


class Shortcuts(Dialog):
    def __init__(self, window: QMainWindow, workspaces: Workspaces) -> None:
        self._window, self._workspaces = window, workspaces
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setItemsExpandable(False)
        self.tree.setRootIsDecorated(False)
        self.tree.setAccessibleName("Keyboard shortcuts")
        super().__init__(window, "Keyboard shortcuts", self.tree)
        self.resize(520, 640)
        workspaces.created.connect(self._fill)
        for name in WORKSPACES:
            workspaces.build(name, lambda: None)
        self._fill()

    def _fill(self) -> None:
        self.tree.clear()
        for menu in self._window.menuBar().findChildren(QMenu):
            keys = [(each.text(), _key_text(each.shortcut())) for each in menu.actions()]
            self._add(menu.title(), keys)
        for name in filter(self._workspaces.built.__contains__, WORKSPACES):
            found = self._workspaces.built[name].findChildren(QShortcut)
            keys = [(each.whatsThis(), _key_text(each.key())) for each in found]
            self._add(f"In {name.capitalize()}", [*keys, *_WIDGET_KEYS.get(name, ())])
        self.tree.expandAll()
        self.tree.setColumnWidth(0, 340)

    def _add(self, title: str, keys: list[tuple[str, str]]) -> None:
        rows = [
            [text.replace("&", "").rstrip("…"), key] for text, key in dict.fromkeys(keys) if key
        ]
        if rows:
            group, bold = QTreeWidgetItem(self.tree, [title.replace("&", "")]), self.font()
            bold.setBold(True)
            group.setFont(0, bold)
            group.addChildren([QTreeWidgetItem(cells) for cells in rows])


def _key_text(keys: QKeySequence) -> str:
    return keys.toString(QKeySequence.SequenceFormat.NativeText)
