import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.dictionary import learn_dictionary, update_dictionary
from rgbd_app.learning.domains import Coder
from rgbd_app.learning.lasso import Lasso
from tests.support.optimality import assert_lasso_optimal


def problem(n_atoms, n_features, n_samples=6, likeness=0.0):
    rng = np.random.default_rng(0)
    atoms = unit_rows(rng.normal(size=(n_atoms, n_features)) + likeness)
    return atoms, unit_rows(rng.normal(size=(n_samples, n_features)))


@pytest.mark.parametrize(
    ("n_atoms", "n_features", "likeness"),
    [(20, 40, 0), (100, 150, 0), (120, 30, 0), (80, 90, 20)],
    ids=["few atoms", "many atoms", "overcomplete", "nearly equal atoms"],
)
@pytest.mark.parametrize("alpha", [1e-3, 2e-2])
def test_codes_meet_the_optimality_conditions(n_atoms, n_features, likeness, alpha):
    atoms, samples = problem(n_atoms, n_features, likeness=likeness)
    codes = Coder(atoms, alpha, np.eye(n_atoms)).codes(samples)
    assert_lasso_optimal(codes, 2 * (codes @ atoms - samples) @ atoms.T, alpha)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    n_atoms=st.integers(1, 100),
    n_features=st.integers(1, 120),
    likeness=st.sampled_from([0, 1, 10]),
    shortest=st.sampled_from([1, 0.1, 0]),
    n_repeated=st.integers(0, 2),
    length=st.floats(0.01, 100),
    alpha=st.floats(1e-3, 3),
    seed=st.integers(0, 1000),
)
def test_any_problem_is_solved_to_optimality(
    n_atoms, n_features, likeness, shortest, n_repeated, length, alpha, seed
):
    """Atoms may be alike, equal, short or blank, and α may leave every code at 0."""
    rng = np.random.default_rng(seed)
    atoms = unit_rows(rng.normal(size=(n_atoms, n_features)) + likeness)
    atoms *= np.linspace(1, shortest, n_atoms)[:, None]
    atoms = np.vstack([atoms, atoms[:n_repeated]])
    samples = length * unit_rows(rng.normal(size=(3, n_features)))
    codes = Lasso(atoms @ atoms.T, alpha * length).solve(samples @ atoms.T)
    gradient = 2 * (codes @ atoms - samples) @ atoms.T
    assert_lasso_optimal(codes, gradient, alpha * length, may_be_blank=True)


@pytest.mark.parametrize("n_atoms", [20, 100])
def test_codes_agree_with_scikit_learn(n_atoms):
    atoms, samples = problem(n_atoms, 150)
    other = linear_model.Lasso(0.05 / 2 / 150, fit_intercept=False, tol=1e-12)
    expected = other.fit(atoms.T, samples.T).coef_
    assert Coder(atoms, 0.05, np.eye(n_atoms)).codes(samples) == pytest.approx(expected, abs=2e-4)


def test_a_sample_has_the_same_code_alone_as_in_a_batch():
    atoms, samples = problem(100, 150)
    transform = np.random.default_rng(1).normal(size=(100, 100))
    coder = Coder(atoms.astype(np.float32), 1e-3, transform)
    assert coder.canonical_codes(samples[2]) == pytest.approx(transform @ coder.codes(samples)[2])


@pytest.mark.parametrize("n_atoms", [20, 100])
def test_a_blank_sample_has_a_blank_code(n_atoms):
    atoms, _ = problem(n_atoms, 150)
    assert not Coder(atoms, 1e-3, np.eye(n_atoms)).codes(np.zeros(150)).any()


def test_improving_the_minimiser_does_not_spoil_it():
    atoms, samples = problem(60, 30, n_samples=300)
    lasso, correlations = Lasso(atoms @ atoms.T, 0.01), samples @ atoms.T
    best = lasso.solve(correlations)

    def cost(codes):
        return ((samples - codes @ atoms) ** 2).sum(axis=1) + 0.01 * np.abs(codes).sum(axis=1)

    assert (cost(lasso.improve(correlations, best)) <= cost(best) + 1e-15).all()


def test_the_dictionary_update_meets_its_optimality_conditions():
    rng = np.random.default_rng(0)
    atoms, samples = problem(8, 12, n_samples=40)
    codes = rng.normal(size=(40, 8)) * np.geomspace(0.02, 2, 8)
    atoms = update_dictionary(atoms, samples, codes, sweeps=200)

    gradient = codes.T @ (codes @ atoms - samples)
    multipliers = -(gradient * atoms).sum(axis=1)
    norms = np.linalg.norm(atoms, axis=1)
    assert norms.max() == pytest.approx(1) and norms.min() < 0.9
    assert gradient + multipliers[:, None] * atoms == pytest.approx(0, abs=1e-9)
    assert multipliers.min() > -1e-9
    assert multipliers * (1 - norms) == pytest.approx(0, abs=1e-9)


def test_learning_finds_the_atoms_that_made_the_samples():
    rng = np.random.default_rng(0)
    atoms, _ = problem(10, 30)
    codes = rng.normal(size=(400, 10)) * (rng.random((400, 10)) < 0.2)
    learnt = learn_dictionary(codes @ atoms, 14, 0.3, rng, n_iter=40)
    assert np.abs(atoms @ learnt.T).max(axis=1).min() > 0.95
