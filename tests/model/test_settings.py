import numpy as np
import pytest

from rgbd_app import Enroller, Gallery, Recognizer, RgbdError, Use, compare, open_model, train_on
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.model.blocks import blocks_of, with_blocks
from rgbd_app.model.file import load_model, save_model
from rgbd_app.model.store import BUILT_IN
from rgbd_app.model.template import PAIRINGS
from rgbd_app.model.training import fit_model, summary
from rgbd_app.model.training_settings import BLOCKS, TrainingSettings
from rgbd_app.paths import resource
from rgbd_app.recognition.decision import NO_BLOCK
from tests.model.test_training import captures
from tests.support.command import attempt, still


def fitted(n_people=6, **settings):
    return fit_model(captures(n_people), RECIPES["sift"], TrainingSettings(n_atoms=8, **settings))


@pytest.mark.parametrize(
    "bad",
    [
        {"sparsity": 0},
        {"sparsity": float("nan")},
        {"coupling": -1},
        {"coupling": "0.3"},
        {"n_atoms": 2.5},
        {"blocks": "code+nose"},
        {"blocks": []},
        {"blocks": "embedding"},
    ],
)
def test_a_bad_setting_is_refused_before_any_work(bad):
    with pytest.raises(RgbdError, match=r"above 0|one atom or more|no (\w+ )?block"):
        train_on([], **bad)


def test_train_takes_one_value_and_no_list():
    assert "'10,30' is not a whole number" in attempt("train", "x", "--atoms", "10,30").err


def test_sparsity_and_coupling_reach_the_learner_and_the_info():
    usual, sparse = fitted(), fitted(sparsity=0.3, coupling=0.1)
    assert (usual.info["sparsity"], usual.info["coupling"]) == ([1e-3, 5e-3, 1e-3], [5e-4, 1e-3])
    assert (sparse.depth.alpha, sparse.info["coupling"]) == (0.3, [0.1, 0.1])
    assert 0 < sparse.info["atoms_in_use"] < usual.info["atoms_in_use"] - 2


def test_a_sparsity_that_leaves_no_atom_is_refused():
    with pytest.raises(RgbdError, match="use no atom"):
        fitted(sparsity=5)


def test_only_pairings_with_a_chosen_block_get_thresholds(tmp_path):
    save_model(fitted(24, blocks="detail"), tmp_path / "m.npz")
    model = load_model(tmp_path / "m.npz")
    lacking = [pairing for pairing in PAIRINGS if pairing not in model.calibration]
    assert lacking == [(Use.RGB, Use.DEPTH), (Use.DEPTH, Use.RGB)]
    assert "nothing to compare in colour → depth, depth → colour" in summary(model)


@pytest.mark.parametrize("name", BUILT_IN)
def test_any_model_can_rank_by_its_code_alone(name):
    model = load_model(resource(f"models/{name}.npz"))
    assert blocks_of(model.recipe) == [b for b in BLOCKS if b in model.encoder(Use.RGB).places]
    bare = with_blocks(model, "code")
    assert (bare.blocks, bare.calibration) == (["code"], {})
    assert np.allclose([sum(terms.values()) for terms in bare.weights.values()], 1)


def test_a_pairing_without_a_block_says_so():
    model, gallery = with_blocks(open_model("dense"), "texture"), Gallery()
    enrolled, probe = still(0), still(0, 1).only(Use.DEPTH)
    Enroller(model, gallery).enrol("Ada", enrolled)
    recognizer = Recognizer(model, gallery)
    (result,) = recognizer.identify(probe)
    assert (result.candidates, result.reason) == ((), NO_BLOCK)
    assert compare(model, enrolled, probe).reason == NO_BLOCK
