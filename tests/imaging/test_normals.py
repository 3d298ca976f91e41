import numpy as np
import pytest

from rgbd_app.imaging.camera import Pinhole, point_map
from rgbd_app.imaging.normals import smooth_depth, surface_normals

RADIUS_MM = 90


def sphere(focal, centre=(0, 0, 800)):
    """A ray-traced sphere: its camera, depth, true normals, and the pixels away from its rim."""
    side, centre = round(focal / 3), np.array(centre, float)
    x, y = centre[:2] / centre[2] * focal
    camera = Pinhole(focal, focal, side / 2 - x, side / 2 - y)
    rays = point_map(np.ones((side, side)), camera).astype(float)
    length, along = np.square(rays).sum(axis=2), rays @ centre
    gap = along**2 - length * (centre @ centre - RADIUS_MM**2)
    depth = np.where(gap > 0, (along - np.sqrt(abs(gap))) / length, 0)
    normals = (rays * depth[..., None] - centre) / RADIUS_MM * (1, -1, -1)
    return camera, depth, normals, gap > 0.4 * gap.max()


def degrees_between(one, other):
    return np.degrees(np.arccos(np.sum(one * other, axis=-1).clip(-1, 1)))


def test_a_spheres_top_faces_up_and_its_right_faces_right():
    camera, depth, _, _ = sphere(360)
    normals = surface_normals(depth, camera)
    assert normals[60, 60] == pytest.approx((0, 0, 1), abs=0.01)
    assert normals[35, 60, 1] > 0.5
    assert normals[60, 85, 0] > 0.5


@pytest.mark.parametrize("focal", [250, 365, 700])
def test_noisy_depth_with_holes_gives_true_normals_at_any_resolution(focal):
    camera, depth, truth, inner = sphere(focal)
    rng = np.random.default_rng(0)
    sensed = np.rint(depth + rng.normal(0, 2, depth.shape)) * (depth > 0)
    sensed[rng.random(depth.shape) < 0.1] = 0
    normals = surface_normals(smooth_depth(sensed, camera.pixel_size_mm(720)), camera)
    assert degrees_between(normals, truth)[inner].mean() < 3


def test_smoothing_keeps_a_step_between_two_surfaces():
    depth = np.repeat([[800.0] * 20 + [900.0] * 20], 20, axis=0)
    assert smooth_depth(depth, 2) == pytest.approx(depth, abs=0.5)


def test_along_the_line_of_sight_a_sphere_at_the_side_faces_the_viewer():
    centre = np.array([500, -300, 800])
    camera, depth, _, _ = sphere(360, centre)
    normals = surface_normals(depth, camera, line_of_sight=centre)
    assert degrees_between(normals[60, 60], (0, 0, 1)) < 1.5
