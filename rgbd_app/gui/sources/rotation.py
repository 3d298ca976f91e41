"""Turning the open source, for a sensor that is mounted on its side or upside down."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton

from rgbd_app.gui.sources.sensor_dialogs import sensor_kind
from rgbd_app.gui.state.session import DEMO, Session
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.text import tooltip

_TURNS = {0: "Not Rotated", 90: "90° Clockwise", 180: "180°", 270: "90° Anticlockwise"}


class RotateButton(QToolButton):
    """Reopens the source rotated, and stays down while it is. A sensor's rotation is remembered."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setIconSize(QSize(18, 18))
        self.setAccessibleName("Rotate")
        self.setCheckable(True)
        theme.set_icon(self, "rotate")
        self._menu, group = QMenu(self), QActionGroup(self)
        self.choices = {
            degrees: self._menu.addAction(text, partial(self._turn, degrees))
            for degrees, text in _TURNS.items()
        }
        for choice in self.choices.values():
            choice.setCheckable(True)
            group.addAction(choice)
        self.clicked.connect(self._offer)
        session.source_changed.connect(self._refresh)
        self._refresh()

    def _offer(self) -> None:
        self._refresh()
        self._menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _turn(self, degrees: int) -> None:
        request = self._session.request
        if request and degrees != (request.options.rotate or 0):
            options = replace(request.options, rotate=degrees or None)
            if sensor_kind(self._session):
                self._session.preferences.set_sensor_options(request.spec, options)
            self._session.reopen(options)

    def _refresh(self) -> None:
        request = self._session.request
        degrees = (request and request.options.rotate) or 0
        self.setVisible(bool(request and (request.spec != DEMO or degrees)))
        self.setChecked(bool(degrees))
        self.choices[degrees].setChecked(True)
        self.setToolTip(tooltip(f"Rotate: {_TURNS[degrees].lower()}"))
