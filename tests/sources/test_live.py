"""Each real binding, with only USB replaced."""

import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Box, Use
from rgbd_app.sources.base import SensorState, SourceOptions
from rgbd_app.sources.opening import open_source
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, SENSOR_KINDS
from rgbd_app.sources.sensors.discovery import find_sensors, list_devices
from tests.support.composite import PLACE_MM, Room
from tests.support.mkv import Shot, jpeg, write_mkv
from tests.support.sensors import ON_LINUX, VGA, Watch, require, sdk_processes, until


def take(sensor, count, use=Use.RGBD):
    sensor.wait_until_streaming()
    return [sensor.next(30, use, newest=False) for _ in range(count)]


@pytest.mark.parametrize("kind", SENSOR_KINDS)
def test_frames_are_in_order_registered_and_unmirrored_and_the_sdk_stays_offline(attach, kind):
    stand_in, back_end = attach(kind), BACK_ENDS[kind]
    with open_source(kind) as sensor:
        readings = take(sensor, 3)
        if back_end.has_depth:
            assert take(sensor, 1, Use.DEPTH)[0].frame.color is None
        assert not stand_in.saw_the_network_used()
    assert (np.diff([reading.index for reading in readings]) > 0).all()
    assert (np.diff([reading.frame.timestamp for reading in readings]) > 0).all()
    assert not sdk_processes()
    assert kind == "webcam" or back_end.package not in sys.modules

    frame = readings[-1].frame
    assert (frame.depth_mm is not None, frame.infrared is not None, frame.depth_dropped) == (
        (back_end.has_depth, back_end.has_infrared, False)
    )
    camera = frame.camera or VGA.pinhole
    face, opposite = (
        Box.around(camera.project(np.array([(x - 110, -110, 800), (x + 110, 0, 800)])))
        for x in (PLACE_MM[0], -PLACE_MM[0])
    )
    red, _, blue = np.moveaxis(frame.cropped(face).color.astype(int), -1, 0)
    skin = red > blue + 25
    assert skin.mean() > 0.25  # the face is on the right, as it is in the scene
    if back_end.has_depth:
        person, nobody = (abs(frame.cropped(box).depth_mm - 830) < 170 for box in (face, opposite))
        # Which frame arrives depends on the machine. In one, the person sways a tenth into the box.
        assert person[skin].mean() > 0.9 and nobody.mean() < 0.15
    if back_end.has_infrared:
        assert np.corrcoef(frame.cropped(face).infrared[skin], red[skin])[0, 1] > 0.5


@pytest.mark.skipif(not ON_LINUX, reason="preloads a library")
def test_looking_for_real_devices_uses_no_network_and_leaves_no_files(
    monkeypatch, tmp_path, tmp_path_factory
):
    require("realsense")
    watch = Watch(monkeypatch, tmp_path_factory)
    monkeypatch.chdir(tmp_path)
    find_sensors()
    assert not watch.saw_the_network_used() and not list(tmp_path.iterdir())
    with socket.create_server(("127.0.0.1", 0)) as ours:
        script = f"import socket; socket.socket().connect_ex({ours.getsockname()})"
        subprocess.run([sys.executable, "-c", script], check=True)
    assert watch.saw_the_network_used()


@pytest.mark.parametrize("kind", ["kinect2", "femto", "webcam"])
def test_a_stall_and_an_unplugging_are_recovered_from(attach, kind):
    """The other kinds go through this in the window."""
    stand_in = attach(kind)
    with open_source(kind) as sensor:
        sensor.wait_until_streaming()
        for fault, cause in {"stall": "stopped answering", "unplug": "is connected"}.items():
            stand_in.cause(fault)
            until(lambda cause=cause: cause in (sensor.problem or ""))
            assert sensor.state is SensorState.RECONNECTING
            sensor.next(0)
            stand_in.mend()
            assert sensor.next(60).frame.color.any()
            assert (sensor.state, sensor.problem) == (SensorState.STREAMING, None)


def test_an_sdk_may_read_standard_input_as_it_loads(uninstall):
    uninstall("pyk4a", "ImportError(f'read {len(__import__(\"sys\").stdin.read())}')")
    with pytest.raises(SourceError, match="read 0"):
        list_devices("azure")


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
        damaged = until(lambda: (reading := take(sensor, 1)[0]).error and reading)
        whole = until(lambda: (reading := take(sensor, 1)[0]).frame and reading)
    assert "damaged JPEG" in damaged.error
    assert whole.frame.color_jpeg == colors[2]
    assert np.array_equal(whole.frame.depth_mm, room.cameras.register(room.depth))


@pytest.mark.parametrize(
    ("spec", "fault", "cause"),
    [
        ("azure", "busy", "another program has it"),
        ("kinect", "busy", "another program or the gspca_kinect driver"),
        ("webcam", "busy", "another program has it"),
        ("kinect2", "no-runtime", "Kinect20.dll")
        if sys.platform == "win32"
        else ("kinect2", "busy", "another program has it"),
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
        ("realsense", {"depth_mode": "1024x768"}, "must be auto or"),
        ("webcam", {"depth_mode": "nfov"}, "has no depth"),
    ],
)
def test_a_mode_that_the_sensor_lacks_is_refused_at_once(kind, options, message):
    with pytest.raises(InputError, match=message):
        open_source(kind, SourceOptions(**options))
