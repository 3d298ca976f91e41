"""The menu bar, which also holds every window-wide shortcut."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices
from PySide6.QtWidgets import QMainWindow, QMenu

from rgbd_app.gui.shell import about
from rgbd_app.gui.shell.confirmations import quit_after_asking
from rgbd_app.gui.shell.features import export_features
from rgbd_app.gui.shell.shortcuts import Shortcuts
from rgbd_app.gui.shell.transport import Transport
from rgbd_app.gui.shell.workspaces import WORKSPACES, Workspaces
from rgbd_app.gui.sources import source_bar
from rgbd_app.gui.sources.sensor_dialogs import check_setup
from rgbd_app.gui.state.preferences import FRONTAL, MIRROR, RECENT_GALLERIES
from rgbd_app.gui.state.session import DEMO, Session
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import action
from rgbd_app.gui.widgets.text import menu_text
from rgbd_app.gui.work.log import log_path
from rgbd_app.imaging.frame import Use
from rgbd_app.live.scene import Scene

_USE_KEYS = {Use.RGB: "C", Use.DEPTH: "D", Use.RGBD: "B", Use.IRD: "I", Use.IR: ""}
_THEMES = {"dark": "&Dark Theme", "light": "Ligh&t Theme", "system": "&System Theme"}


def build_menus(
    window: QMainWindow, session: Session, workspaces: Workspaces, transport: Transport
) -> None:
    add = window.menuBar().addMenu
    _file(add("&File"), window, session, workspaces)
    _playback(add("&Playback"), transport)
    _recognition(add("&Recognition"), session, workspaces)
    _view(add("&View"), window, session, workspaces)
    _help(add("&Help"), window, session, workspaces)


def _add(menu: QMenu, text: str, keys: str, does: Callable[[], object]) -> QAction:
    added = action(menu, text, keys, does)
    menu.addAction(added)
    return added


def _make_checkable(added: QAction, menu: QMenu, is_on: Callable[[], bool]) -> QAction:
    added.setCheckable(True)
    menu.aboutToShow.connect(lambda: added.setChecked(is_on()))
    return added


def _file(menu: QMenu, window: QMainWindow, session: Session, workspaces: Workspaces) -> None:
    preferences = session.preferences
    _add(menu, "&Open File…", "Ctrl+O", lambda: source_bar.choose_file(window, session))
    _add(menu, "Open &Folder…", "Ctrl+Shift+O", lambda: source_bar.choose_folder(window, session))
    recent = QMenu("Open &Recent", menu)
    menu.addMenu(recent)

    def fill_recent() -> None:
        recent.clear()
        source_bar.add_recent(recent, session)
        recent.addSeparator()
        clear = recent.addAction("Clear", lambda: preferences.clear_recent())
        clear.setEnabled(bool(preferences.recent))

    recent.aboutToShow.connect(fill_recent)
    _add(menu, "Play the &Demo", "Ctrl+D", partial(session.open, DEMO))
    _add(menu, "&Close Source", "Ctrl+W", session.close)
    _add(menu, "&Export Features…", "", partial(export_features, window, session))
    menu.addSeparator()
    _galleries(menu, window, session)
    menu.addSeparator()
    in_study = partial(workspaces.visit, "study")
    _add(menu, "New &Study…", "", partial(in_study, lambda study: study.new_study()))
    _add(menu, "Open St&udy…", "", partial(in_study, lambda study: study.choose_study()))
    menu.addSeparator()
    keep = partial(setattr, preferences, "recordings")
    choose = partial(dialogs.choose_folder, window, "Keep new recordings in", keep)
    _add(menu, "&Keep Recordings In…", "", choose)
    menu.addSeparator()
    _add(menu, "&Quit", "Ctrl+Q", partial(quit_after_asking, window, session, workspaces))


def _galleries(menu: QMenu, window: QMainWindow, session: Session) -> None:
    galleries, preferences, kinds = session.galleries, session.preferences, "Galleries (*.db)"

    def create() -> None:
        dialogs.choose_save(
            window, "New gallery", "people.db", kinds, galleries.create, replaces=False
        )

    def choose() -> None:
        dialogs.choose_file(window, "Open a gallery", f"{kinds};;All files (*)", galleries.open)

    def fill_recent() -> None:
        recent.clear()
        recent.addAction("Your Own", partial(galleries.open, None))
        for path in (paths := preferences.paths(RECENT_GALLERIES)):
            text = recent.fontMetrics().elidedText(path, Qt.TextElideMode.ElideLeft, 380)
            recent.addAction(menu_text(text), partial(galleries.open, Path(path), must_exist=True))
        recent.addSeparator()
        clear = recent.addAction("Clear", partial(preferences.clear_recent, RECENT_GALLERIES))
        clear.setEnabled(bool(paths))

    _add(menu, "&New Gallery…", "Ctrl+N", create)
    _add(menu, "Open &Gallery…", "Ctrl+G", choose)
    recent = menu.addMenu("Recent Ga&llery")
    recent.aboutToShow.connect(fill_recent)


def _playback(menu: QMenu, bar: Transport) -> None:
    menu.addActions([bar.play, bar.back, bar.forward, bar.rewind, bar.loop])
    menu.addSeparator()
    menu.addAction(bar.record)


def _recognition(menu: QMenu, session: Session, workspaces: Workspaces) -> None:
    visit = workspaces.visit
    _add(menu, "&Enrol a Person", "Ctrl+E", partial(session.state.enrolment_requested.emit, ""))
    everyone = partial(visit, "live", lambda live: live.enrol_everyone())
    _add(menu, "Enrol Everyone in This &Data Set…", "Ctrl+Shift+E", everyone)
    _add(
        menu,
        "&Find Errors in This Data Set",
        "F5",
        partial(visit, "live", lambda live: live.find_errors()),
    )
    menu.addSeparator()
    group = QActionGroup(menu)
    for use, key in _USE_KEYS.items():
        text = f"Match with {use.label.title().replace('And', 'and')}"
        added = _add(menu, text, key and f"Ctrl+Shift+{key}", partial(session.set_use, use))
        group.addAction(_make_checkable(added, menu, partial(lambda use: session.use is use, use)))
    menu.addSeparator()
    _add(menu, "Export the &Log…", "", partial(visit, "live", lambda live: live.log.export()))


def _view(menu: QMenu, window: QMainWindow, session: Session, workspaces: Workspaces) -> None:
    state = session.state
    for number, name in enumerate(WORKSPACES, 1):
        _add(menu, f"&{name.capitalize()}", f"Ctrl+{number}", partial(workspaces.visit, name))
    menu.addSeparator()

    def switch(text: str, keys: str, key: str) -> None:
        is_on = partial(session.preferences.flag, key)
        _make_checkable(
            _add(menu, text, keys, lambda: session.set_view(key, not is_on())), menu, is_on
        )

    def scene(text: str, keys: str, kind: Scene) -> None:
        def is_on() -> bool:
            return session.preferences.scene is kind

        added = _add(menu, text, keys, lambda: session.set_scene(Scene.COLOUR if is_on() else kind))
        _make_checkable(added, menu, is_on)

    scene("Depth in the Large &View", "Ctrl+Shift+V", Scene.DEPTH)
    scene("Point &Cloud in the Large View", "Ctrl+Shift+P", Scene.CLOUD)
    switch("Fr&ontal Canonical Face", "Ctrl+Shift+F", FRONTAL)
    switch("Mi&rror a Live Sensor", "", MIRROR)
    menu.addSeparator()
    group = QActionGroup(menu)
    for name, text in _THEMES.items():
        added = _add(menu, text, "", partial(state.set_theme, name))
        group.addAction(
            _make_checkable(added, menu, partial(lambda name: state.theme == name, name))
        )
    menu.addSeparator()
    full = Qt.WindowState.WindowFullScreen
    _add(menu, "&Full Screen", "F11", lambda: window.setWindowState(window.windowState() ^ full))


def _help(menu: QMenu, window: QMainWindow, session: Session, workspaces: Workspaces) -> None:
    def show_log() -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(log_path())):
            session.state.notify(f"The log file is {log_path()}.", "warning")

    _add(menu, "&Keyboard Shortcuts", "F1", lambda: Shortcuts(window, workspaces).open())
    _add(menu, "Check &Sensor Set-up…", "", lambda: check_setup(window, session.state))
    _add(menu, "Show &Log File", "", show_log)
    menu.addSeparator()
    _add(menu, "&About rgbd-app", "", lambda: about.show_about(window))
