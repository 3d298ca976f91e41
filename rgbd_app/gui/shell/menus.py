"""The menu bar, which also holds every window-wide shortcut."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices
from PySide6.QtWidgets import QMenu

from rgbd_app.gui.shell import about
from rgbd_app.gui.shell.workspaces import WORKSPACES
from rgbd_app.gui.sources import source_bar
from rgbd_app.gui.sources.sensor_dialogs import check_setup
from rgbd_app.gui.state.preferences import MIRROR, SCENE_DEPTH
from rgbd_app.gui.state.session import DEMO
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import action
from rgbd_app.gui.work.log import log_path
from rgbd_app.imaging.frame import RGBD_USES

if TYPE_CHECKING:
    from rgbd_app.gui.shell.main_window import MainWindow


def build_menus(window: MainWindow) -> None:
    for title, fill in [
        ("&File", _file),
        ("&Playback", _playback),
        ("&Recognition", _recognition),
        ("&View", _view),
        ("&Help", _help),
    ]:
        menu = QMenu(title, window)
        window.menuBar().addMenu(menu)
        fill(menu, window)


def _add(menu: QMenu, text: str, keys: str, does: Callable[[], object]) -> QAction:
    added = action(menu, text, keys, does)
    menu.addAction(added)
    return added


def _tick(added: QAction, menu: QMenu, is_on: Callable[[], bool]) -> QAction:
    added.setCheckable(True)
    menu.aboutToShow.connect(lambda: added.setChecked(is_on()))
    return added


def _file(menu: QMenu, window: MainWindow) -> None:
    session, preferences = window.session, window.session.preferences
    _add(menu, "&Open File…", "Ctrl+O", lambda: source_bar.choose_file(window, session))
    _add(menu, "Open &Folder…", "Ctrl+Shift+O", lambda: source_bar.choose_folder(window, session))
    recent = QMenu("Open &Recent", menu)
    menu.addMenu(recent)

    def fill_recent() -> None:
        recent.clear()
        source_bar.add_recent(recent, session)
        recent.addSeparator()
        recent.addAction("Clear", preferences.clear_recent).setEnabled(bool(preferences.recent))

    recent.aboutToShow.connect(fill_recent)
    _add(menu, "Play the &Demo", "Ctrl+D", partial(session.open, DEMO))
    _add(menu, "&Close Source", "Ctrl+W", session.close)
    menu.addSeparator()
    keep = partial(setattr, preferences, "recordings")
    choose = partial(dialogs.choose_folder, window, "Keep new recordings in", keep)
    _add(menu, "&Keep Recordings In…", "", choose)
    menu.addSeparator()
    _add(menu, "&Quit", "Ctrl+Q", window.close)


def _playback(menu: QMenu, window: MainWindow) -> None:
    bar = window.transport
    menu.addActions([bar.play, bar.back, bar.forward, bar.rewind, bar.loop])
    menu.addSeparator()
    menu.addAction(bar.record)


def _recognition(menu: QMenu, window: MainWindow) -> None:
    session, visit = window.session, window.workspaces.visit
    _add(menu, "&Enrol a Person", "Ctrl+E", partial(window.enrol, ""))
    everyone = partial(visit, "live", lambda live: live.enrol_everyone())
    _add(menu, "Enrol Everyone in This &Data Set…", "Ctrl+Shift+E", everyone)
    menu.addSeparator()
    group = QActionGroup(menu)
    for use in RGBD_USES:
        word = use.label.capitalize()
        added = _add(
            menu, f"Match with {word}", f"Ctrl+Shift+{word[0]}", partial(session.set_use, use)
        )
        group.addAction(_tick(added, menu, partial(lambda use: session.use is use, use)))
    menu.addSeparator()
    _add(menu, "Export the &Log…", "", partial(visit, "live", lambda live: live.log.export()))


def _view(menu: QMenu, window: MainWindow) -> None:
    session = window.session
    for number, name in enumerate(WORKSPACES, 1):
        _add(
            menu, f"&{name.capitalize()}", f"Ctrl+{number}", partial(window.workspaces.visit, name)
        )
    menu.addSeparator()

    def switch(text: str, keys: str, key: str, default: bool) -> None:
        is_on = partial(session.preferences.flag, key, default)
        _tick(_add(menu, text, keys, lambda: session.set_view(key, not is_on())), menu, is_on)

    switch("Depth in the Large &View", "Ctrl+Shift+V", SCENE_DEPTH, False)
    switch("Mi&rror a Live Sensor", "", MIRROR, True)
    menu.addSeparator()
    group = QActionGroup(menu)
    for name, text in [
        ("dark", "&Dark Theme"),
        ("light", "Ligh&t Theme"),
        ("system", "&System Theme"),
    ]:
        added = _add(menu, text, "", partial(window.set_theme, name))
        group.addAction(_tick(added, menu, partial(lambda name: window.theme == name, name)))
    menu.addSeparator()
    full = Qt.WindowState.WindowFullScreen
    _add(menu, "&Full Screen", "F11", lambda: window.setWindowState(window.windowState() ^ full))


def _help(menu: QMenu, window: MainWindow) -> None:
    def shortcuts() -> None:
        menus = window.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
        about.show_shortcuts(window, [each for listed in menus for each in listed.actions()])

    def show_log() -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(log_path())):
            window.state.notify(f"The log file is {log_path()}.", "warning")

    _add(menu, "&Keyboard Shortcuts", "F1", shortcuts)
    _add(menu, "Check &Sensor Set-up…", "", lambda: check_setup(window, window.state))
    _add(menu, "Show &Log File", "", show_log)
    menu.addSeparator()
    _add(menu, "&About rgbd-app", "", lambda: about.show_about(window))
