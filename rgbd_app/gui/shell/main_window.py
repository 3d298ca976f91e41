"""The window: workspaces between a source bar above and the transport below."""

import time
from functools import partial

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from rgbd_app.gui.shell.about import app_icon
from rgbd_app.gui.shell.confirmations import ask_to_erase_temporary, ask_to_quit
from rgbd_app.gui.shell.menus import build_menus
from rgbd_app.gui.shell.status_bar import StatusBar
from rgbd_app.gui.shell.top_bar import TopBar
from rgbd_app.gui.shell.transport import Transport
from rgbd_app.gui.shell.workspaces import Workspaces
from rgbd_app.gui.sources.source_bar import SourceBar
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import GAP, column, row
from rgbd_app.gui.widgets.dialogs import room_on_screen
from rgbd_app.gui.widgets.notice import Notice

_USUAL_SIZE = QSize(1280, 720)
_CLOSING_S = 1.3  # how long closing waits for a recording to be written and a sensor released


class MainWindow(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.state = session, session.state
        self.state.set_theme(self.state.theme)
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.workspaces, self.source_bar = Workspaces(session), SourceBar(session)
        self.transport, self.notice = Transport(session), Notice()
        self._top = TopBar(self.source_bar)
        self.tabs = self._top.tabs
        self._lay_out()
        self.setStatusBar(StatusBar(session))
        build_menus(self, session, self.workspaces, self.transport)
        self._connect()
        self._show_title()
        self.resize(_USUAL_SIZE.boundedTo(room_on_screen(self)))
        geometry = self.state.settings.value("window/geometry")
        if isinstance(geometry, QByteArray):
            self.restoreGeometry(geometry)
        self.workspaces.setFocus()
        self.workspaces.visit("live")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.transport.press(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.session.open(paths[0])
        if len(paths) > 1:
            self.state.notify("Opened the first of those. To open several, drop their folder.")

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and ask_to_quit(self, self.session, self.workspaces):
            event.ignore()
            return
        deadline = time.monotonic() + _CLOSING_S
        self.state.settings.setValue("window/geometry", self.saveGeometry())
        self.hide()
        self.session.stop()
        self.workspaces.shutdown()
        self.state.shutdown()
        self.session.join(deadline - time.monotonic())
        self.session.galleries.shutdown()

    def _lay_out(self) -> None:
        news = row(self.notice)
        news.setContentsMargins(GAP, 0, GAP, 0)
        layout = column(self._top, self.workspaces, news, self.transport, gap=0)
        layout.setStretch(1, 1)
        middle = QWidget()
        middle.setLayout(layout)
        self.setCentralWidget(middle)

    def _connect(self) -> None:
        state, visit = self.state, self.workspaces.visit
        self.session.galleries.ask_to_erase_temporary = partial(ask_to_erase_temporary, self)
        self.tabs.chosen.connect(visit)
        self.workspaces.visited.connect(self.tabs.select)
        self.workspaces.created.connect(self._connect_workspace)
        self.session.source_changed.connect(self._show_title)
        self.session.releasing.connect(self.notice.clear_stale)
        self.session.recording.ended.connect(self._offer_recording)
        state.notified.connect(self.notice.say)
        state.gallery_replaced.connect(self.notice.clear_stale)
        state.people_left.connect(self.notice.forget)
        state.workspace_requested.connect(visit)
        state.enrolment_requested.connect(lambda name: visit("live", lambda live: live.enrol(name)))
        state.inspection_requested.connect(
            lambda capture: visit("inspect", lambda inspect: inspect.show_capture(capture))
        )
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)

    def _follow_system_theme(self) -> None:
        self.state.set_theme(self.state.theme)

    def _connect_workspace(self, name: str) -> None:
        if name == "live":
            self.workspaces.built[name].embedding_requested.connect(
                lambda: self.workspaces.visit("models", lambda models: models.install_recommended())
            )

    def _show_title(self) -> None:
        feed = self.session.feed
        self.setWindowTitle(f"{feed.source.name} – rgbd-app" if feed else "rgbd-app")
        if self.session.problem and self.workspaces.name != "live":
            self.state.complain(self.session.problem)

    def _offer_recording(self, news: str, tone: str, folder: str) -> None:
        self.notice.say(news, tone, "Play It" if folder else "", lambda: self.session.open(folder))
