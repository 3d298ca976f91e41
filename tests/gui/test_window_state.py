"""The window beside commands that use the same gallery, and beside failures."""

import sqlite3
from contextlib import closing

import pytest
from PySide6.QtCore import QTimer

from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.errors import GalleryError
from rgbd_app.gallery.capture import View
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.shell import app
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import SourceOptions
from tests.support.window import STRANGER


def test_a_command_that_holds_the_gallery_does_not_stop_the_window(demo, user):
    with closing(sqlite3.connect(demo.state.gallery.path, isolation_level=None)) as command:
        command.execute("BEGIN EXCLUSIVE")
        demo.click("People")
        demo.reads("Reading the gallery")
    demo.reads("4 people")
    assert not demo.window.notice.isVisible()


def test_someone_enrolled_by_a_command_with_another_model_is_recognised(demo):
    demo.pause_at(STRANGER)
    demo.shows("Unknown")
    model, gallery = demo.state.model, Gallery(demo.state.gallery.path)
    capture = Enroller(model, gallery, force=True).view(demo.state.frame).capture
    gallery.add("Ada", [View(capture)], model)  # with no template for the window's model
    demo.shows("Ada")


def test_without_a_model_frames_still_show_and_the_cause_is_told(launch, user):
    driver = launch("demo", model="no-such-model")
    driver.reads("no-such-model")
    driver.reads("Choose a model under Models")
    assert driver.live.views.scene.image is not None
    assert not user.button(driver.window, "Enrol").isEnabled()


def test_a_launch_with_no_terminal_tells_of_a_damaged_gallery(qapp, user, home, monkeypatch):
    (home / "gallery.db").write_bytes(b"not a gallery" * 100)
    monkeypatch.setattr(app, "make_application", lambda: qapp)
    monkeypatch.setattr(app, "start_log", lambda: None)
    told = []

    def read():
        told.append(user.reads(user.dialog()))
        user.answer("Close")

    QTimer.singleShot(0, read)
    choices = {"gallery": None, "model": None, "use": Use.RGBD, "stills": False, "frames": None}
    with pytest.raises(GalleryError):
        app.run(None, options=SourceOptions(), **choices)
    assert "gallery.db" in told[0]
