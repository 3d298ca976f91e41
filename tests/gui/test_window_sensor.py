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
from rgbd_app.study.study import Study
from tests.support.feeds import HandSensor
from tests.support.studies import PLAN
from tests.support.window import STRANGER


@pytest.fixture
def plugged(launch, monkeypatch):
    """The window, a sensor that shows one still person, and the timer that makes it stream."""
    sensor, frame = HandSensor(), DemoSource().read(STRANGER).frame
    monkeypatch.setattr(discovery, "open_sensor", lambda *_: sensor)
    driver = launch("azure")
    stream = QTimer(driver.window, interval=100, timeout=lambda: sensor.give(frame))
    stream.start()
    driver.shows("Unknown")
    yield driver, sensor, stream
    stream.stop()


def test_a_lost_sensor_clears_the_face_and_keeps_the_enrolment(plugged, user):
    driver, sensor, stream = plugged
    assert driver.live.views.scene.mirrored
    driver.begin_enrolment("Ada")
    driver.reads("1 of 5")
    stream.stop()
    sensor.fail("It was unplugged.")
    driver.reads("It was unplugged.")
    driver.reads("Reconnecting")
    assert driver.tags == []
    assert (driver.live.enrolment.phase, len(driver.live.enrolment.views)) == (Phase.COLLECTING, 1)
    stream.start()
    driver.shows("Unknown")
    driver.click("Review")
    driver.click("Save")
    driver.shows("Ada")
    driver.window.close()
    assert sensor.closed.wait(60)
    assert "Ada" in Gallery()


def test_a_study_mirrors_a_sensor_as_live_does(plugged, user, tmp_path):
    driver = plugged[0]
    driver.click("Study")
    page = driver.workspace("study")
    page.open_study(Study.create(tmp_path / "study", PLAN).folder)
    user.wait(lambda: page.capturing.scene.image is not None)
    assert page.capturing.scene.mirrored


def test_a_recording_has_both_modalities_whatever_is_matched_and_plays_back(plugged, user, home):
    driver, _, stream = plugged
    driver.click("Colour")
    driver.click("Record")
    driver.reads("0 dropped")
    user.wait(lambda: driver.session.recording.recorder.written > 1)
    driver.click("Stop")
    stream.stop()
    driver.reads("Recorded")
    (folder,) = (home / "recordings").iterdir()
    samples = open_dataset(folder).samples
    assert samples[0].load(Use.RGBD).use is Use.RGBD
    driver.click("Play It")
    driver.reads(f" / {len(samples)}")
    driver.shows("Unknown")


def test_a_full_disk_stops_the_recording_with_a_message(plugged, user, monkeypatch):
    driver = plugged[0]
    driver.click("Record")
    user.wait(
        lambda: driver.session.recording.recorder and driver.session.recording.recorder.written
    )
    monkeypatch.setattr(recorder, "RESERVE_MB", 1e12)
    driver.reads("the disk is full")
    assert user.button(driver.window, "Record") and user.button(driver.window, "Play It")


def test_with_no_such_sensor_the_window_says_so_and_offers_the_check(launch, user):
    driver = launch("azure:9")
    driver.reads("Waiting for the sensor")
    driver.reads("Not connected")
    assert user.button(driver.window, "Check Sensor Set-up…")
    assert not user.button(driver.window, "Record").isEnabled()
    assert not user.button(driver.window, "Enrol").isEnabled()
