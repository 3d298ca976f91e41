import ast
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rgbd_app
from rgbd_app import paths
from rgbd_app.cli.main import main
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import ModelError, RgbdError
from rgbd_app.evaluation import feature_cache
from rgbd_app.evaluation.feature_cache import cached_extract
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.model.extraction import Extracted, extract
from tests.support.embedding import DLIB, install_test_embedding


@pytest.fixture
def samples(people):
    return open_dataset(people).samples[:2]


@pytest.fixture
def described(monkeypatch):
    """Stands in for the extraction, and lists the samples that reach it."""
    seen = []

    def record(samples, recipe, **how):
        seen.extend(samples)
        return [Extracted(sample.labels, canonical=np.ones(3)) for sample in samples]

    monkeypatch.setattr(feature_cache, "extract", record)
    return seen


@pytest.fixture
def installation(tmp_path, monkeypatch):
    """A copy of the program's files, which the cache takes for the running one."""
    package = tmp_path / "rgbd_app"
    shutil.copytree(Path(rgbd_app.__file__).parent, package, ignore=shutil.ignore_patterns("*.pyc"))
    for name in "models", "face_finder":
        shutil.copytree(paths.resource(name), tmp_path / "resources" / name)
    monkeypatch.setattr(rgbd_app, "__file__", str(package / "__init__.py"))
    monkeypatch.setattr(paths, "resource", lambda name: tmp_path / "resources" / name)
    monkeypatch.setattr(feature_cache, "_code_version", feature_cache._code_version.__wrapped__)
    return tmp_path


def entries():
    return [path for path in paths.feature_cache().rglob("*") if path.is_file()]


@pytest.mark.parametrize("for_training", [False, True])
def test_cached_features_equal_fresh_ones(samples, for_training, monkeypatch):
    fresh = cached_extract(samples, RECIPES["dense"], for_training=for_training)
    with monkeypatch.context() as patch:
        patch.setattr(feature_cache, "extract", lambda missing, *a, **k: [1 / 0 for _ in missing])
        kept = cached_extract(samples, RECIPES["dense"], for_training=for_training)

    def flat(entry):
        return {name: getattr(value, "__dict__", value) for name, value in vars(entry).items()}

    assert fresh[0].rgbd is not None and (fresh[0].canonical is not None) == for_training
    np.testing.assert_equal([*map(flat, kept)], [*map(flat, fresh)])


def test_an_entry_follows_the_frame_and_not_its_name(samples, described):
    first, second = samples
    cached_extract([first], RECIPES["dense"])
    assert (
        cached_extract([replace(second, load=first.load)], RECIPES["dense"])[0].labels
        == second.labels
    )
    assert len(described) == 1

    frame = first.load(rgbd_app.Use.RGBD)
    changes = {
        "color": frame.color // 2,
        "depth_mm": frame.depth_mm + 1,
        "camera": replace(frame.camera, fx=frame.camera.fx + 0.01),
        "landmarks": frame.depth_mm[:6, :2],
        "infrared": frame.color[..., 0],
    }
    for count, (name, value) in enumerate(changes.items(), 2):
        changed = replace(frame, **{name: value})
        cached_extract(
            [replace(first, load=lambda use, changed=changed: changed)], RECIPES["dense"]
        )
        assert len(described) == count, name


@pytest.mark.parametrize(
    "how", [{"recipe": RECIPES["sift"]}, {"paper_landmarks": True}, {"for_training": True}]
)
def test_each_way_of_describing_has_its_own_entries(samples, described, how):
    cached_extract(samples, RECIPES["dense"])
    cached_extract(samples, **{"recipe": RECIPES["dense"]} | how)
    assert len(described) == 4


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("rgbd_app/face/features/recipes.py", True),
        ("rgbd_app/imaging/relighting.py", True),
        ("resources/models/depth_fine.onnx", True),
        ("resources/models/mean_face.npz", True),
        ("resources/face_finder/face_landmark.tflite", True),
        ("resources/models/dense.npz", False),
        ("rgbd_app/learning/s2cdl.py", False),
    ],
)
def test_changed_code_or_networks_replace_the_entries(
    samples, described, installation, file, matters
):
    cached_extract(samples, RECIPES["dense"])
    with (installation / file).open("r+b") as stream:
        stream.write(b"#")
    cached_extract(samples, RECIPES["dense"])
    assert (len(described), len(entries())) == (4 if matters else 2, 2)


@pytest.mark.parametrize("moved", ["rgbd_app/imaging", "resources/face_finder"])
def test_watched_files_that_have_moved_are_missed_loudly(samples, described, installation, moved):
    (installation / moved).rename(installation / "elsewhere")
    with pytest.raises(RgbdError, match=Path(moved).name):
        cached_extract(samples, RECIPES["dense"])


def test_all_the_code_that_extraction_imports_is_watched():
    root = Path(rgbd_app.__file__).parents[1]
    waiting, reached = [extract.__module__], set()
    while waiting:
        file = root / f"{waiting.pop().replace('.', '/')}.py"
        if file.is_file() and file not in reached:
            reached.add(file)
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.ImportFrom):
                    waiting += [node.module, *(f"{node.module}.{n.name}" for n in node.names)]
    unwatched = {file.stem for file in reached - set(feature_cache._sources())}
    readers = {"sample", "words"}  # an entry is named by what they give
    assert len(reached) > 15
    assert unwatched <= {"errors", "paths", "progress", "atomic", "text", *readers}


def test_another_embedding_replaces_the_deep_features(samples, described):
    DLIB.path.parent.mkdir()
    for network in b"one", b"one", b"two":
        DLIB.path.write_bytes(network)
        cached_extract(samples, RECIPES["deep"])
    assert len(described) == 4


def test_deep_features_are_not_served_once_the_embedding_is_gone(samples, embedding_file):
    install_test_embedding(embedding_file)
    cached_extract(samples[:1], RECIPES["deep"])
    DLIB.path.unlink()
    with pytest.raises(ModelError, match="models install"):
        cached_extract(samples[:1], RECIPES["deep"])


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_entry_is_made_again(samples, described, kept):
    cached_extract(samples, RECIPES["dense"])
    damaged = entries()[0]
    damaged.write_bytes(damaged.read_bytes()[: int(kept * damaged.stat().st_size)])
    for _ in range(2):
        assert all(each.canonical.sum() == 3 for each in cached_extract(samples, RECIPES["dense"]))
    assert len(described) == 3


def test_a_cache_that_cannot_be_written_costs_only_time(samples, described):
    paths.feature_cache().parent.write_text("in the way")
    assert [each.labels for each in cached_extract(samples, RECIPES["dense"])] == [
        s.labels for s in samples
    ]


def test_no_cache_neither_reads_nor_writes(samples, described):
    cached_extract(samples[:1], RECIPES["dense"])
    cached_extract(samples, RECIPES["dense"], use_cache=False)
    assert (len(described), len(entries())) == (3, 1)


def test_deleting_a_person_takes_their_cached_features_too(subset):
    dataset = subset("two", lambda person, view: person < 2 and view < 2)
    assert main(["enroll", str(dataset), "--force"]) == 0
    assert main(["evaluate", str(dataset), "--paper-landmarks"]) == 0
    assert len(entries()) == 4
    assert not any(b"_color.png" in entry.read_bytes() for entry in entries())
    assert main(["people", "delete", "p1", "--yes"]) == 0
    assert entries() == []
