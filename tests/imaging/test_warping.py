import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rgbd_app.imaging.holes import fill_holes, fill_shadows
from rgbd_app.imaging.warping import Similarity, cut_out


def test_a_fit_recovers_a_known_similarity():
    points = np.random.default_rng(0).normal(size=(20, 3))
    truth = Similarity(1.7, Rotation.from_rotvec([0.3, -0.5, 0.2]).as_matrix(), np.array([1, 2, 3]))
    fit = Similarity.fit(points, truth.apply(points))
    assert fit.scale == pytest.approx(1.7)
    np.testing.assert_allclose(fit.rotation, truth.rotation, atol=1e-9)
    np.testing.assert_allclose(fit.invert(truth.apply(points)), points, atol=1e-9)


def test_a_fit_never_mirrors():
    points = np.random.default_rng(0).normal(size=(20, 2))
    assert np.linalg.det(Similarity.fit(points, points * (-1, 1)).rotation) == pytest.approx(1)


@pytest.mark.parametrize("scale", [0.5, 1, 2, 3.3])
def test_a_patch_samples_the_places_that_its_transform_gives(scale):
    columns = np.tile(np.arange(100, dtype=np.float32), (100, 1))
    patch = cut_out(columns, Similarity(scale, np.eye(2), np.array([10.25, 20])), (12, 8))
    np.testing.assert_allclose(patch[3], 10.25 + scale * np.arange(12), atol=0.05)


def test_filling_keeps_what_was_seen_and_continues_it():
    ramp = np.tile(np.arange(64, dtype=np.float32), (64, 1))
    valid = np.ones_like(ramp, bool)
    valid[28:36, 28:36] = False
    filled = fill_holes(ramp * valid, valid)
    np.testing.assert_array_equal(filled[valid], ramp[valid])
    np.testing.assert_allclose(filled, ramp, atol=2)


def test_only_pure_black_is_a_shadow():
    color = np.full((16, 16, 3), 200, np.uint8)
    color[4, 4], color[12, 12] = 0, (0, 0, 1)
    filled = fill_shadows(color)
    assert filled[4, 4].min() > 190
    assert filled[12, 12].tolist() == [0, 0, 1]
