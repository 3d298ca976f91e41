"""Starting the window. It is shown first; the model and the source follow in the background."""

import gc
import os
import signal
import sys
import threading
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from rgbd_app.errors import RgbdError
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.shell.main_window import MainWindow
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.session import DEMO, Session
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.log import explain, logger, start_log
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import SourceOptions
from rgbd_app.text import counted

_SWITCH_INTERVAL_S = 0.001  # painting often waits this long for the interpreter's lock
_SENSOR_SEARCH_MS = 2500  # after the first frames, since it starts a process for each kind


def open_window(
    source: str | None = None,
    *,
    options: SourceOptions | None = None,
    gallery: Path | None = None,
    model: str | None = None,
    use: Use = Use.RGBD,
    stills: bool = False,
) -> MainWindow:
    """With no source it opens the last one, or on the first launch the demo."""
    session = Session(AppState(Gallery(gallery, waits=False)), own_demo_gallery=gallery is None)
    session.use = use
    window = MainWindow(session)
    window.show()
    QTimer.singleShot(0, lambda: logger.info("Window shown"))
    session.updated.connect(_settle, Qt.ConnectionType.SingleShotConnection)
    session.load_model(model)
    session.state.tasks.start(_tidy)
    if source is None:
        last = session.preferences.last_source
        gone = last in session.preferences.recent and not Path(last or "").exists()
        source = DEMO if last is None else "" if gone else last
    if source:
        session.open(source, None if options == SourceOptions() else options, stills)
    return window


def run(
    source: str | None,
    *,
    options: SourceOptions,
    gallery: Path | None,
    model: str | None,
    use: Use,
    stills: bool,
    frames: int | None,
) -> int:
    """Run the window until it is closed or, with `frames`, has shown that many."""
    app = make_application()
    try:
        start_log()
        window = open_window(
            source, options=options, gallery=gallery, model=model, use=use, stills=stills
        )
    except (RgbdError, OSError) as error:
        if not (source or gallery or frames):  # as from a desktop's menu, with no terminal to read
            theme.apply("dark")
            Dialog(None, "rgbd-app cannot start", Label(str(error), wrap=True)).exec()
        raise

    def report(kind: type, error: BaseException, trace: TracebackType | None) -> None:
        window.state.complain(explain(error))

    sys.excepthook = report
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    limit = FrameLimit(window, frames) if frames else None
    if not limit:
        QTimer.singleShot(_SENSOR_SEARCH_MS, window.source_bar.find_sensors)
    app.exec()
    status = limit.report() if limit else 0
    logger.info("Closed")
    if threading.active_count() > 1:
        # Work that ignored Cancel is inside a library. All that is saved is saved atomically.
        sys.stdout.flush()
        os._exit(status)
    return status


def _tidy(_: object) -> None:
    from rgbd_app.gallery.transfer import erase_unfinished_exports

    erase_unfinished_exports()


def _settle() -> None:
    """The slow imports are over. Collecting garbage among their objects would stall the video."""
    logger.info("First frame shown")
    gc.freeze()


def make_application() -> QApplication:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise RgbdError(
            "There is no display for the window; run it in a desktop session, or see "
            "`rgbd-app --help` for the commands that need none."
        )
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    QApplication.setDesktopFileName("rgbd-app")
    QApplication.setApplicationName("rgbd-app")
    return QApplication(sys.argv[:1])


class FrameLimit:
    """Closes the window after so many frames, at the end of a replay, or at the first failure."""

    def __init__(self, window: MainWindow, frames: int) -> None:
        self._window, self._session, self._frames = window, window.session, frames
        self._shown: set[int] = set()
        self._named: set[int] = set()
        self._problem: str | None = None
        self._over = False
        self._session.updated.connect(self._count)
        self._session.source_changed.connect(self._begin)
        window.state.tasks.failed.connect(self._fail)

    def report(self) -> int:
        if self._problem:
            print(self._problem, file=sys.stderr)
            return 1
        shown = counted(len(self._shown), "frame")
        print(f"Showed {shown}; recognised someone in {len(self._named):,}.")
        return 0

    def _begin(self) -> None:
        if self._session.problem:
            self._fail(self._session.problem)
        elif replay := self._session.replay:
            replay.loop = False
            self._session.set_playing(True)

    def _count(self) -> None:
        update, replay = self._session.update, self._session.replay
        if self._over or not update:
            return
        index = update.delivery.reading.index
        if update.error and not replay:
            self._fail(update.error)
        self._shown.add(index)
        if any(result.name for result in update.results):
            self._named.add(index)
        if len(self._shown) >= self._frames or (replay and index == len(replay.source) - 1):
            self._close()

    def _fail(self, problem: str) -> None:
        self._problem = problem
        self._close()

    def _close(self) -> None:
        """After the others who are being told of this frame have seen it."""
        self._over = True
        QTimer.singleShot(0, self._window.close)
