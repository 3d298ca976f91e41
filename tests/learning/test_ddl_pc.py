import numpy as np
import pytest

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.ddl_pc import DDLPC
from rgbd_app.learning.pairwise import PairGraph
from tests.support.features import people_features
from tests.support.optimality import assert_lasso_optimal, assert_never_rises

DATA = people_features(n_people=6, each=5, noise=0.8)
SAMPLES, LABELS = DATA.color, DATA.people
PAIRS = np.array([(i, (i + step) % 30) for i in range(30) for step in (1, 7)])
SAME = LABELS[PAIRS[:, 0]] == LABELS[PAIRS[:, 1]]
SIGNED = PairGraph.from_pairs(PAIRS, SAME, 30)


def adjacency(signed):
    if not signed:
        return (LABELS[:, None] == LABELS).astype(float)
    weights = np.zeros((30, 30))
    weights[tuple(PAIRS.T)] = np.where(SAME, 1, -1)
    return weights + weights.T


def fitted(signed, **options):
    learner = DDLPC(**{"n_atoms": 18, "gamma": 0.05, "beta": 0.1} | options)
    return learner.fit(SAMPLES, LABELS, pairs=SIGNED if signed else None)


@pytest.mark.parametrize("signed", [False, True], ids=["labels", "±1 pairs"])
@pytest.mark.parametrize("alpha", [0, 0.5], ids=["PC1", "PC2"])
class TestObjective:
    @pytest.mark.parametrize("beta", [0.002, 0.1, 5])
    def test_never_rises(self, signed, alpha, beta):
        learner = fitted(signed, alpha=alpha, beta=beta)
        assert_never_rises([terms["total"] for terms in learner.objective_])
        assert np.linalg.norm(learner.dictionary_, axis=1).max() <= 1 + 1e-12

    def test_is_the_one_on_the_slides(self, signed, alpha):
        learner, weights = fitted(signed, alpha=alpha), adjacency(signed)
        x, w = learner.codes_, learner.classifier_
        expected = np.sum((SAMPLES - x @ learner.dictionary_) ** 2) + 0.05 * np.abs(x).sum()
        for i, j in np.argwhere(weights):
            expected += 0.1 / 2 * np.sum((x[i] - weights[i, j] * x[j]) ** 2)
        expected += alpha * (np.sum((np.eye(6)[LABELS] - x @ w.T) ** 2) + 0.1 * np.sum(w**2))
        assert learner.objective_[-1]["total"] == pytest.approx(expected)

    def test_is_minimised_by_the_code_update(self, signed, alpha):
        learner, weights = fitted(signed, alpha=alpha), adjacency(signed)
        for _ in range(200):
            learner._update_codes(SAMPLES)
        x, atoms, w = learner.codes_, learner.dictionary_, learner.classifier_
        laplacian = np.diag(np.abs(weights).sum(axis=1)) - weights
        half = (x @ atoms - SAMPLES) @ atoms.T + 0.1 * laplacian @ x
        half += alpha * (x @ w.T - np.eye(6)[LABELS]) @ w
        assert_lasso_optimal(x, 2 * half, 0.05, tolerance=0.02)


@pytest.mark.parametrize("signed", [False, True])
def test_the_bound_covers_the_laplacian(signed):
    graph = SIGNED if signed else PairGraph.from_labels(LABELS)
    values = np.linalg.eigvalsh(graph.laplacian(np.eye(30)))
    assert values.min() > -1e-9 and values.max() <= graph.bound + 1e-9


def test_pairs_alone_draw_same_codes_together_and_push_others_apart():
    def cosines(beta):
        codes = unit_rows(DDLPC(n_atoms=18, beta=beta).fit(SAMPLES, pairs=SIGNED).codes_)
        return (codes[PAIRS[:, 0]] * codes[PAIRS[:, 1]]).sum(axis=1)

    change = cosines(0.3) - cosines(0)
    assert change[SAME].mean() > 0.1 and change[~SAME].mean() < -0.1


def test_the_classifier_term_needs_labels():
    with pytest.raises(InvalidValueError, match="needs labels"):
        DDLPC(n_atoms=5, alpha=0.1).fit(SAMPLES, pairs=SIGNED)
