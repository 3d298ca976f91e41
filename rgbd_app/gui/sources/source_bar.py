"""Choosing a source: detected sensors, the demo, files and folders, and recent ones."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from rgbd_app.datasets.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from rgbd_app.gui.sources.contents_dialog import ContentsDialog
from rgbd_app.gui.sources.rotation import RotateButton
from rgbd_app.gui.sources.sensor_dialogs import SensorSettings, check_setup, sensor_kind
from rgbd_app.gui.state.session import DEMO, Session
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import button, icon_button, row
from rgbd_app.gui.widgets.text import Label, menu_text, tooltip
from rgbd_app.gui.work.tasks import Task
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, SDK_SUFFIXES

if TYPE_CHECKING:
    from rgbd_app.sources.sensors.discovery import SensorInfo

_SUFFIXES = (*SDK_SUFFIXES, *VIDEO_SUFFIXES, ".csv", ".tsv", *IMAGE_SUFFIXES)
_KINDS = f"Recordings, manifests and pictures (*{' *'.join(_SUFFIXES)});;All files (*)"


def choose_file(parent: QWidget, session: Session) -> None:
    title = "Open a recording, manifest or picture"
    dialogs.choose_file(parent, title, _KINDS, lambda path: session.open(str(path)))


def choose_folder(parent: QWidget, session: Session) -> None:
    title = "Open a recording or data set"
    dialogs.choose_folder(parent, title, lambda path: session.open(str(path)))


def add_recent(menu: QMenu, session: Session) -> None:
    for path in session.preferences.recent:
        text = menu.fontMetrics().elidedText(path, Qt.TextElideMode.ElideLeft, 380)
        menu.addAction(menu_text(text), partial(session.open, path))


class SourceBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._sensors: list[SensorInfo] = []
        self._search: Task | None = None
        self.badge = Label(role="badge")
        self.badge.setToolTip(
            tooltip(
                "The demo's faces are generated. They show how it works, not how accurate it is."
            )
        )
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self.find_sensors)
        self.source = button("", icon="sensor", role="menu")
        self.source.setAccessibleName("Source")
        self.source.setMenu(self.menu)
        self.source.setMinimumWidth(170)
        self._settings = icon_button(
            "settings", "Sensor settings", lambda: SensorSettings(self, session).open()
        )
        self.contents = icon_button(
            "info", "How this source was understood", lambda: ContentsDialog(self, session).open()
        )
        self.rotate = RotateButton(session)
        self._offer = button("", self._open_detected, icon="sensor", role="primary")
        opener = button("Open", icon="open", role="menu", tip="Open a recording or a data set")
        openers = QMenu(self)
        openers.addAction("File…", lambda: choose_file(self, session))
        openers.addAction("Folder…", lambda: choose_folder(self, session))
        opener.setMenu(openers)
        layout = row(
            self.badge, self._offer, self.source, self.contents, self.rotate, self._settings, opener
        )
        layout.setAlignment(self.badge, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)
        session.source_changed.connect(self._refresh)
        self._refresh()

    def find_sensors(self) -> None:
        """Look for attached sensors in the background."""

        def work(task: Task) -> list[SensorInfo]:
            from rgbd_app.sources.sensors.discovery import find_sensors

            return find_sensors()

        def done(sensors: list[SensorInfo]) -> None:
            self._sensors = sensors

        def finish() -> None:
            self._search = None
            self._refresh()

        if not self._search:
            self._search = self._session.state.tasks.start(work, done=done)
            self._search.finished.connect(finish)
        self._fill_menu()

    def _open_detected(self) -> None:
        self._session.open(self._sensors[0].spec)

    def _refresh(self) -> None:
        request, feed = self._session.request, self._session.feed
        name = "No source"
        if feed:
            name = feed.source.name
        elif request:
            name = Path(request.spec).name
        short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 220)
        self.source.setText(menu_text(short))
        self.source.setToolTip(tooltip(request.spec if request else "Choose a source"))
        self.badge.setVisible(bool(feed and feed.source.is_synthetic))
        self.badge.setText(
            "Synthetic" + (", with its own gallery" if self._session.state.is_demo_gallery else "")
        )
        self._settings.setVisible(sensor_kind(self._session) is not None)
        replay = self._session.replay
        self.contents.setVisible(bool(replay and not replay.source.is_synthetic))
        self._offer.setVisible(bool(self._sensors) and (not request or request.spec == DEMO))
        if self._sensors:
            self._offer.setText(f"Use {BACK_ENDS[self._sensors[0].spec.partition(':')[0]].label}")
        if self.menu.isVisible():
            self._fill_menu()

    def _fill_menu(self) -> None:
        menu, session = self.menu, self._session
        menu.clear()
        for sensor in self._sensors:
            menu.addAction(menu_text(sensor.label), partial(session.open, sensor.spec))
        if not self._sensors:
            none = "Looking for sensors…" if self._search else "No sensor was found"
            menu.addAction(none).setEnabled(False)
        menu.addAction("Check Sensor Set-up…", lambda: check_setup(self, session.state))
        menu.addSeparator()
        menu.addAction("Demo (synthetic people)", partial(session.open, DEMO))
        menu.addSeparator()
        add_recent(menu, session)
        menu.addSeparator()
        menu.addAction("Close Source", session.close).setEnabled(session.request is not None)
