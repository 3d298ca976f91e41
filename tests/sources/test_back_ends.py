"""What is peculiar to one kind of sensor."""

import importlib
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import SourceOptions
from rgbd_app.sources.opening import open_source
from rgbd_app.sources.sensors import azure_calibration, back_end, webcam
from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from rgbd_app.sources.sensors.discovery import list_devices
from rgbd_app.sources.sensors.kinect2 import fit_cameras
from rgbd_app.sources.sensors.sdk_client import SdkClient
from tests.support import femto_writer, kinect2
from tests.support.mkv import jpeg
from tests.support.sensors import require, sdk_processes


def test_the_modes_on_offer_are_those_that_have_a_calibration():
    azure, femto = BACK_ENDS["azure"], BACK_ENDS["femto"]
    assert azure.depth_modes == femto.depth_modes == tuple(azure_calibration.DEPTH_MODES)
    assert {*femto.resolutions} < {*azure.resolutions} == {*azure_calibration.COLOR_MODES}


@pytest.mark.parametrize(
    ("exposure_us", "mains_hz", "outcome"),
    [
        (3000, None, "10000 at 50 Hz or 8330 at 60 Hz."),
        (8330, 50, "becomes 10000 at 50 Hz."),
        (133_330, 50, "becomes 130000 at 50 Hz."),
        (8330, 60, None),
        (2500, None, None),
        (None, 50, None),
    ],
)
def test_the_azure_kinect_says_which_step_an_exposure_becomes(exposure_us, mains_hz, outcome):
    azure = BACK_ENDS["azure"]
    notes = azure.notes(azure.settings(SourceOptions(exposure_us=exposure_us, mains_hz=mains_hz)))
    assert [note.endswith(outcome) for note in notes] == ([True] if outcome else [])


@pytest.mark.parametrize(("has_color_camera", "value"), [(True, 50), (False, 5000)])
def test_a_realsenses_exposure_goes_to_the_camera_that_gives_colour(
    monkeypatch, has_color_camera, value
):
    options = SimpleNamespace(exposure="exposure", power_line_frequency="mains")
    monkeypatch.setitem(sys.modules, "pyrealsense2", SimpleNamespace(option=options))
    realsense = importlib.import_module("rgbd_app.sources.sensors.realsense")
    monkeypatch.delitem(sys.modules, realsense.__name__)
    settings = {}
    sensor = SimpleNamespace(
        is_color_sensor=lambda: has_color_camera,
        supports=lambda option: option == "exposure",
        set_option=settings.__setitem__,
    )
    device = SimpleNamespace(query_sensors=lambda: [sensor], first_depth_sensor=lambda: sensor)
    realsense._set_exposure(device, 5000, None)
    assert settings == {"exposure": value}
    with pytest.raises(SourceError, match="mains frequency cannot be set"):
        realsense._set_exposure(device, 5000, 50)


def test_cameras_fitted_to_a_kinect_v2_see_other_points_where_it_does_but_unmirrored():
    rng = np.random.default_rng(0)
    points = rng.uniform((-0.65, -0.45, 1), (0.65, 0.45, 1), (1000, 3))
    points *= rng.uniform(600, 3000, (1000, 1))
    in_depth, in_color = kinect2.DEPTH_VIEW.project(points), kinect2.COLOR_VIEW.project(points)
    cameras = fit_cameras(points[:500] * (-1, 1, 1), in_depth[:500], in_color[:500])
    ours = cameras.color_lens.project(cameras.to_color(points))
    assert abs(ours * (-1, 1) + (1919, 0) - in_color)[500:].max() < 1
    assert cameras.depth_lens.pinhole.cx == pytest.approx(511 - kinect2.IR["cx"], abs=0.01)
    assert cameras.translation_mm == pytest.approx((-53, 0, 0), abs=1)
    with pytest.raises(SourceError, match="no calibration"):
        fit_cameras(points, in_depth, in_color - np.inf)
    with pytest.raises(SourceError, match="fits no pair"):
        fit_cameras(points * (-1, 1, 1), in_depth, in_color + rng.normal(0, 9, (1000, 2)))


def test_the_femto_is_unmirrored_and_gets_its_exposure_in_its_own_unit(attach):
    stand_in = attach("femto")
    with open_source("femto", SourceOptions(exposure_us=8300, mains_hz=60)) as sensor:
        sensor.wait_until_streaming()
    calls = {call.removeprefix("OB_PROP_") for call in stand_in.calls()}
    assert calls >= {f"{image}_MIRROR_BOOL False" for image in ("COLOR", "DEPTH", "IR")}
    assert calls >= {"COLOR_EXPOSURE_INT 83", "COLOR_POWER_LINE_FREQUENCY_INT 2"}
    assert "COLOR_AUTO_EXPOSURE_BOOL False" in calls


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("femto", {"resolution": "1080p"}, "no 1920 × 1080 colour .* it has 1280 × 720 at 30"),
        ("femto", {"exposure_us": 40_000}, "from 100 to 30000"),
        ("webcam", {"resolution": "1080p"}, "lacks 1080p"),
    ],
)
def test_a_mode_that_only_the_device_can_refuse_is_named(attach, spec, options, message):
    attach(spec)
    sensor = open_source(spec, SourceOptions(**options))
    with sensor, pytest.raises(SourceError, match=message):
        sensor.wait_until_streaming()


def numbered_bag(path, count):
    """Capture n has the grey level n, a wall at 1000 + n mm, and infrared of 300 + n."""
    require("femto")
    plane = np.ones((576, 640), np.uint16)
    captures = (
        (jpeg(np.full((720, 1280, 3), n, np.uint8)), (1000 + n) * plane, (300 + n) * plane)
        for n in range(count)
    )
    return femto_writer.write_bag(path / "été 1.bag", captures)


def test_a_femtos_bag_plays_every_frame_in_any_order(tmp_path):
    with open_source(numbered_bag(tmp_path, 40)) as replay:
        order = [*range(len(replay)), 36, 2]
        frames = [replay.read(index).frame for index in order]
    played = [
        (f.color[360, 640, 0], f.depth_mm[360, 640] - 1004, f.infrared[360, 640] - 300)
        for f in frames
    ]
    assert played == [(n, n, n) for n in [*range(40), 36, 2]]
    assert frames[0].camera == femto_writer.COLOR_LENS.pinhole
    assert not sdk_processes()


def test_a_femtos_bag_that_is_cut_or_lacks_its_package_is_refused_by_name(tmp_path, uninstall):
    path = numbered_bag(tmp_path, 2)
    (tmp_path / "cut.bag").write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(SourceError, match=r"cut\.bag cannot be played"):
        open_source(tmp_path / "cut.bag")
    uninstall("pyorbbecsdk")
    with pytest.raises(SourceError, match=r"needs the package pyorbbecsdk.*doctor"):
        open_source(path)


def test_a_webcam_takes_the_best_mode_it_has_and_says_what_it_lacks(attach):
    stand_in = attach("webcam")
    stand_in.cause("depth-camera")
    labels = [device.label for device in list_devices("webcam")]
    assert [label.split()[0] for label in labels] == ["Integrated", "Intel"]
    with open_source("webcam") as sensor:
        sensor.wait_until_streaming()
        assert "no liveness check" in sensor.notes[0] and "shape is estimated" in sensor.notes[0]
        for use, lack in {Use.DEPTH: "no depth", Use.IRD: "no infrared"}.items():
            with pytest.raises(InputError, match=lack):
                sensor.next(0, use)
    device = "dshow video=c" if sys.platform == "win32" else "v4l2 c"
    modes = ["1280x720 30", "1280x720 60", "640x480 30"]
    codings = ["raw"] if sys.platform == "win32" else ["mjpeg", "raw"]
    assert stand_in.calls() == [f"{device} {mode} {each}" for mode in modes for each in codings]


def test_a_webcam_that_opens_only_at_its_full_rate_gives_every_other_frame(attach):
    attach("webcam")
    with SdkClient(
        "webcam", "stream", index=0, depth_mode="none", resolution="480p", fps=15
    ) as sdk:
        rig, *captures = (sdk.receive(60) for _ in range(4))
    assert rig.fps == 15
    assert np.diff([each.timestamp for each in captures]) == pytest.approx([1 / 15] * 2, abs=0.002)


@pytest.mark.parametrize("system", ["win32", "darwin"])
def test_a_webcam_is_given_only_options_that_its_driver_has(monkeypatch, system):
    asked = set()

    def refuse(name, format, container_options):
        asked.update(container_options)
        raise webcam.av.FFmpegError(5, "I/O error")

    monkeypatch.setattr(webcam.av, "open", refuse)
    monkeypatch.setattr(webcam, "system", lambda: system)
    with pytest.raises(SourceError, match="cannot be opened"):
        webcam._open("camera", "auto", 30)
    assert asked == {"video_size", "framerate", "rtbufsize"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's SDKs compute depth with OpenGL")
@pytest.mark.parametrize(
    ("kind", "remedy"),
    [("femto", r"libEGL\.so\.1 and OpenGL 4\.3"), ("kinect2", "set LIBFREENECT2_PIPELINE=cpu")],
)
def test_an_sdk_that_dies_for_want_of_opengl_is_explained(attach, monkeypatch, kind, remedy):
    monkeypatch.setenv("DISPLAY", "unused")
    attach(kind).cause("no-opengl")
    with open_source(kind) as sensor, pytest.raises(SourceError, match=f"crashed.*{remedy}"):
        sensor.wait_until_streaming()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_kinect_v2_streams_with_no_display(attach, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    attach("kinect2").cause("no-opengl")
    with open_source("kinect2") as sensor:
        assert sensor.next(60).frame.depth_mm.any()


def test_a_kinect_v2_that_drops_out_on_windows_names_its_microphone_and_runtime(monkeypatch):
    monkeypatch.setitem(sys.modules, "kinect_next", SimpleNamespace())
    windows = importlib.import_module("rgbd_app.sources.sensors.kinect2_windows")
    monkeypatch.delitem(sys.modules, windows.__name__)
    monkeypatch.setattr(back_end, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(SourceError, match=r"microphone.*Runtime 2\.2"):
        next(windows._captures(SimpleNamespace(is_available=False)))


def test_linuxs_nodes_for_metadata_are_not_webcams(monkeypatch, tmp_path):
    for node, index in {"video10": 0, "video3": 1, "video2": 0}.items():
        (tmp_path / node).mkdir()
        (tmp_path / node / "index").write_text(f"{index}\n")
    nodes = [webcam.av.DeviceInfo(f"/dev/{n.name}", n.name, False, []) for n in tmp_path.iterdir()]
    monkeypatch.setattr(webcam.av, "enumerate_input_devices", lambda name: nodes)
    monkeypatch.setattr(webcam, "_NODES", tmp_path)
    monkeypatch.setattr(webcam, "system", lambda: "linux")
    assert [label.split()[0] for label in webcam.devices()] == ["video2", "video10"]
