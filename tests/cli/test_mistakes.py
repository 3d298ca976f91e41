"""Ordinary mistakes and odd names, through the commands and the API."""

import shutil
import signal

import numpy as np
import pytest

import rgbd_app
from rgbd_app.model import feature_table
from tests.support.command import attempt, refusal, run, still, write_frames


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """A manifest with two stills of each of two people, in the sessions 1 and 2."""
    rows = [(who, still(n, view)) for n, who in enumerate(("Al", "Bo")) for view in (0, 1)]
    manifest = write_frames(tmp_path_factory.mktemp("pairs"), rows)
    text = manifest.read_text("utf-8").replace(",s0,", ",1,").replace(",s1,", ",2,")
    manifest.write_text(text, "utf-8")
    return manifest


def folders(pairs, root, stem, kinds=("color", "depth")):
    """The same stills without a manifest. `stem` makes a file's name from its number."""
    for number in range(4):
        (folder := root / ("Al", "Bo")[number // 2]).mkdir(parents=True, exist_ok=True)
        for kind in kinds:
            source = pairs.with_name(f"manifest{number}_{kind}.png")
            shutil.copy(source, folder / f"{stem.format(number)}_{kind}.png")
    return root


def test_a_tilde_is_the_home_folder_in_every_path(pairs, tmp_path, monkeypatch):
    shutil.copytree(pairs.parent, tmp_path / "me/data")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "me"))
    monkeypatch.chdir(tmp_path)
    run("enroll", "~/data", "--gallery=~/g.db")
    run("people", "export", "~/export", "--gallery=~/g.db")
    assert len(rgbd_app.Gallery("~/g.db").people()) == 2
    rgbd_app.save_model(rgbd_app.train_on(["~/data"]), "~/m.npz")
    evaluation = rgbd_app.evaluate("~/data", "~/m.npz", pairings="rgb/rgb")
    rgbd_app.write_report(evaluation, "~/r.html")
    rgbd_app.write_scores(evaluation, "~/s.csv")
    rgbd_app.write_figures(evaluation, "~/figures")
    rgbd_app.save_features({"color": [1]}, "~/f.mat")
    assert [each.name for each in tmp_path.iterdir()] == ["me"]
    assert len(list(tmp_path.glob("me/[!.]*"))) == 8


def test_the_api_takes_one_path_and_plain_numbers(pairs):
    assert rgbd_app.train_on(str(pairs)).info["captures"] == 4
    evaluation = rgbd_app.evaluate(pairs, enrol_session=1, pairings="rgb/rgb")
    assert evaluation.results[0].n_probes == 2
    assert len(rgbd_app.extract_features(pairs, frames=np.int64(1))["frame"]) == 1


@pytest.mark.parametrize("write", ["write_report", "write_scores"])
def test_an_output_that_cannot_be_saved_is_an_expected_failure(pairs, tmp_path, write):
    evaluation = rgbd_app.evaluate(pairs, pairings="rgb/rgb")
    with pytest.raises(rgbd_app.RgbdError):
        getattr(rgbd_app, write)(evaluation, tmp_path / ("long" * 100))


def test_tables_hold_file_names_that_are_not_utf8(pairs, tmp_path):
    try:
        data = folders(pairs, tmp_path / "data", "\udce9t\udce9 {}", ["color"])
    except OSError:
        pytest.skip("This file system has no such names.")
    scores, answers = tmp_path / "scores.csv", tmp_path / "answers.csv"
    run("evaluate", data, "--people", "1", "--scores", scores, "--answers", answers)
    assert all(r"\udce9t" in each.read_text("utf-8") for each in (scores, answers))


@pytest.mark.parametrize("scale", ["1", "1.02"])
def test_deleting_removes_a_kept_run_of_a_corrected_folder(pairs, tmp_path, home, scale):
    data = folders(pairs, tmp_path / "data", "student_1{}")
    run("evaluate", data, "--people", "1", "--depth-scale", scale, "--keep", "--pairing", "rgb/rgb")
    run("enroll", data, "--people", "1", "--depth-scale", scale)
    run("people", "delete", "Al", "--yes")
    assert not list(home.glob("evaluations/*"))


@pytest.mark.parametrize("command", ["people delete Al --yes", "models recalibrate --reset"])
def test_a_mistyped_gallery_is_reported_and_not_made(tmp_path, command):
    assert "There is no gallery" in refusal(*command.split(), "--gallery", tmp_path / "typo.db")
    assert not list(tmp_path.iterdir())


def test_a_second_model_is_not_ignored_in_silence():
    assert "Ignoring --model" in run("models", "use", "dense", "--model", "sface").err


def test_figures_and_a_report_of_one_name_are_refused_before_the_work(pairs, tmp_path):
    same = tmp_path / "same"
    assert "already uses" in refusal("evaluate", pairs, "--report", same, "--figures", same)


def test_a_video_given_as_a_data_set_gets_a_remedy(tmp_path):
    (video := tmp_path / "clip.mp4").write_bytes(b"video")
    assert "rgbd-app record" in refusal("evaluate", video)


def test_interrupted_features_do_not_replace_whole_ones(pairs, tmp_path, monkeypatch):
    run("features", pairs, "--out", out := tmp_path / "whole.npz")
    whole, row = out.read_bytes(), feature_table._row
    monkeypatch.setattr(
        feature_table, "_row", lambda *given: signal.raise_signal(signal.SIGINT) or row(*given)
    )
    assert attempt("features", pairs, "--out", out).status == 130
    assert out.read_bytes() == whole
    assert "Saved 1 row" in run("features", pairs, "--out", tmp_path / "part.npz").out
