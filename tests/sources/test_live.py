"""Each real binding, with only USB replaced."""

import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from scipy import ndimage

from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import SensorState, SourceOptions
from rgbd_app.sources.opening import open_source
from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from rgbd_app.sources.sensors.discovery import SENSOR_KINDS, list_devices
from tests.support.composite import Room
from tests.support.mkv import Shot, jpeg, write_mkv
from tests.support.sensors import sdk_processes, until


def take(sensor, count, use=Use.RGBD):
    sensor.wait_until_streaming()
    return [sensor.next(30, use, newest=False) for _ in range(count)]


@pytest.mark.parametrize("kind", SENSOR_KINDS)
def test_frames_are_registered_and_in_order_and_the_sdk_stays_in_its_process(attach, kind):
    attach(kind)
    with open_source(kind) as sensor:
        readings = take(sensor, 3)
        assert take(sensor, 1, Use.DEPTH)[0].frame.color is None
    assert (np.diff([reading.index for reading in readings]) > 0).all()
    assert (np.diff([reading.frame.timestamp for reading in readings]) > 0).all()
    frame = readings[-1].frame
    person = (frame.depth_mm > 650) & (frame.depth_mm < 1000)
    red, _, blue = np.moveaxis(frame.color.astype(int), -1, 0)
    skin = red > blue + 25
    skin[350:] = skin[:, : frame.shape[1] // 2 - 80] = False  # the Azure Kinect's mug and table
    skin &= ndimage.binary_dilation(person, iterations=25)
    assert skin.sum() > 1000
    assert person[skin].mean() > 0.9
    assert not sdk_processes()
    assert BACK_ENDS[kind].package not in sys.modules


def test_time_keeps_rising_when_a_reconnection_resets_the_devices_clock(attach):
    stand_in = attach("kinect")
    with open_source("kinect") as sensor:
        readings = take(sensor, 4)
        stand_in.cause("kill")
        until(lambda: sensor.state is SensorState.RECONNECTING)
        sensor.next(0)
        stand_in.mend()
        readings += take(sensor, 2)
    assert (np.diff([reading.frame.timestamp for reading in readings]) > 0).all()
    assert readings[3].frame.timestamp == pytest.approx(3 / 30)  # by the device's clock
    assert readings[4].index > readings[3].index + 5  # the frames that were missed


def test_closing_ends_an_sdk_that_hangs(attach):
    stand_in = attach("kinect")
    with open_source("kinect") as sensor:
        sensor.wait_until_streaming()
        stand_in.cause("stall")
        until(lambda: sensor.next(0.2) is None)
    until(lambda: not sdk_processes(), 5)


def test_the_sdks_process_does_not_outlive_a_killed_program(attach):
    attach("kinect")
    script = (
        "from rgbd_app.sources.opening import open_source\n"
        "open_source('kinect').wait_until_streaming(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as program:
        program.stdout.readline()
        (child,) = psutil.Process(program.pid).children()
        program.kill()
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 10)


def test_the_newest_frame_wins_unless_all_are_wanted(attach):
    attach("kinect")
    with open_source("kinect") as sensor:
        assert [reading.index for reading in take(sensor, 8)] == list(range(8))

        def skips():
            before = sensor.next(30).index
            time.sleep(0.3)
            return sensor.next(30).index > before + 1

        until(skips)


def test_the_azure_kinect_gets_its_modes_and_exposure_and_is_stopped_once(attach):
    stand_in = attach("azure")
    options = SourceOptions(depth_mode="wfov", resolution="1080p", exposure_us=8330, mains_hz=50)
    with open_source("azure", options) as sensor:
        sensor.wait_until_streaming()
    assert stand_in.calls() == [
        "open",
        "control 9 manual 1",
        "control 0 manual 8330",
        "start format=0 resolution=2 depth=4 fps=1",  # MJPG, and 15 a second
        "stop",
        "close",
    ]


def test_incomplete_and_damaged_azure_captures_do_not_end_the_stream(
    attach, data, monkeypatch, tmp_path
):
    attach("azure")
    room = Room(data)
    colors = [None, b"\xff\xd8 damaged", jpeg(room.color)]
    shots = [Shot(n * 33_333, color, room.depth) for n, color in enumerate(colors)]
    monkeypatch.setenv("STAND_IN_FILE", str(write_mkv(tmp_path / "x.mkv", shots, room.calibration)))
    with open_source("azure") as sensor:
        damaged, whole = take(sensor, 2)
    assert "damaged JPEG" in damaged.error
    assert whole.frame.color_jpeg == colors[2]
    assert np.array_equal(whole.frame.depth_mm, room.cameras.register(room.depth))


@pytest.mark.parametrize(
    ("spec", "fault", "cause"),
    [
        ("azure", "busy", "another program has it"),
        ("kinect", "busy", "another program or the gspca_kinect driver"),
        ("azure", "no-opengl", "OpenGL 4.4"),
        ("azure:1", "stall", "There is no azure:1"),
    ],
)
def test_a_failed_start_names_its_cause(attach, spec, fault, cause):
    attach(spec.partition(":")[0]).cause(fault)
    with open_source(spec) as sensor, pytest.raises(SourceError, match=f"{cause}.*doctor"):
        sensor.wait_until_streaming()


def test_a_sensor_that_is_plugged_in_later_starts_by_itself(attach):
    stand_in = attach("azure")
    stand_in.cause("unplug")
    with open_source("azure") as sensor:
        until(lambda: sensor.problem)
        assert sensor.state is SensorState.CONNECTING
        stand_in.mend()
        assert sensor.next(60).frame


def test_the_kinect_is_asked_for_registered_depth_and_takes_the_users_intrinsics(
    attach, monkeypatch
):
    stand_in = attach("kinect")
    monkeypatch.setenv("RGBD_APP_KINECT_INTRINSICS", "520,521,318,250")
    with open_source("kinect") as sensor:
        assert sensor.next(30).frame.camera == Pinhole(520, 521, 318, 250)
    assert "depth format=4" in stand_in.calls()


@pytest.mark.parametrize("kind", SENSOR_KINDS)
def test_an_attached_sensor_is_listed_without_being_opened(attach, kind):
    stand_in = attach(kind)
    assert [found.spec for found in list_devices(kind)] == [f"{kind}:0"]
    assert not stand_in.calls()


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("azure", {"depth_mode": "wfov", "fps": 30}, "rate in wfov must be 15 or 5, not 30"),
        ("azure", {"resolution": "3072p", "fps": 30}, "rate in 3072p must be 15 or 5"),
        ("azure", {"depth_mode": "narrow"}, "must be nfov or"),
        ("azure", {"exposure_us": 1}, "from 500 to 133330"),
        ("realsense", {"mains_hz": 55}, "50 or 60"),
        ("kinect", {"exposure_us": 5000}, "its own exposure"),
    ],
)
def test_a_mode_that_the_sensor_lacks_is_refused_at_once(kind, options, message):
    with pytest.raises(InputError, match=message):
        open_source(kind, SourceOptions(**options))
