import sys

import numpy as np
import pytest

from rgbd_app.errors import RgbdError
from rgbd_app.imaging.depth_fusion import fuse_depth
from tests.support.heads import draw_head

TRUTH = draw_head()


def fused(reference, others):
    return fuse_depth(reference, others, TRUTH.face.camera, TRUTH.face.pose.translation_mm, 90)


def noisy(seed, **options):
    return draw_head(noise_mm=2, seed=seed, **options).frame.depth_mm


def error_mm(depth):
    return np.sqrt(np.mean((depth - TRUTH.frame.depth_mm)[TRUTH.inner] ** 2))


def test_frames_of_a_moving_head_average_its_noise_away():
    others = [
        np.roll(noisy(n, distance_mm=800 + 4 * n, holes=0.03), (n, 2 * n), axis=(0, 1))
        for n in range(1, 8)
    ]
    depth, frames = fused(noisy(0), others)
    assert frames == 8
    assert error_mm(depth) < 0.45 * error_mm(noisy(0))
    assert np.array_equal(depth > 0, noisy(0) > 0)


def test_frames_of_something_else_are_left_out():
    reference = noisy(0)
    depth, frames = fused(reference, [np.zeros_like(reference), np.full_like(reference, 810)])
    assert frames == 1
    assert np.array_equal(depth, reference)


def test_a_finger_before_the_face_in_one_frame_leaves_no_mark():
    hidden = noisy(1).copy()
    hidden[80:110, 60:68] = 740
    depth, frames = fused(TRUTH.frame.depth_mm, [hidden])
    assert frames == 2
    assert abs(depth - TRUTH.frame.depth_mm)[82:108, 62:66].max() < 0.01


def test_an_open3d_that_does_not_load_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(RgbdError, match=r"Open3D.*doctor"):
        fuse_depth(np.ones((2, 2)), [], None, np.zeros(3), 1)
