import json
from dataclasses import astuple, replace

import numpy as np
import pytest

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import ModelError
from rgbd_app.face.features.recipes import RECIPES, Features
from rgbd_app.imaging.frame import Use
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.file import load_model, save_model
from rgbd_app.model.template import PAIRINGS
from rgbd_app.model.training import fit_model
from rgbd_app.model.training_set import TrainingSet, fit_reduction
from rgbd_app.model.training_settings import TrainingSettings
from rgbd_app.recognition.decision import margin
from tests.support.features import people_features

SIFT = RECIPES["sift"]


def captures(n_people, seed=0):
    data = people_features(n_people, seed=seed)
    return [
        Extracted(
            Labels(subject=f"p{person}"),
            Features(color, None),
            Features(None, depth),
            Features(color, depth),
            canonical,
        )
        for color, depth, canonical, person in zip(*astuple(data), strict=True)
    ]


@pytest.fixture(scope="module")
def model():
    return fit_model(captures(60), SIFT, TrainingSettings(n_atoms=16))


def scores(model, pairing, enrolled, probes):
    def templates(part, use):
        return [model.only(model.template(each.rgbd), use) for each in part]

    vectors = [template.vector for template in templates(enrolled, pairing.gallery)]
    queries = [model.query(t, pairing.gallery) for t in templates(probes, pairing.probe)]
    return np.array(queries) @ np.array(vectors).T


@pytest.mark.parametrize("pairing", PAIRINGS, ids=lambda pairing: pairing.key)
def test_unseen_people_are_matched_in_every_pairing(model, pairing):
    unseen = captures(20, seed=1)
    best = scores(model, pairing, unseen[0::4], unseen[1::4]).argmax(axis=1)
    assert np.mean(best == np.arange(20)) >= 0.8


@pytest.mark.parametrize("pairing", PAIRINGS, ids=lambda pairing: pairing.key)
def test_thresholds_hold_for_unseen_strangers(model, pairing):
    strangers = scores(model, pairing, captures(40, seed=2)[::4], captures(40, seed=3)[::4])
    statistics = model.calibration[pairing]
    assert 0.02 < np.mean(strangers >= statistics.mean + margin(statistics, 0.05, 1)) < 0.1


def test_too_few_people_give_candidates_only():
    assert fit_model(captures(8), SIFT, TrainingSettings(n_atoms=8)).calibration == {}


@pytest.mark.parametrize("few", [captures(1), captures(6)[::4], []])
def test_training_needs_several_captures_of_several_people(few):
    with pytest.raises(ModelError, match="two people or more"):
        fit_model(few, SIFT)


def test_every_target_is_the_neutral_capture_or_else_the_most_frontal():
    given = [replace(each, turn_degrees=10 - i) for i, each in enumerate(captures(2))]
    given[1] = replace(given[1], labels=Labels(subject="p0", condition="Neutral"))
    expected = [given[1].depth.depth] * 4 + [given[7].depth.depth] * 4
    np.testing.assert_array_equal(TrainingSet.of(given).shape, expected)


def test_a_saved_model_is_the_same_model(model, tmp_path):
    save_model(model, tmp_path / "m.npz")
    loaded, features = load_model(tmp_path / "m.npz"), captures(1, seed=4)[0].rgbd
    assert (loaded.fingerprint, loaded.calibration) == (model.fingerprint, model.calibration)
    assert loaded.template(features).use is Use.RGBD
    np.testing.assert_allclose(
        loaded.template(features).vector, model.template(features).vector, atol=1e-4
    )


def rewritten(path, header=None, **arrays):
    with np.load(path) as stored:
        parts = dict(stored) | arrays
    parts["header"] = json.dumps(json.loads(str(parts["header"])) | (header or {}))
    np.savez(path, **parts)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: np.savez(path, other=np.ones(3)), "not a model"),
        (lambda path: rewritten(path, {"version": 99}), "newer"),
        (lambda path: rewritten(path, **{"color.reduce.mean": np.array([{}])}), "damaged"),
        (lambda path: rewritten(path, **{"color.reduce.mean": np.full(24, np.nan)}), "damaged"),
        (lambda path: rewritten(path, **{"depth.coder.transform": np.ones((3, 3))}), "damaged"),
    ],
)
def test_a_bad_model_file_is_refused_and_left_alone(model, tmp_path, spoil, cause):
    path = tmp_path / "m.npz"
    save_model(model, path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ModelError, match=cause):
        load_model(path)
    assert path.read_bytes() == before


def test_a_large_set_is_reduced_to_the_directions_that_tell_people_apart():
    rng = np.random.default_rng(0)
    people, axes = np.arange(1000) // 5, np.linalg.qr(rng.normal(size=(650, 20)))[0]
    features = rng.normal(size=(200, 20))[people] @ axes.T + rng.normal(0, 0.1, (1000, 650))
    unseen = fit_reduction(features[:800], people[:800])(features[800:])[:, :20]
    assert (unseen[1::5] @ unseen[::5].T).argmax(axis=1).tolist() == list(range(40))
