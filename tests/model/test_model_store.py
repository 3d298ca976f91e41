import shutil
from dataclasses import replace

import pytest

from rgbd_app import paths
from rgbd_app.errors import ModelError
from rgbd_app.face.features.embedding import own_embedding
from rgbd_app.face.features.recipes import recipe_with
from rgbd_app.model import store
from rgbd_app.model.file import save_model
from rgbd_app.model.store import delete_model, list_models, open_model, use_model
from tests.support.command import ROOT
from tests.support.embedding import SFACE, install_test_embedding, install_test_sface


def current():
    return [entry.name for entry in list_models() if entry.current]


def copy_model(path):
    path.parent.mkdir(exist_ok=True)
    return shutil.copy(paths.resource("models/dense.npz"), path)


def test_the_default_is_the_best_installed_until_one_is_chosen(embedding_file, sface_file):
    assert open_model().recipe.name == "dense"
    assert [entry.available for entry in list_models()] == [True, False, False]
    install_test_embedding(embedding_file)
    assert open_model().recipe.name == "deep"
    install_test_sface(sface_file)
    assert open_model().recipe.name == "sface"
    use_model("dense")
    assert open_model().recipe.name == "dense"


def test_a_users_model_is_listed_chosen_and_deleted_by_name():
    path = copy_model(store.user_model_path("../My lab"))
    use_model(path)
    assert current() == ["My_lab"]
    delete_model("My_lab")
    assert (current(), path.exists()) == (["dense"], False)


def save_with_network(embedding, path):
    """Save a model that uses `embedding`, and install a stand-in for the network."""
    for folder in path.parent, embedding.path.parent:
        folder.mkdir(exist_ok=True)
    small = store.read_model(ROOT / "tests/fixtures/0.1/model.npz")
    save_model(replace(small, recipe=recipe_with(embedding)), path)
    embedding.path.write_bytes(b"weights")
    return path


def test_a_users_network_is_deleted_with_the_last_model_that_uses_it():
    raw, arcface = (own_embedding("mine.onnx", "ab" * 32, 128, each) for each in ("raw", "arcface"))
    save_with_network(raw, store.user_model_path("first"))
    save_with_network(arcface, store.user_model_path("second"))
    store.user_model_path("damaged").write_bytes(b"")
    delete_model("first")
    assert raw.is_installed
    delete_model("second")
    assert not raw.is_installed
    delete_model("damaged")
    assert [entry.name for entry in list_models()] == list(store.BUILT_IN)


def test_a_network_stays_if_it_is_built_in_or_the_current_model_uses_it(tmp_path):
    own = own_embedding("mine.onnx", "ab" * 32, 128, "raw")
    use_model(save_with_network(own, tmp_path / "elsewhere.npz"))
    for embedding in own, SFACE:
        save_with_network(embedding, store.user_model_path("mine"))
        delete_model("mine")
        assert embedding.is_installed


def test_a_file_elsewhere_is_found_from_any_folder_and_never_deleted(tmp_path, monkeypatch):
    path = copy_model(tmp_path / "mine.npz")
    monkeypatch.chdir(tmp_path)
    use_model("mine.npz")
    monkeypatch.chdir(tmp_path.parent)
    assert current() == [str(path)]
    delete_model(str(path))
    assert (current(), path.exists()) == (["dense"], True)


def test_a_current_model_that_has_gone_is_named_with_the_way_out(tmp_path):
    use_model(copy_model(tmp_path / "mine.npz"))
    (tmp_path / "mine.npz").unlink()
    with pytest.raises(ModelError, match=r"mine\.npz is gone; run `rgbd-app models use dense`"):
        open_model()


def test_a_damaged_model_does_not_become_current(tmp_path):
    path = copy_model(tmp_path / "mine.npz")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ModelError, match="damaged"):
        use_model(path)
    assert current() == ["dense"]


def test_built_in_models_cannot_be_shadowed_or_deleted():
    with pytest.raises(ModelError, match="built-in"):
        store.user_model_path("Dense")
    with pytest.raises(ModelError, match="built in"):
        delete_model("dense")
