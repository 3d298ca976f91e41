from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from rgbd_app.imaging.registration import Registration

SEEDS = range(12)
PLAIN = Lens(Pinhole(100, 100, 39.5, 29.5), 80, 60)


def random_lens(rng, zoom=1.0):
    width, height = round(80 * zoom), round(60 * zoom)
    fx, fy = rng.uniform(90, 110, 2) * zoom
    distortion = rng.uniform(-1, 1, 8) * (0.2, 0.05, 0.002, 0.002, 0.01, 0.2, 0.05, 0.01)
    centre = np.array([width, height]) * rng.uniform(0.47, 0.53, 2)
    return Lens(Pinhole(fx, fy, *centre), width, height, tuple(distortion))


def random_cameras(rng):
    turn = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * (6, 6, 30), degrees=True)
    color = random_lens(rng, rng.choice([0.5, 1, 1.3, 2, 5]))
    color = replace(color, centre=tuple(rng.uniform(-0.05, 0.05, 2)))
    return Registration(random_lens(rng), color, turn.as_matrix(), rng.uniform(-50, 50, 3))


def plane_seen(lens, normal, offset_mm):
    """The depth image of the points p with normal · p = offset_mm."""
    return offset_mm / (lens.rays() @ normal[:2] + normal[2])


@pytest.mark.parametrize("seed", SEEDS)
def test_projection_is_opencvs(seed):
    rng = np.random.default_rng(seed)
    lens, points = random_lens(rng), rng.uniform((-400, -300, 800), (400, 300, 2000), (50, 3))
    c = lens.pinhole
    matrix = np.array([[c.fx, 0, c.cx], [0, c.fy, c.cy], [0, 0, 1]])
    expected = cv2.projectPoints(
        points, np.zeros(3), np.zeros(3), matrix, np.array(lens.distortion)
    )
    np.testing.assert_allclose(lens.project(points), expected[0][:, 0], atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_unprojection_undoes_projection(seed):
    rng = np.random.default_rng(seed)
    lens, pixels = random_lens(rng), rng.uniform(0, (79, 59), (50, 2))
    points = lens.unproject(*pixels.T, rng.uniform(300, 5000, 50))
    np.testing.assert_allclose(lens.project(points), pixels, atol=1e-3)


def test_points_behind_the_camera_or_outside_the_model_have_no_pixel():
    assert np.isnan(PLAIN.project(np.array([[0, 0, -500], [1800, 0, 1000]]))).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_plane_is_registered_where_the_colour_camera_sees_it_with_no_holes(seed):
    rng = np.random.default_rng(seed)
    cameras = random_cameras(rng)
    normal, offset_mm = np.array([*rng.uniform(-0.6, 0.6, 2), 1]), rng.uniform(600, 3000)
    turned = cameras.rotation @ normal
    truth = plane_seen(cameras.color_lens, turned, offset_mm + turned @ cameras.translation_mm)
    points = np.dstack([cameras.color_lens.rays() * truth[..., None], truth])
    x, y = np.moveaxis(cameras.depth_lens.project(cameras.to_depth(points)), -1, 0)
    margin = np.minimum(np.minimum(x, 79 - x), np.minimum(y, 59 - y))

    registered = cameras.register(plane_seen(cameras.depth_lens, normal, offset_mm))

    assert (margin > 1).mean() > 0.4
    assert abs(registered - truth)[margin > 1].max() < 1
    assert not registered[margin < -1].any()


@pytest.mark.parametrize("baseline_mm", [-50, 50])
def test_a_near_object_hides_the_wall_on_one_side_and_leaves_a_shadow_on_the_other(baseline_mm):
    depth = np.full((60, 80), 2500)
    depth[:, 30:50] = 500
    cameras = Registration(PLAIN, PLAIN, translation_mm=np.array([baseline_mm, 0, 0]))
    row = cameras.register(depth)[30]
    row = row if baseline_mm > 0 else row[::-1]  # the wall moves by 2 pixels, the object by 10
    assert (row[3:31] == 2500).all()
    assert (row[33:39] == 0).all()
    assert (row[41:59] == 500).all()
    assert (row[61:79] == 2500).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_no_depth_is_invented_between_surfaces_or_from_values_that_are_not_readings(seed):
    rng = np.random.default_rng(seed)
    blocks = rng.choice([0, -5, np.nan, np.inf, 1e9, 700, 700, 2000, 2000], (20, 20))
    cameras = replace(random_cameras(rng), rotation=np.eye(3), translation_mm=np.array([30, 9, 0]))
    assert set(np.unique(cameras.register(np.kron(blocks, np.ones((3, 4)))))) == {0, 700, 2000}


def test_a_very_wide_image_has_no_seam():
    lens = Lens(Pinhole(2000, 2000, 1249.5, 1.5), 2500, 4)
    ramp = np.tile(np.arange(1000, 3500), (4, 1))
    assert np.array_equal(Registration(lens, lens).register(ramp)[1:3, 1:-1], ramp[1:3, 1:-1])


def test_depth_of_another_size_than_its_calibration_is_refused():
    with pytest.raises(InputError, match="calibration"):
        Registration(PLAIN, PLAIN).register(np.ones((30, 40)))


def test_infrared_is_fetched_from_where_the_depth_camera_sees_each_point():
    depth_lens = Lens(Pinhole(250, 251, 160, 140), 320, 288, (0.1, -0.2, 0.001, 0.002))
    color_lens = Lens(Pinhole(600, 601, 630, 350), 1280, 720, (0.05,))
    turn = cv2.Rodrigues(np.array([-0.1, 0.01, 0.02]))[0]
    cameras = Registration(depth_lens, color_lens, turn, np.array([-32.0, -2, 4]))
    rows, columns = np.indices((288, 320))
    depth = 600.0 + columns
    registered = cameras.register(depth)
    y, x = np.mgrid[250:500:37, 450:800:41]
    seen_at = depth_lens.project(cameras.to_depth(color_lens.unproject(x, y, registered[y, x])))
    for axis, ramp in enumerate((columns, rows)):
        fetched = cameras.register_infrared(100 * ramp, depth, registered)[y, x] / 100
        assert fetched == pytest.approx(seen_at[..., axis], abs=0.02)
