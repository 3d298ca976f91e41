import hashlib
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from rgbd_app import Use, open_model, save_model, train_on
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import Cancelled, InputError, ModelError
from rgbd_app.face.features.embedding_network import infer
from rgbd_app.model.own_embedding import check_separation, keep_embedding, open_embedding
from rgbd_app.progress import no_progress
from tests.support.command import ROOT
from tests.support.portraits import seen
from tests.support.trees import write_manifest_tree

# The network sees only the mean of each channel, and tells generated people apart by their tint.
TINTS = np.array([[1, -1, 0], [0, 1, -1], [0, 0, 0], [1, 0, -1], [0, 0, 0]], "f4")
USUAL_TINT = np.array([35, 15, 0, 50, 0], "f4")


def write_network(
    path, *, takes=(1, 3, 112, 112), gives=(-1, 5), weights=TINTS, outputs=("vector",), **saving
):
    """It is made for pixels from 0 to 255."""
    constants = {"weights": weights, "bias": -USUAL_TINT, "shape": np.array(gives, "i8")}
    nodes = [
        helper.make_node("GlobalAveragePool", ["face"], ["means"]),
        helper.make_node("Flatten", ["means"], ["flat"]),
        helper.make_node("Gemm", ["flat", "weights", "bias"], ["tint"], transB=1),
        helper.make_node("Reshape", ["tint", "shape"], ["vector"]),
        helper.make_node("ReduceL2", ["tint"], ["norm"], axes=[1]),
    ]
    graph = helper.make_graph(
        nodes,
        "tints",
        [helper.make_tensor_value_info("face", onnx.TensorProto.FLOAT, takes)],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path, **saving)
    return path


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_manifest_tree(tmp_path_factory.mktemp("people"), people=3, views=2)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "李’s net.onnx"


def test_a_model_keeps_working_when_its_network_is_gone(people, file, home, tmp_path):
    digest = hashlib.sha256(write_network(file).read_bytes()).hexdigest()
    model = train_on([people], embedding=str(file), embedding_input="raw", n_atoms=4)
    save_model(model, tmp_path / "m.npz")
    file.unlink()
    model = open_model(tmp_path / "m.npz")
    assert [path.name for path in (home / "embeddings").iterdir()] == [f"{digest}.onnx"]
    assert (model.recipe.embedding.input, model.info["atoms"]) == ("raw", 4)
    enrolled = [model.encode(*seen(person, 0)).vector for person in range(3)]
    probes = [model.query(model.encode(*seen(person, 2)), Use.RGBD) for person in range(3)]
    assert np.inner(probes, enrolled).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "form",
    [
        {"takes": ("batch", 3, 112, 112)},
        {"gives": (1, 5, 1, 1)},
        {"outputs": ("vector", "norm")},
        {"outputs": ("norm", "vector")},
    ],
)
def test_the_usual_forms_of_network_give_their_vector(file, form):
    embedding = open_embedding(write_network(file, **form), "raw")
    crop = np.full((112, 112, 3), (200, 100, 50), np.uint8)
    np.testing.assert_allclose(infer(embedding, crop), [65, 35, 0, 100, 0], atol=0.01)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda file: None, "cannot be read"),
        (lambda file: file.write_bytes(b""), "not an ONNX file"),
        (lambda file: file.write_text("not a network"), "not an ONNX file"),
        (lambda file: file.write_bytes(write_network(file).read_bytes()[:200]), "damaged"),
        (lambda f: write_network(f, save_as_external_data=True, size_threshold=0), "another file"),
        (lambda file: write_network(file, takes=("batch", 3, 160, 160)), "takes N×3×160×160"),
        (lambda file: write_network(file, takes=(1, 112, 112, 3)), "takes 1×112×112×3"),
        (lambda file: write_network(file, outputs=("norm",)), "gives 1×1;"),
        (lambda file: write_network(file, gives=(5, 1)), "gives 5×1;"),
        (lambda file: write_network(file, weights=np.ones((5, 7), "f4")), "OpenCV cannot run"),
        (lambda file: write_network(file, weights=TINTS * np.nan), "NaN"),
        (lambda file: write_network(file, weights=TINTS * 0), "nor with adaface.*raw"),
        (write_network, "input arcface.*but does with raw"),
    ],
)
def test_a_bad_network_is_refused_before_the_work(people, file, home, write, cause):
    stages = set()
    write(file)
    with pytest.raises((InputError, ModelError), match=cause):
        train_on([people], embedding=file, progress=lambda stage, *_: stages.add(stage))
    assert stages <= {"Trying the embedding"}
    assert not any(home.iterdir())


def test_copies_of_one_capture_do_not_hide_the_wrong_input(people, file):
    embedding = open_embedding(write_network(file), "arcface")
    copies = [*open_dataset(people).samples[::2]] * 2
    check_separation(replace(embedding, input="raw"), copies, no_progress)
    with pytest.raises(ModelError, match="but does with raw"):
        check_separation(embedding, copies, no_progress)


def test_a_training_that_stops_leaves_no_copy(people, file, home):
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        train_on(
            [people], embedding=write_network(file), embedding_input="raw", on_iteration=cancel
        )
    assert not any(home.iterdir())


def test_a_network_that_changes_during_the_training_is_not_kept(file, home):
    opened = open_embedding(write_network(file), None)
    write_network(file, weights=-TINTS)
    with pytest.raises(ModelError, match="is damaged"):
        keep_embedding(opened)
    assert not any(home.iterdir())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"embedding_input": "arcface"}, "only to your own embedding"),
        ({"embedding": "net.onnx", "features": "sift"}, "not to sift"),
        ({"embedding": "net.onnx", "embedding_input": "dlib"}, "arcface, adaface, raw"),
        ({"n_atoms": 0}, "one atom or more"),
        ({"features": "sface"}, "models install sface"),
    ],
)
def test_settings_that_cannot_apply_are_refused(people, settings, cause):
    with pytest.raises((InputError, ModelError), match=cause):
        train_on([people], **settings)


USE_NEW_EMBEDDING = """
import sys
from rgbd_app.cli.main import main
network, people = sys.argv[1:]
for words in (
    ["train", "--help"],
    ["models", "install", "tint", "--from", network],
    ["models", "list"],
    ["enroll", people, "--force"],
    ["identify", people, "--frames", "1", "--json"],
):
    try:
        assert main(words) == 0, words
    except SystemExit as stop:
        assert not stop.code, words
"""


def test_one_entry_in_the_table_builds_an_embedding_in(people, file, tmp_path):
    digest = hashlib.sha256(write_network(file).read_bytes()).hexdigest()
    entry = f"name='tint', title='Tint', file='t.onnx', sha256={digest!r}, length=5, input='raw'"
    for folder in "rgbd_app", "resources":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    table = tmp_path / "rgbd_app/face/features/embedding.py"
    start = "EMBEDDINGS = ("
    table.write_text(
        table.read_text("utf-8").replace(start, f"{start}Embedding({entry}),"), "utf-8"
    )
    command = [sys.executable, "-c", USE_NEW_EMBEDDING, file, people]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    assert "sface,tint}" in done.stdout
    assert "* tint   built in\n" in done.stdout
    assert '"candidates": [{"name"' in done.stdout
