"""The whole window with a live sensor."""

import pytest
from PySide6.QtCore import QTimer

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.live.enrolment import Phase
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.demo import DemoSource
from rgbd_app.sources.recordings import recorder
from rgbd_app.sources.sensors import discovery
from tests.support.feeds import HandSensor
from tests.support.window import STRANGER


@pytest.fixture
def plugged(open_desk, monkeypatch):
    """The window, a sensor that shows one still person, and the timer that makes it stream."""
    sensor, frame = HandSensor(), DemoSource().read(STRANGER).frame
    monkeypatch.setattr(discovery, "open_sensor", lambda *_: sensor)
    desk = open_desk("azure")
    stream = QTimer(desk.window, interval=100, timeout=lambda: sensor.give(frame))
    stream.start()
    desk.shows("Unknown")
    yield desk, sensor, stream
    stream.stop()


def test_a_lost_sensor_clears_the_face_and_keeps_the_enrolment(plugged, user):
    desk, sensor, stream = plugged
    assert desk.live.stage.scene.mirrored
    desk.begin_enrolment("Ada")
    desk.reads("1 of 5")
    stream.stop()
    sensor.fail("It was unplugged.")
    desk.reads("It was unplugged.")
    desk.reads("Reconnecting")
    assert desk.tags == []
    assert (desk.live.enrolment.step, len(desk.live.enrolment.views)) == (Phase.COLLECTING, 1)
    stream.start()
    desk.shows("Unknown")
    desk.click("Review")
    desk.click("Save")
    desk.shows("Ada")
    desk.window.close()
    assert sensor.closed.wait(60)
    assert "Ada" in Gallery()


def test_a_recording_has_both_modalities_whatever_is_matched_and_plays_back(plugged, user, home):
    desk, _, stream = plugged
    desk.click("Colour")
    desk.click("Record")
    desk.reads("0 dropped")
    user.wait(lambda: desk.session.recording.recorder.written > 1)
    desk.click("Stop")
    stream.stop()
    desk.reads("Recorded")
    (folder,) = (home / "recordings").iterdir()
    samples = open_dataset(folder).samples
    assert samples[0].load(Use.RGBD).use is Use.RGBD
    desk.click("Play It")
    desk.reads(f" / {len(samples)}")
    desk.shows("Unknown")


def test_a_full_disk_stops_the_recording_with_a_message(plugged, user, monkeypatch):
    desk = plugged[0]
    desk.click("Record")
    user.wait(lambda: desk.session.recording.recorder and desk.session.recording.recorder.written)
    monkeypatch.setattr(recorder, "RESERVE_MB", 1e12)
    desk.reads("the disk is full")
    assert user.button(desk.window, "Record") and user.button(desk.window, "Play It")


def test_with_no_such_sensor_the_window_says_so_and_offers_the_check(open_desk, user):
    desk = open_desk("azure:9")
    desk.reads("Waiting for the sensor")
    desk.reads("Not connected")
    assert user.button(desk.window, "Check Sensor Set-up…")
    assert not user.button(desk.window, "Record").isEnabled()
    assert not user.button(desk.window, "Enrol").isEnabled()
