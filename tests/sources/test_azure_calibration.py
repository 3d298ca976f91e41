"""Against the answers of Microsoft's SDK."""

import json

import numpy as np
import pytest

from rgbd_app.errors import SourceError
from rgbd_app.sources.sensors.azure_calibration import COLOR_MODES, DEPTH_MODES, read_calibration
from tests.support.composite import Room
from tests.support.k4a_oracle import disagreements, share_of_holes
from tests.support.mkv import made_up_calibration
from tests.support.sensors import PYK4A, require


def cameras(data, depth="nfov", color="720p", file="calibration.json"):
    text = (data / "azure-kinect" / file).read_bytes()
    return read_calibration(text, DEPTH_MODES[depth], COLOR_MODES[color])


def close(ours, theirs, within=0.01):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=within)


@pytest.fixture(scope="module")
def oracle(data):
    return json.loads((data / "azure-kinect" / "sdk_oracle.json").read_text())


@pytest.fixture(scope="module")
def room(data):
    return Room(data)


@pytest.fixture(scope="module")
def sdk_frames(data):
    return dict(np.load(data / "azure-kinect" / "sdk_oracle_frames.npz"))


@pytest.mark.parametrize("mode", [*DEPTH_MODES, *COLOR_MODES])
def test_intrinsics_in_every_mode(data, oracle, mode):
    if mode in DEPTH_MODES:
        lens, sdk = cameras(data, mode).depth_lens, oracle["depth"][DEPTH_MODES[mode].sdk_name]
    else:
        lens = cameras(data, color=mode).color_lens
        sdk = oracle["color"][COLOR_MODES[mode].sdk_name]
    c = lens.pinhole
    close([[c.fx, 0, c.cx], [0, c.fy, c.cy], [0, 0, 1]], sdk["K"])
    close(lens.distortion, sdk["dist_opencv"], 1e-7)


def test_fifty_points_from_depth_pixel_to_colour_pixel(data, oracle):
    rig = cameras(data)
    sdk = {key: np.array([p[key] for p in oracle["points"]]) for key in oracle["points"][0]}
    points = rig.depth_lens.unproject(*sdk["depth_px"].T, sdk["z"])
    close(points, sdk["xyz_depth"])
    close(rig.to_color(points), sdk["xyz_color"])
    close(rig.color_lens.project(rig.to_color(points)), sdk["color_px_720p"])


@pytest.mark.parametrize("file", ["calibration", "ms_ut_calibration", "ms_TestCalibration"])
def test_points_across_the_image_agree_with_libk4a_in_every_mode(data, file):
    require("azure")
    errors = disagreements(data / "azure-kinect" / f"{file}.json", PYK4A)
    for mode, (error_mm, error_px, points) in errors.items():
        assert error_mm < 0.01 and error_px < 0.01 and points > 50, mode


def test_the_points_that_pyk4a_asserts(data):
    rig = cameras(data)
    close(rig.to_depth(np.array([1000, 1500, 2000])), (1031.46643, 1325.85291, 2117.66113))
    point = rig.color_lens.unproject(250, 300, 250)
    close(point, (-154.53658, -26.12171, 250))
    close(rig.to_depth(point), (-122.29088, -45.17741, 243.19528))


def test_the_point_that_microsoft_asserts_on_an_old_16_by_9_calibration(data):
    rig = cameras(data, "wfov-binned", "2160p", "ms_ut_calibration.json")
    point = rig.depth_lens.unproject(256, 256, 1000)
    close(point, (-2.45376, -1.66108, 1000))
    close(rig.to_color(point), (-37.62917, 63.39478, 1001.46521))
    close(rig.color_lens.project(rig.to_color(point)), (1835.68945, 1206.29004))


@pytest.mark.parametrize("file", ["calibration.json", "ms_TestCalibration.json"])
def test_the_whole_circle_of_the_wide_field_has_rays_that_project_back(data, file):
    lens = cameras(data, "wfov-binned", file=file).depth_lens
    pixels = np.dstack(np.meshgrid(np.arange(512), np.arange(512)))
    circle = np.linalg.norm(pixels - (lens.pinhole.cx, lens.pinhole.cy), axis=2) < 250
    close(lens.project(np.dstack([lens.rays(), np.ones((512, 512))]))[circle], pixels[circle])


def test_the_point_cloud_differs_by_the_sdks_rounding_alone(room, sdk_frames):
    theirs = sdk_frames["depth_point_cloud"]
    seen = theirs[..., 2] > 0
    close((room.cameras.depth_lens.rays() * room.depth[..., None])[seen], theirs[seen][:, :2], 0.51)


def test_registration_covers_the_sdks_pixels_with_its_values(room, sdk_frames):
    theirs, ours = sdk_frames["transformed_depth"].astype(int), room.cameras.register(room.depth)
    both = (ours > 0) & (theirs > 0)
    assert both.sum() >= 0.99 * max((theirs > 0).sum(), (ours > 0).sum())
    assert np.percentile(abs(ours - theirs)[both], 99) <= 2


@pytest.mark.parametrize("color", ["1080p", "2160p"])
def test_registration_leaves_no_grid_of_holes_in_larger_colour(data, room, sdk_frames, color):
    registered = cameras(data, color=color).register(room.depth)
    assert share_of_holes(registered, sdk_frames["transformed_depth"]) < 1e-3


@pytest.mark.parametrize(
    "text", [b"", b"[]", b"\xff{", made_up_calibration().replace(b"0.49", b"NaN")], ids=range(4)
)
def test_a_damaged_calibration_is_refused(text):
    with pytest.raises(SourceError, match="calibration is damaged"):
        read_calibration(text, DEPTH_MODES["nfov"], COLOR_MODES["720p"])
