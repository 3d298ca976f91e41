import sys

import numpy as np
import pytest
from sklearn import cross_decomposition

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning import baselines
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.baselines import cca, cluster_cca
from rgbd_app.learning.baselines.d_ksvd import DKSVD
from rgbd_app.learning.baselines.ksvd import ksvd, pursuit
from rgbd_app.learning.baselines.llc import LLC
from rgbd_app.learning.catalogue import CLASSIFIERS, MATCHING_METHODS, find_methods
from rgbd_app.learning.matching import PairedFeatures, with_metric
from tests.support.command import ROOT
from tests.support.features import people_features

TRAINING, TEST = people_features(n_people=40), people_features(n_people=15, seed=1)
SMALL = {"n_atoms": 10, "n_components": 8}


@pytest.fixture
def new_module(tmp_path, monkeypatch):
    monkeypatch.setattr(baselines, "__path__", [*baselines.__path__, str(tmp_path)])
    yield tmp_path / "added.py"
    del sys.modules[f"{baselines.__name__}.added"], baselines.added


def test_the_documented_module_is_all_that_a_new_method_needs(new_module):
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    example = page.split("## Add a method")[1].split("```")[1].removeprefix("python")
    new_module.write_text(example.replace('"pca"', '"added"'))
    methods = find_methods()
    assert [*methods].index("cdl") < [*methods].index("added") < [*methods].index("s2cdl")
    fitted = methods["added"].fit(TRAINING, 0, **methods["added"].grid[0])
    assert fitted.color(TEST.color).shape == (60, 10)


def test_a_new_method_cannot_replace_another(new_module):
    new_module.write_text("METHODS = {'s2cdl': None}")
    with pytest.raises(InvalidValueError, match="Two methods are named 's2cdl'"):
        find_methods()


@pytest.mark.parametrize("name", MATCHING_METHODS)
def test_each_method_matches_people_it_was_not_trained_on(name):
    method = MATCHING_METHODS[name]
    setting = {key: SMALL.get(key, value) for key, value in method.grid[0].items()}
    fitted = method.fit(TRAINING, 0, **setting)
    probed = "depth" if method.cross_modal else "color"
    if regularization := method.metrics[-1]:
        mapped = [fitted.embed(TRAINING.of(m), m) for m in ("color", probed)]
        fitted = with_metric(fitted, mapped, TRAINING.people, regularization)
    gallery, probes = fitted.color(TEST.color[::4]), fitted.embed(TEST.of(probed)[1::4], probed)
    assert (fitted.compare(probes, gallery, "color").argmax(axis=1) == range(15)).mean() > 0.7


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_names_new_samples(name):
    data = people_features(n_people=5, each=12, n_features=60)
    classifier = CLASSIFIERS[name].make(20, 0).fit(data.color[::2], data.people[::2])
    assert (classifier.class_scores(data.color[1::2]).argmax(axis=1) == data.people[1::2]).all()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_names_bad_input(name):
    classifier, samples = CLASSIFIERS[name].make(6, 0), TRAINING.color[:8]
    with pytest.raises(InvalidValueError, match="one for each sample"):
        classifier.fit(samples, [0, 1])
    with pytest.raises(InvalidValueError, match="finite"):
        classifier.fit(samples * np.nan, TRAINING.people[:8])
    with pytest.raises(InvalidValueError, match=r"\(n_samples, 24\), not \(8, 5\)"):
        classifier.fit(samples, TRAINING.people[:8]).class_scores(samples[:, :5])


def test_cca_without_shrinkage_agrees_with_scikit_learn():
    color, depth = (x[:, :6] - x[:, :6].mean(axis=0) for x in (TRAINING.color, TRAINING.depth))
    ours = cca.fit(
        PairedFeatures(color, depth, color, TRAINING.people), 0, shrinkage=0, n_components=1
    )
    theirs, _ = cross_decomposition.CCA(1, tol=1e-12).fit_transform(color, depth)
    assert abs(np.corrcoef(ours.color(color).T, theirs.T)[0, 1]) == pytest.approx(1)


def test_cluster_cca_is_cca_on_every_pair_of_a_person():
    color, depth, people = TRAINING.color, TRAINING.depth, np.sqrt(np.arange(160)).astype(int)
    first, second = np.nonzero(people[:, None] == people)
    setting = {"shrinkage": 0.1, "n_components": 3}
    listed = cca.fit(PairedFeatures(color[first], depth[second], color, people), 0, **setting)
    summed = cluster_cca.fit(PairedFeatures(color, depth, color, people), 0, **setting)
    assert np.abs(summed.depth(depth)) == pytest.approx(np.abs(listed.depth(depth)))


def test_ksvd_lowers_the_error_with_few_atoms_a_sample():
    start = unit_rows(np.random.default_rng(0).normal(size=(30, 24)))
    errors = []
    for atoms in start, ksvd(start, TRAINING.color, 3, 10):
        codes = pursuit(atoms, TRAINING.color, 3)
        assert (codes != 0).sum(axis=1).max() == 3
        errors.append(np.sum((TRAINING.color - codes @ atoms) ** 2))
    assert errors[1] < errors[0] / 2


def test_d_ksvd_learns_one_code_that_gives_both_a_sample_and_its_label():
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    atoms = unit_rows(rng.normal(size=(3, 20)))
    samples = 2 * atoms[labels] + rng.normal(0, 0.01, (60, 20))
    learner = DKSVD(n_atoms=3, sparsity=1, gamma=4, ridge_penalty=1000).fit(samples, labels)
    assert np.linalg.norm(learner.dictionary_, axis=1) == pytest.approx(1)
    assert learner.dictionary_ == pytest.approx(atoms, abs=0.01)
    # A classifier fitted afterwards, under this penalty, would give less than a tenth of this.
    assert learner.class_scores(samples) == pytest.approx(np.eye(3)[labels], abs=0.03)


def test_llc_codes_are_the_best_affine_weights_of_the_nearest_atoms():
    learner = LLC(n_atoms=30, n_neighbors=4).fit(TRAINING.color, TRAINING.people)
    atoms = learner.dictionary_
    for sample, code in zip(TEST.color, learner.transform(TEST.color), strict=True):
        near = np.argsort(np.linalg.norm(atoms - sample, axis=1))[:4]
        assert set(np.flatnonzero(code)) == set(near) and code.sum() == pytest.approx(1)
        edges = atoms[near[1:]] - atoms[near[0]]
        assert edges @ (sample - code @ atoms) == pytest.approx(0, abs=2e-3)
