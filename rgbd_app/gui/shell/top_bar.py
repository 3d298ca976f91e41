"""The workspaces' tabs beside the source. Where room is short, the tabs give way."""

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QFrame, QWidget

from rgbd_app.gui.shell.workspaces import WORKSPACES
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import GAP, Segments, row
from rgbd_app.gui.widgets.text import tooltip

_LOOKS = ((True, True), (False, True), (True, False))  # with icons, with words; widest first
_LEAST_WIDTH = 760


class TopBar(QFrame):
    def __init__(self, source_bar: QWidget) -> None:
        self._widths: dict[tuple[bool, bool], int] = {}
        super().__init__()
        self.setProperty("role", "bar")
        self.setMinimumWidth(_LEAST_WIDTH)
        self._source_bar, self._look = source_bar, _LOOKS[0]
        self.tabs = Segments("Workspace", dict.fromkeys(WORKSPACES, ""), "tab")
        for number, (name, (glyph, purpose)) in enumerate(WORKSPACES.items(), 1):
            tab = self.tabs.buttons[name]
            theme.set_icon(tab, glyph)
            tab.setAccessibleName(name.capitalize())
            tab.setToolTip(tooltip(f"{name.capitalize()}: {purpose.lower()} (Ctrl+{number})"))
        layout = row(self.tabs, None, source_bar)
        layout.setContentsMargins(GAP, 4, GAP, 6)
        self.setLayout(layout)
        self._widths = {look: self._dress(look) for look in reversed(_LOOKS)}

    def event(self, event: QEvent) -> bool:
        if self._widths and event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            room = self.width() - self._source_bar.sizeHint().width() - 3 * GAP
            look = next((each for each in _LOOKS if self._widths[each] <= room), _LOOKS[-1])
            if look != self._look:
                self._dress(look)
        return super().event(event)

    def _dress(self, look: tuple[bool, bool]) -> int:
        """Returns the width that the tabs then take."""
        icons, words = self._look = look
        for tab in self.tabs.buttons.values():
            tab.setText(tab.accessibleName() if words else "")
            tab.setIconSize(QSize(20, 16) if icons else QSize(0, 0))
        return sum(tab.sizeHint().width() + 3 for tab in self.tabs.buttons.values())
