import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_curve

from rgbd_app.learning import error_rates
from rgbd_app.learning.error_rates import Scores


def normal_scores(mean, n, seed=0):
    return Scores(np.random.default_rng(seed).normal(mean, size=n), np.arange(n) % 20)


@pytest.mark.parametrize("hits", [0, 1, 60, 115])
def test_the_wilson_interval_agrees_with_scipy(hits):
    expected = binomtest(hits, 115).proportion_ci(method="wilson")
    assert error_rates.wilson(hits / 115, 115)[1:] == pytest.approx(expected, abs=1e-6)


def test_ties_and_missing_scores_count_against_a_probe():
    scores = np.array([[0.9, 0.1, 0.2], [0.5, 0.5, 0.1], [0.1, 0.2, 0.3], [-np.inf] * 3])
    ranks = error_rates.ranks(scores, np.zeros(4, int))
    assert ranks.tolist() == [1, 2, 3, np.inf]
    assert error_rates.cmc(ranks, 3).tolist() == [0.25, 0.5, 0.75]


def test_the_roc_lies_on_scikit_learns():
    genuine, impostor = normal_scores(1, 50).values.round(1), normal_scores(0, 80).values.round(1)
    truth = [1] * 50 + [0] * 80
    false, true, _ = roc_curve(truth, np.r_[genuine, impostor], drop_intermediate=False)
    ours = set(zip(*error_rates.roc(genuine, impostor), strict=True))
    assert len(ours) > 20 and ours <= set(zip(false, true, strict=True))


def test_rates_of_two_normal_distributions_match_theory():
    genuine, impostor = normal_scores(2, 20_000), normal_scores(0, 50_000, seed=1)
    eer = error_rates.equal_error_rate(genuine, impostor, 20_000)
    accepted = error_rates.accept_rate(genuine, impostor, 20_000, 0.01)
    assert eer.low < norm.cdf(-1) < eer.high < eer.low + 0.02
    assert accepted.low < norm.sf(norm.isf(0.01) - 2) < accepted.high < accepted.low + 0.05


def test_missing_genuine_scores_are_never_accepted():
    genuine = Scores(np.array([5, 6, 7, -np.inf]), np.arange(4))
    assert error_rates.accept_rate(genuine, normal_scores(0, 100), 4, 1.0).value == 0.75


def test_errors_that_fall_on_few_people_widen_the_interval():
    hits = np.arange(200) >= 40
    spread = error_rates.share(hits, np.arange(200) % 10, 200)
    bunched = error_rates.share(hits, np.arange(200) // 20, 200)
    assert spread == pytest.approx(error_rates.wilson(0.8, 200))
    assert bunched.value == 0.8 and bunched.low < spread.low - 0.1


def test_the_best_threshold_lies_midway_in_the_gap():
    scores, same = np.array([-np.inf, 0.1, 0.2, 0.6, 0.9]), np.array([1, 0, 0, 1, 1], bool)
    assert error_rates.best_threshold(scores, same) == pytest.approx(0.4)
