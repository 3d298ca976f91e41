"""Features from a file, methods of one's own, sweeps and score matrices, on made-up numbers."""

import json
import re
import shutil
from base64 import b64decode

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.cross_decomposition import PLSSVD
from sklearn.preprocessing import StandardScaler

import rgbd_app
from rgbd_app import S2CDL, Baseline, RgbdError
from rgbd_app.array_files import read_arrays
from rgbd_app.evaluation.method_scorer import MethodScorer
from rgbd_app.evaluation.sweep import sweep_lines
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.catalogue import MATCHING_METHODS
from tests.support import command

ONCE = {"splits": 1, "pairings": "rgb/depth"}


@pytest.fixture
def fields():
    rng = np.random.default_rng(0)
    faces = rng.normal(size=(24, 5)).repeat(3, axis=0) + 0.05 * rng.normal(size=(72, 5))
    widths = {"color": 12, "depth": 9, "canonical": 7}
    views = {name: unit_rows(faces @ rng.normal(size=(5, n))) for name, n in widths.items()}
    return views | {"subject": np.arange(24.0).repeat(3)}


@pytest.fixture
def file(fields, tmp_path):
    np.savez(tmp_path / "own.npz", **fields)
    return tmp_path / "own.npz"


def test_a_mat_file_gives_what_an_npz_file_does(evaluate, fields, tmp_path):
    fields["depth"][1::3] = np.nan
    np.savez(tmp_path / "a.npz", **fields)
    savemat(tmp_path / "a.mat", fields)
    words = "--method", "cca", "--splits", 1, "--pairing", "rgb/depth"
    first, second = (evaluate(tmp_path / name, *words)["results"] for name in ("a.npz", "a.mat"))
    assert first == second
    (result,) = first
    assert (result["task"], result["probes"]) == ("colour → depth", 24)
    assert result["failures"]["value"] == 0.5 and result["accuracy"]["value"] > 0.4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"depth": None}, "has no depth field"),
        ({"color": np.ones((71, 4))}, "it needs 72 rows"),
        ({"color": np.array([[1.0], [1.0, 2.0]] * 36, object)}, "arrays of numbers"),
        ({"session": np.ones(3)}, "one entry for each capture"),
        ({"canonical": np.tile([1, np.nan], (72, 1))}, "Row 1 of canonical"),
        ({"subject": np.full(72, "")}, "with no subject"),
    ],
)
def test_a_faulty_field_is_named(refusal, fields, file, change, cause):
    np.savez(file, **{k: v for k, v in (fields | change).items() if v is not None})
    assert cause in refusal(file)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--model dense", "needs pictures"),
        ("--features lbp", "Leave out --features"),
        ("--method full-model", "no method 'full-model'"),
        ("--method cca --atoms 5", "None of these methods uses --atoms"),
        ("--method nn --pairing rgb/depth", "Nothing here can compare rgb/depth"),
        ("--pairing colour", "is not a pairing"),
    ],
)
def test_what_would_be_ignored_is_refused(refusal, file, words, cause):
    assert cause in refusal(file, *words.split())


def test_each_combination_is_a_result_and_is_plotted(file, tmp_path):
    done = rgbd_app.evaluate(file, n_atoms=[4, 8], sparsity=[0.001, 0.5], **ONCE)
    used = {
        (r.settings[0]["n_atoms"], r.settings[0]["sparsity"]): r.atoms_in_use for r in done.results
    }
    assert list(used) == [(4, 0.001), (4, 0.5), (8, 0.001), (8, 0.5)]
    assert used[8, 0.5] < used[4, 0.001] <= 4 < used[8, 0.001]
    line = sweep_lines(done.results)["sparsity"]["S²CDL, atoms 8, colour → depth"]
    assert line == {0.001: done.results[2], 0.5: done.results[3]}
    rgbd_app.write_report(done, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    plot = page.split('alt="Sweep: sparsity" src="data:image/svg+xml;base64,')[1].split('"')[0]
    assert b"Atoms in use" in b64decode(plot)


def test_a_sparsity_that_empties_every_code_recognises_nobody(file):
    for result in rgbd_app.evaluate(
        file, methods=["s2cdl", "cdl"], n_atoms=4, sparsity=5, **ONCE
    ).results:
        assert (result.atoms_in_use, result.accuracy.value) == (0, 0)


@pytest.mark.parametrize("name", ["scores.npz", "scores.mat"])
def test_score_matrices_give_the_reported_accuracy(evaluate, file, tmp_path, name):
    words = "--method", "cca", "--splits", 1, "--scores", tmp_path / name
    results, arrays = evaluate(file, *words)["results"], read_arrays(tmp_path / name)
    assert arrays["task"].tolist() == [each["task"] for each in results]
    for n, result in enumerate(results):
        assert arrays[f"scores_{n}"].shape == (24, 12)
        best = arrays[f"enrolled_{n}"][arrays[f"scores_{n}"].argmax(axis=1)]
        assert np.mean(best == arrays[f"subject_{n}"]) == result["accuracy"]["value"]


def test_own_methods_of_one_and_of_two_modalities_run_beside_a_baseline(file):
    methods = [StandardScaler(), PLSSVD(5), S2CDL(n_atoms=5), "nn"]
    results = rgbd_app.evaluate(file, methods=methods, splits=1).results
    counts = {"StandardScaler": 2, "PLSSVD": 4, "S2CDL": 4, "Nearest neighbour": 2}
    assert [r.method for r in results] == [name for name, n in counts.items() for _ in range(n)]
    assert all(each.accuracy.value > 0.5 for each in results)
    assert not hasattr(methods[0], "mean_")


def test_an_own_method_never_sees_the_colour_of_a_depth(file):
    class Cheat:
        def fit(self, color, depth):
            pass

        def transform(self, color, depth):
            return color, color

    (result,) = rgbd_app.evaluate(file, methods=[Cheat()], **ONCE).results
    assert result.accuracy.value == 0


@pytest.mark.parametrize("name", ["cca", "kissme", "svm", "cdl"])
def test_a_baseline_learns_as_evaluate_has_it_learn(file, name):
    few = {"n_atoms": 6} if MATCHING_METHODS[name].settable else {}
    how = {"splits": 1, "pairings": "depth/depth"}
    (tuned,) = rgbd_app.evaluate(file, methods=[name], **how, **few).results
    (own,) = rgbd_app.evaluate(file, methods=[Baseline(name, **tuned.settings[0])], **how).results
    assert own.accuracy.value > 0.8
    if name != "cdl":  # its public metric is the one across modalities
        assert own.trials[0].scores == pytest.approx(tuned.trials[0].scores)
    with pytest.raises(RgbdError, match="no setting 'size'"):
        Baseline(name, size=1)


def test_the_script_in_the_manual_runs(people, tmp_path, monkeypatch):
    page = (command.ROOT / "docs" / "evaluation.md").read_text("utf-8")
    (script,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    shutil.copytree(people, tmp_path / "my-data")
    monkeypatch.chdir(tmp_path)
    exec(script, names := {})
    results = names["evaluation"].results
    assert [each.method for each in results] == ["S²CDL", "Mine", "CCA"]
    assert all(each.n_probes and not each.failures.value for each in results)
    assert len(names["axes"].lines) == 3 and (tmp_path / "cmc.png").exists()


def test_ctrl_c_keeps_what_is_finished_and_a_pipe_sees_progress(file, tmp_path, monkeypatch):
    def scores(self, method, *args):
        if method.label == "GMA":
            raise KeyboardInterrupt
        return original(self, method, *args)

    original = MethodScorer.scores
    monkeypatch.setattr(MethodScorer, "scores", scores)
    words = "--method", "cca", "--method", "gma", "--json", "--scores", tmp_path / "s.csv"
    outcome = command.attempt("evaluate", file, *words)
    assert outcome.status == 130 and (tmp_path / "s.csv").exists()
    assert [each["method"] for each in json.loads(outcome.out)["results"]] == ["CCA"] * 4
    assert "Split 1 of 5: CCA: 0 of 9" in outcome.err and "was stopped" in outcome.err
