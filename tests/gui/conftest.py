import sqlite3
import sys
import threading
import traceback

import psutil
import pytest
from PySide6.QtCore import QEvent

from rgbd_app.gui.widgets import theme

_AT_LAUNCH = "rgbd_app.gui.shell.app.open_window"  # checks the gallery before there is a window


def _workers():
    """Python's threads, and child processes but for multiprocessing's one shared tracker."""
    found = set(threading.enumerate())
    for child in psutil.Process().children(recursive=True):
        try:
            if "resource_tracker" not in " ".join(child.cmdline()):
                found.add(child)
        except psutil.NoSuchProcess:
            continue
    return found


@pytest.fixture(autouse=True)
def no_leaks(qapp, home):
    """Fail a test that leaves a thread or a process behind."""
    theme.apply("dark")
    before = _workers()
    yield
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    for worker in _workers() - before:  # one that was told to stop may be slow on a busy machine
        if isinstance(worker, threading.Thread):
            worker.join(15)
        else:
            psutil.wait_procs([worker], timeout=15)
    assert not _workers() - before


@pytest.fixture(autouse=True)
def sqlite_on_the_qt_thread(monkeypatch):
    """Fail a test in which the window opens a database on the Qt thread."""
    connect, places = sqlite3.connect, set()

    def watched(*arguments, **options):
        if threading.current_thread() is threading.main_thread():
            callers = (
                f"{frame.f_globals['__name__']}.{frame.f_code.co_name}"
                for frame, _ in traceback.walk_stack(sys._getframe(1))
            )
            places.add(next((c for c in callers if c.startswith(("rgbd_app.gui", "test"))), ""))
        return connect(*arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", watched)
    yield places
    assert not {each for each in places if each.startswith("rgbd_app.gui")} - {_AT_LAUNCH}


@pytest.fixture
def state(no_leaks):
    """An empty gallery and no model. `state.messages` lists what the user was told."""
    from rgbd_app.gallery.gallery import Gallery
    from rgbd_app.gui.state.app_state import AppState

    made = AppState(Gallery())
    made.messages = []
    made.notified.connect(lambda text, tone: made.messages.append(text))
    yield made
    made.shutdown()


@pytest.fixture
def show(state, qtbot):
    """`show(SomeWorkspace(state))` puts it on screen, and shuts it down after the test."""

    def put_on_screen(workspace):
        qtbot.addWidget(workspace, before_close_func=lambda closing: closing.shutdown())
        workspace.resize(1280, 570)
        workspace.show()
        return workspace

    return put_on_screen


@pytest.fixture
def launch(no_leaks, user):
    """`launch(source)` opens the whole window, and closes it after the test."""
    from tests.support.window import WindowDriver

    drivers = []

    def opened(source, **options):
        drivers.append(WindowDriver(user, source, **options))
        return drivers[-1]

    yield opened
    for driver in drivers:
        driver.window.close()
        driver.window.deleteLater()


@pytest.fixture(scope="session")
def demo_gallery_bytes():
    return []


@pytest.fixture
def demo(launch, user, demo_gallery_bytes):
    """The window at its first launch. Only the first test waits for the demo to be enrolled."""
    from rgbd_app.enrolment.demo_gallery import demo_gallery_path

    if demo_gallery_bytes:
        demo_gallery_path().write_bytes(demo_gallery_bytes[0])
    driver = launch(None)
    user.wait(lambda: driver.session.update)
    demo_gallery_bytes[:] = [demo_gallery_path().read_bytes()]
    return driver
