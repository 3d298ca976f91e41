from itertools import combinations

import numpy as np
import pytest

from rgbd_app.errors import Cancelled, InvalidValueError, RgbdError
from rgbd_app.learning.matching import cosines
from rgbd_app.learning.s2cdl import S2CDL
from tests.support.features import people_features
from tests.support.optimality import assert_lasso_optimal, assert_never_rises

DATA = people_features()
FEATURES = DATA.color, DATA.depth[:, :20], DATA.canonical
# All different, and strong enough that a term left out or swapped shows.
STRONG = {"alphas": (0.02, 0.05, 0.03), "betas": (0.01, 0.04), "gammas": (0.3, 0.7)}
PAIR_WEIGHT = 0.05
PAIRS = [(a, b) for a, b in combinations(range(48), 2) if DATA.people[a] == DATA.people[b]]


def fitted(**options):
    learner = S2CDL(n_atoms=10, max_iter=3, **STRONG)
    return learner.fit(*FEATURES, labels=DATA.people, **options)


def equation_9(learner, pair_weight=0.0):
    """As the paper prints it, with samples as columns."""
    domains = learner._domains
    total = 0
    for samples, domain, alpha in zip(FEATURES, domains, learner.alphas, strict=True):
        total += np.sum((samples.T - domain.dictionary.T @ domain.codes.T) ** 2)
        total += alpha * np.abs(domain.codes).sum()
    target = domains[2].codes
    for domain, beta, gamma in zip(domains[:2], learner.betas, learner.gammas, strict=True):
        total += gamma * np.sum((domain.transform @ domain.codes.T - target.T) ** 2)
        total += beta * np.sum(domain.transform**2)
    return total + pair_weight * sum(np.sum((target[a] - target[b]) ** 2) for a, b in PAIRS)


@pytest.mark.parametrize("pair_weight", [0, PAIR_WEIGHT])
def test_the_recorded_objective_is_equation_9(pair_weight):
    learner = fitted(pair_weight=pair_weight)
    assert learner.objective_[-1]["total"] == pytest.approx(equation_9(learner, pair_weight))


@pytest.mark.parametrize("weights", [{}, STRONG], ids=["paper", "strong"])
@pytest.mark.parametrize("n_atoms", [10, 70])
@pytest.mark.parametrize("joint_init", [True, False])
def test_the_objective_never_rises_and_atoms_stay_in_the_unit_ball(weights, n_atoms, joint_init):
    learner = S2CDL(n_atoms=n_atoms, joint_init=joint_init, tol=0, **weights).fit(*FEATURES)
    assert len(learner.objective_) == 30
    assert_never_rises([terms["total"] for terms in learner.objective_])
    for coder in learner.color_, learner.depth_, learner.canonical_:
        assert np.linalg.norm(coder.dictionary, axis=1).max() <= 1 + 1e-12


@pytest.mark.parametrize("pair_weight", [0, PAIR_WEIGHT, 10])
def test_no_single_update_raises_the_objective(pair_weight):
    learner = fitted(pair_weight=pair_weight)
    totals = [equation_9(learner, pair_weight)]
    for name in ["dictionaries", "modality_codes", "canonical_codes", "transforms"] * 4:
        getattr(learner, f"_update_{name}")()
        totals.append(equation_9(learner, pair_weight))
    assert_never_rises(totals)


def slopes(learner, array, pair_weight=0.0):
    """Eq. 9's gradient in `array`, by central differences, which are exact for a quadratic."""
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        value = array[index]
        for sign in 1, -1:
            array[index] = value + sign * 1e-7
            gradient[index] += sign * equation_9(learner, pair_weight) / 2e-7
        array[index] = value
    return gradient


@pytest.mark.parametrize(
    ("update", "which", "pair_weight"),
    [("modality", 0, 0), ("modality", 1, 0), ("canonical", 2, 0), ("canonical", 2, PAIR_WEIGHT)],
)
def test_each_code_update_settles_at_its_optimum(update, which, pair_weight):
    learner = fitted(pair_weight=pair_weight)
    for _ in range(40):
        getattr(learner, f"_update_{update}_codes")()
    codes, alpha = learner._domains[which].codes[:4], learner.alphas[which]
    smooth = slopes(learner, codes, pair_weight) - alpha * np.sign(codes)
    assert_lasso_optimal(codes, smooth, alpha, tolerance=0.02)


def test_the_transforms_are_stationary():
    learner = fitted()
    for coder in learner.color_, learner.depth_:
        assert slopes(learner, coder.transform) == pytest.approx(0, abs=1e-6)


def test_a_modality_coupled_later_reaches_the_same_codes_for_new_people():
    training, test = people_features(n_people=40), people_features(n_people=15, seed=1)
    turn, rows = np.random.default_rng(0).normal(size=(24, 30)) / 5, np.arange(159, 0, -2)
    learner = S2CDL(n_atoms=10).fit(training.color, training.depth, training.canonical)
    before = learner.canonical_codes_.copy()
    added = learner.couple(training.depth[rows] @ turn, rows)
    probes = added.canonical_codes(test.depth[1::4] @ turn)
    scores = cosines(probes, learner.color_.canonical_codes(test.color[::4]), "color")
    assert (scores.argmax(axis=1) == range(15)).mean() > 0.8
    assert np.array_equal(learner.canonical_codes_, before)


@pytest.mark.parametrize("rows", [None, [0], [0, 48], [-1, 0], [0.0, 1.0]])
def test_coupling_needs_a_training_row_for_each_sample(rows):
    with pytest.raises(InvalidValueError, match="rows must"):
        fitted().couple(DATA.color[:2], rows)


def test_fitting_stops_at_convergence():
    learner = S2CDL(n_atoms=10, max_iter=500, tol=1e-3).fit(*FEATURES)
    totals = np.array([terms["total"] for terms in learner.objective_])
    gains = -np.diff(totals) / totals[1:]
    assert gains[-1] < 1e-3 <= gains[:-1].min()


def test_a_seed_repeats_a_fit():
    first, again, other = (
        S2CDL(n_atoms=10, max_iter=3, random_state=seed).fit(*FEATURES).depth_.transform
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.allclose(first, other)


def test_the_callback_can_stop_a_fit():
    seen = []

    def watch(iteration, terms):
        seen.append(iteration)
        if iteration == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        fitted(on_iteration=watch)
    assert seen == [1, 2]


@pytest.mark.parametrize(
    ("options", "color", "message"),
    [
        ({}, DATA.color[:5], "equally many rows"),
        ({}, DATA.color * np.nan, "finite"),
        ({}, DATA.color[0], "shape"),
        ({}, [[1, 2], [3]], "rows of one length"),
        ({}, [["a"]], "must hold numbers"),
        ({"gammas": (0, 1)}, DATA.color, "gammas must be above 0"),
        ({"betas": (1, np.inf)}, DATA.color, "betas holds NaN or infinity"),
        ({"alphas": 0.1}, DATA.color, "alphas must be 3 numbers"),
        ({"n_atoms": 2.5}, DATA.color, "n_atoms must be above 0 and a whole number"),
        ({"random_state": -1}, DATA.color, "random_state"),
    ],
)
def test_bad_input_is_named(options, color, message):
    with pytest.raises(ValueError, match=message) as raised:
        S2CDL(**options).fit(color, *FEATURES[1:])
    assert isinstance(raised.value, RgbdError)


@pytest.mark.parametrize("samples", [np.ones(23), np.ones((2, 2, 24)), np.full(24, np.nan), 1])
def test_a_coder_refuses_samples_that_it_cannot_code(samples):
    with pytest.raises(InvalidValueError, match="samples"):
        fitted().color_.codes(samples)
