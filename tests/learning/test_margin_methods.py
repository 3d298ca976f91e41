"""LMNN, SVM+ and ITML+, each against a general solver or a plain listing of its objective."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from rgbd_app.learning.baselines.itml_plus import itml_plus
from rgbd_app.learning.baselines.lmnn import lmnn
from rgbd_app.learning.baselines.svm_plus import dual_weights, slack_kernel
from rgbd_app.learning.catalogue import MATCHING_METHODS
from tests.support.features import people_features


def test_lmnn_puts_every_other_class_a_margin_beyond_the_targets():
    labels = np.repeat(range(4), (4, 4, 2, 1))
    nuisance = np.random.default_rng(0).normal(0, 2, (11, 2))
    samples = np.column_stack([0.1 * labels, nuisance])

    def margins(points):
        distances = ((points[:, None] - points) ** 2).sum(axis=2)
        return [
            row[labels != label].min() - row[labels == label].max()
            for row, label in zip(distances[:-1], labels, strict=False)
        ]

    assert np.median(margins(samples)) < 0
    assert min(margins(samples @ lmnn(samples, labels, 200))) > 0.99


def test_lmnn_reaches_the_minimum_of_its_listed_objective():
    labels = np.repeat(range(3), 5)
    samples = np.random.default_rng(0).normal(size=(15, 2)) + np.outer(labels, (1, 0))
    start = ((samples[:, None] - samples) ** 2).sum(axis=2)
    targets = [[j for j in np.argsort(start[i]) if labels[j] == labels[i]][1:4] for i in range(15)]

    def objective(flat):
        d = (((samples[:, None] - samples) @ flat.reshape(2, 2)) ** 2).sum(axis=2)
        return sum(
            d[i, j] + np.maximum(1 + d[i, j] - d[i, labels != labels[i]], 0).sum()
            for i in range(15)
            for j in targets[i]
        )

    best = minimize(objective, np.eye(2).ravel(), method="Nelder-Mead").fun
    assert objective(lmnn(samples, labels, 100)) == pytest.approx(best, rel=1e-3)


def test_svm_plus_solves_its_primal_problem():
    rng, cost, gamma = np.random.default_rng(0), 2.0, 0.3
    signs = np.tile([1, -1], 10)
    samples, privileged = rng.normal(size=(20, 3)) + signs[:, None] / 2, rng.normal(size=(20, 4))
    privileged[:, 0] = -signs * samples.sum(axis=1)  # how hard each sample is
    extended = np.column_stack([privileged, np.ones(20)])

    def objective(v):
        return v[:3] @ v[:3] + gamma * v[4:] @ v[4:] + cost * np.sum((extended @ v[4:]) ** 2)

    def margins(v):
        return signs * (samples @ v[:3] + v[3]) - 1 + extended @ v[4:]

    best = minimize(objective, np.zeros(9), constraints={"type": "ineq", "fun": margins}, tol=1e-10)
    slacks = slack_kernel(privileged, cost, gamma)
    weights = dual_weights(samples @ samples.T, slacks, signs > 0)
    assert np.linalg.norm(best.x[:3]) > 0.1
    assert weights @ samples == pytest.approx(best.x[:3], abs=2e-3)
    assert slacks @ np.abs(weights) == pytest.approx(extended @ best.x[4:], abs=5e-3)


def test_itml_plus_solves_its_constrained_problem():
    rng, same = np.random.default_rng(0), np.arange(6) < 3
    differences, privileged = rng.normal(size=(2, 6, 3))
    bounds, signs = np.where(same, 1.0, 5.0), np.where(same, 1, -1)

    def distances(v):
        roots = v.reshape(2, 3, 3)
        return ((np.array([differences, privileged]) @ roots) ** 2).sum(axis=2)

    def objective(v):
        logdets = [np.sum(r**2) - 2 * np.linalg.slogdet(r)[1] for r in v.reshape(2, 3, 3)]
        ratios = distances(v)[1] / bounds
        return logdets[0] + 0.5 * logdets[1] + 2 * np.sum(ratios - np.log(ratios))

    within = {"type": "ineq", "fun": lambda v: signs * np.diff(distances(v), axis=0)[0]}
    best = minimize(objective, np.tile(np.eye(3).ravel(), 2), constraints=within, tol=1e-10)
    found = itml_plus(
        differences, privileged, same, bounds, slack_weight=2, privileged_weight=0.5, sweeps=500
    )
    for metric, root in zip(found, best.x.reshape(2, 3, 3), strict=True):
        assert metric == pytest.approx(root @ root.T, abs=1e-3)
        assert metric != pytest.approx(np.eye(3), abs=0.1)


@pytest.mark.parametrize(("name", "is_used"), [("lmnn", 0), ("svm-plus", 1), ("itml-plus", 1)])
def test_only_the_plus_methods_learn_about_colour_from_the_training_depth(name, is_used):
    method, training, test = MATCHING_METHODS[name], people_features(), people_features(seed=1)

    def scores(data):
        fitted = method.fit(data, 0, **method.grid[-1])
        return fitted.compare(fitted.color(test.color[:3]), fitted.color(test.color[3:6]), "color")

    other = scores(replace(training, depth=test.depth))
    assert (np.abs(scores(training) - other).max() > 1e-3) == is_used
