from dataclasses import replace

import pytest

from rgbd_app.face.features.embedding import own_embedding
from rgbd_app.face.features.recipes import recipe_with
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.model.file import load_model, save_model
from rgbd_app.model.store import open_model
from rgbd_app.paths import resource
from tests.support.command import enrolled, refusal, run, still, write_frames
from tests.support.embedding import DLIB, SFACE, served


@pytest.fixture(autouse=True)
def downloads(embedding_file):
    with served(embedding_file) as asked:
        yield asked


def current():
    return [line.split()[1] for line in run("models", "list").out.splitlines() if line[0] == "*"]


def test_installing_deep_downloads_once_and_reencodes_the_gallery(
    three_enrolled, probes, downloads
):
    assert current() == ["dense"]
    run("models", "install", "deep")
    assert current() == ["deep"]
    assert Gallery().unencoded(open_model("deep")) == []
    lines = run("identify", probes, "--json").lines
    assert [line["faces"][0]["candidates"][0]["name"] for line in lines] == ["Ada", "Bo", "007"]
    run("models", "use", "dense")
    assert current() == ["dense"]
    assert run("identify", probes, "--json").lines != lines
    run("models", "install", "deep")
    assert len(downloads) == 1


def test_installing_again_mends_a_damaged_embedding(portraits):
    DLIB.path.parent.mkdir()
    DLIB.path.write_bytes(b"cut short")
    assert "models install deep` again" in refusal("enroll", portraits)
    run("models", "install", "deep")
    run("enroll", portraits)
    assert len(enrolled()) == 3


def test_installing_from_a_file_downloads_nothing(embedding_file, portraits, downloads):
    assert "not dlib’s face embedding" in refusal("models", "install", "deep", "--from", portraits)
    assert current() == ["dense"]
    run("models", "install", "deep", "--from", embedding_file)
    assert (current(), downloads) == (["deep"], [])


def test_commands_hint_at_sface_until_a_model_is_chosen(three_enrolled, probes, sface_file):
    hint, identify = "models install sface", ("identify", probes, "--frames", 1)
    assert hint in run("models", "list").out
    assert run(*identify).err.count(hint) == 1
    assert hint not in run(*identify, "--model", "dense").err
    run("models", "use", "dense")
    assert hint not in run(*identify).err
    run("models", "install", "sface", "--from", sface_file.parent)
    assert current() == ["sface"]
    assert "Ada" in run(*identify).out


def test_a_model_from_another_machine_gets_its_own_embedding(sface_file, tmp_path):
    own, path = own_embedding("mine.onnx", SFACE.sha256, 128, "raw"), tmp_path / "theirs.npz"
    save_model(replace(load_model(resource("models/sface.npz")), recipe=recipe_with(own)), path)
    assert "--from NETWORK.onnx" in refusal("models", "use", path)
    run("models", "install", path, "--from", sface_file)
    assert open_model().recipe.embedding == own
    own.path.unlink()
    assert "needs mine.onnx" in run("models", "list").out
    assert "needs nothing installed" in refusal("models", "install", "dense")


def test_a_small_training_set_gives_a_model_that_only_ranks(three_enrolled, probes, tmp_path):
    """Two manifests in one folder show the same people."""
    no_depth = replace(still(0, 3), depth_mm=still(0).depth_mm * 0)
    first = write_frames(tmp_path, [(f"p{n}", still(n)) for n in range(3)], name="a")
    rows = [("p0", no_depth), *((f"p{n}", still(n, 2)) for n in range(3))]
    second, out = write_frames(tmp_path, rows, name="b"), tmp_path / "mine.npz"
    outcome = run("train", first, second, "--out", out, "--features", "lbp")
    assert outcome.out == f"Trained on 6 captures of 3 people and saved {out}.\n"
    assert "Skipped 1 capture " in outcome.err
    assert "ranks candidates and names nobody" in outcome.err
    assert load_model(out).recipe.name == "lbp"
    run("models", "use", out)
    (face,) = run("identify", probes, "--json", "--frames", 1).lines[0]["faces"]
    assert (face["status"], len(face["candidates"])) == ("unknown", 3)
    assert face["reason"].startswith("Candidates only")


def test_training_never_overwrites_what_is_not_a_model(portraits, tmp_path):
    before = portraits.read_bytes()
    assert "is not a model" in refusal("train", portraits, "--out", portraits)
    assert "writable folder" in refusal("train", portraits, "--out", tmp_path)
    assert portraits.read_bytes() == before


def test_recalibrating_changes_the_gallerys_thresholds_until_it_is_reset(tmp_path):
    run("enroll", write_frames(tmp_path, [(f"p{n}", still(n)) for n in range(10)]), "--force")
    model, outcome = open_model(), run("models", "recalibrate")
    assert "on 10 people" in outcome.out
    assert Gallery().calibration(model) not in (None, model.calibration)
    run("models", "recalibrate", "--reset")
    assert Gallery().calibration(model) is None
