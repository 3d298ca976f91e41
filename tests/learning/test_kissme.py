import tracemalloc
from itertools import combinations

import numpy as np
import pytest

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.kissme import kissme


def test_the_metric_is_the_one_from_listing_every_pair():
    rng = np.random.default_rng(0)
    labels = rng.choice(list("abcdefg"), 25)
    samples = rng.normal(size=(25, 6))
    differences = {True: [], False: []}
    for a, b in combinations(range(25), 2):
        differences[labels[a] == labels[b]].append(samples[a] - samples[b])
    same, other = (np.mean([np.outer(d, d) for d in differences[k]], axis=0) for k in (True, False))
    floor = 0.2 * np.trace(other) / 6 * np.eye(6)
    values, vectors = np.linalg.eigh(np.linalg.inv(same + floor) - np.linalg.inv(other + floor))
    assert values.min() < 0

    factor = kissme(samples, labels, regularization=0.2)
    assert factor @ factor.T == pytest.approx(vectors * values.clip(0) @ vectors.T)


def test_the_first_column_is_the_direction_that_tells_people_apart():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(20), 5)
    samples = rng.normal(size=(100, 4)) * [5, 5, 0.1, 5]
    samples[:, 2] += rng.normal(size=20)[labels]
    first = kissme(samples, labels, regularization=1e-3)[:, 0]
    assert abs(first[2]) > 0.99 * np.linalg.norm(first)


def test_memory_does_not_grow_with_the_number_of_pairs():
    samples = np.random.default_rng(0).normal(size=(20_000, 8))
    tracemalloc.start()
    kissme(samples, np.arange(20_000) // 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 * samples.nbytes


@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 1, 2]])
def test_both_kinds_of_pair_are_needed(labels):
    with pytest.raises(InvalidValueError, match="two classes"):
        kissme(np.eye(3), labels)
