"""The workspaces' tabs and the source bar. In a narrow window the tabs lose icons or text."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QFrame, QWidget

from rgbd_app.gui.shell.workspaces import WORKSPACES
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import GAP, Segments, row
from rgbd_app.gui.widgets.text import tooltip


class _TabStyle(NamedTuple):
    has_icon: bool
    has_text: bool


_STYLES = (_TabStyle(True, True), _TabStyle(False, True), _TabStyle(True, False))  # widest first
_LEAST_WIDTH = 760


class TopBar(QFrame):
    def __init__(self, source_bar: QWidget) -> None:
        self._widths: dict[_TabStyle, int] = {}
        super().__init__()
        self.setProperty("role", "bar")
        self.setMinimumWidth(_LEAST_WIDTH)
        self._source_bar, self._tab_style = source_bar, _STYLES[0]
        self.tabs = Segments("Workspace", dict.fromkeys(WORKSPACES, ""), "tab")
        for number, (name, (glyph, purpose)) in enumerate(WORKSPACES.items(), 1):
            tab = self.tabs.buttons[name]
            theme.set_icon(tab, glyph)
            tab.setAccessibleName(name.capitalize())
            tab.setToolTip(tooltip(f"{name.capitalize()}: {purpose.lower()} (Ctrl+{number})"))
        layout = row(self.tabs, None, source_bar)
        layout.setContentsMargins(GAP, 4, GAP, 6)
        self.setLayout(layout)
        self._widths = {style: self._apply_style(style) for style in reversed(_STYLES)}

    def event(self, event: QEvent) -> bool:
        if self._widths and event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            room = self.width() - self._source_bar.sizeHint().width() - 3 * GAP
            style = next((each for each in _STYLES if self._widths[each] <= room), _STYLES[-1])
            if style != self._tab_style:
                self._apply_style(style)
        return super().event(event)

    def _apply_style(self, style: _TabStyle) -> int:
        """Restyle the tabs, and return the width that they then take."""
        self._tab_style = style
        for tab in self.tabs.buttons.values():
            tab.setText(tab.accessibleName() if style.has_text else "")
            tab.setIconSize(QSize(20, 16) if style.has_icon else QSize(0, 0))
        return sum(tab.sizeHint().width() + 3 for tab in self.tabs.buttons.values())
