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
from rgbd_app.gui.shell.frame_limit import FrameLimit
from rgbd_app.gui.shell.main_window import MainWindow
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.preferences import Preferences
from rgbd_app.gui.state.session import DEMO, Session
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.log import explain, logger, start_log
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import SourceOptions

_SWITCH_INTERVAL_S = 0.001  # painting often waits this long for the interpreter's lock
_SENSOR_SEARCH_MS = 2500  # the search starts several processes, so the first frames go first


def open_window(
    source: str | None = None,
    *,
    options: SourceOptions | None = None,
    gallery: Path | None = None,
    model: str | None = None,
    use: Use = Use.RGBD,
    stills: bool = False,
) -> MainWindow:
    """Open the window. With no `source` it opens the last one or, at first launch, the demo."""
    session = Session(AppState(Gallery(gallery, waits=False)), own_demo_gallery=gallery is None)
    session.use = use
    window = MainWindow(session)
    window.show()
    QTimer.singleShot(0, lambda: logger.info("Window shown"))
    session.updated.connect(_after_first_frame, Qt.ConnectionType.SingleShotConnection)
    session.load_model(model)
    session.state.tasks.start(_erase_unfinished_exports)
    if source is None:
        source = _source_at_launch(session.preferences)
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
        # Some work is stuck inside a library. Files are saved atomically, so it is safe to exit.
        sys.stdout.flush()
        os._exit(status)
    return status


def _source_at_launch(preferences: Preferences) -> str:
    last = preferences.last_source
    if last is None:
        return DEMO
    is_gone = last in preferences.recent and not Path(last).exists()
    return "" if is_gone else last


def _erase_unfinished_exports(_: object) -> None:
    from rgbd_app.gallery.transfer import erase_unfinished_exports

    erase_unfinished_exports()


def _after_first_frame() -> None:
    """Exempt the imported modules from garbage collection, whose passes would stall the video."""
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
