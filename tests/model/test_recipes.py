import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

from rgbd_app import Gallery, Recognizer, open_model
from rgbd_app.face.features import recipe
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.model.training_settings import FEATURES
from rgbd_app.paths import resource
from tests.support.command import still

RELEASED = Path(__file__).parents[1] / "fixtures" / "0.1"


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipes_files_are_as_released(name):
    """A changed network needs a new recipe: users' models were trained on the old one."""
    assert RECIPES[name].altered_files() == {}


def test_a_gallery_is_encoded_again_when_a_network_changes(tmp_path, monkeypatch):
    gallery = Gallery(shutil.copy(RELEASED / "gallery.db", tmp_path))
    assert gallery.unencoded(open_model(RELEASED / "model.npz")) == []

    name, changed = "models/outline_color.onnx", tmp_path / "outline.onnx"
    network = onnx.load(resource(name))
    weights = max(network.graph.initializer, key=lambda each: len(each.raw_data))
    weights.raw_data = np.frombuffer(weights.raw_data, "<f4")[::-1].tobytes()
    onnx.save(network, changed)
    monkeypatch.setattr(recipe, "resource", lambda f: changed if f == name else resource(f))

    model = open_model(RELEASED / "model.npz")
    assert gallery.unencoded(model) == [1, 2, 3, 4]
    Recognizer(model, gallery).identify(still(0))
    assert gallery.unencoded(model) == []


def test_the_commands_offer_every_recipe():
    assert tuple(RECIPES) == FEATURES
