import numpy as np
import pytest

from rgbd_app.learning.local_cca import local_cca

PATCHES = [(np.arange(start, start + 4),) * 2 for start in range(0, 200, 4)]


def paired(n_samples, seed):
    """In each patch, the first feature of one side is the last of the other, under noise."""
    first, second = np.random.default_rng(seed).normal(size=(2, n_samples, 200))
    second[:, 3::4] = 0.8 * first[:, ::4] + 0.6 * second[:, 3::4]
    return first, second


def fitted(noise):
    first, second = paired(60, seed=0)
    return local_cca(
        first, second, np.arange(60), PATCHES, weights=np.ones(60), noise=noise, n_each=1
    )


def test_fewer_samples_than_features_are_enough_to_match_new_ones():
    (first, second), maps = paired(50, seed=1), fitted(np.zeros((1, 200)))
    assert ((first @ maps[0] @ (second @ maps[1]).T).argmax(axis=1) == range(50)).mean() > 0.9
    for index, (own, _) in enumerate(PATCHES):
        assert np.flatnonzero(maps[0][:, index]).tolist() == own.tolist()


def test_a_direction_of_noise_is_not_seen():
    noise = 100 * np.eye(200)[[3]]
    assert abs(fitted(0 * noise)[1][3, 0]) > 0.3
    assert fitted(noise)[1][3, 0] == pytest.approx(0, abs=1e-3)
