"""What figures rest on, paired tests, and a report's parts as files, from made-up scores."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import rgbd_app
from rgbd_app import outputs
from rgbd_app.array_files import write_arrays
from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError
from rgbd_app.evaluation import report, runs, tables
from rgbd_app.evaluation.answers import Answer
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.export import as_json
from rgbd_app.evaluation.features_file import open_features
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.protocols import _absent
from rgbd_app.evaluation.trial import Trial
from rgbd_app.learning.error_rates import holm, paired_difference
from rgbd_app.recognition.outcome import Outcome
from rgbd_app.study.documents import erase_outputs
from rgbd_app.text import from_latex_text, latex_text
from tests.support.studies import study_of

AWKWARD = r"=_[$\x{&%#~^]"


def trial(probes, people, n_wrong=0):
    """The first `n_wrong` probes rank their own person last."""
    scores = (np.array([[p.subject] for p in probes]) == people).astype(float)
    scores[:n_wrong] = 1 - scores[:n_wrong]
    answers = [
        Answer(Outcome.WRONG_NAME, "?", rank=2)
        if row < n_wrong
        else Answer(Outcome.NAMED, probe.subject, rank=1)
        for row, probe in enumerate(probes)
    ]
    return Trial(scores, probes, people, answers=answers)


def evaluation(*results, **more):
    options = {"model": "m", "fingerprint": "f"}
    return Evaluation(
        dataset="set", protocol="model", results=results, options=options, sources=("/s",), **more
    )


def stills(method, n_wrong, n_people=8):
    people = [f"p{n}" for n in range(n_people)]
    probes = [Labels(file=f"{name}.png", subject=name) for name in people]
    return Identification(method, "both → both", [trial(probes, people, n_wrong)])


FRAMES = [
    Labels(file=f"{name}/{take}/{n}", subject=name, recording=f"{name}/{take}")
    for name in ("Ann", "Bo")
    for take in "12"
    for n in range(10)
]


def test_an_interval_counts_the_frames_of_a_take_once():
    result = Identification("m", "t", [trial(FRAMES, ["Ann", "Bo"])])
    assert (result.n_probes, result.n_takes, result.n_people) == (40, 4, 2)
    assert {str(each) for each in (result.misnamed, result.failures, result.eer)} == {
        "0.0 (0.0–49.0)"
    }
    assert "40 frames from 4 takes of 2 people." in str(tables.tables(evaluation(result))[0])


def test_a_features_file_tells_which_rows_are_one_take(tmp_path):
    arrays = {name: [getattr(each, name) for each in FRAMES] for name in ("subject", "recording")}
    numbers = {name: np.ones((40, 3)) for name in ("color", "depth")}
    write_arrays(outputs.FEATURES, tmp_path / "f.npz", arrays | numbers)
    samples = open_features(tmp_path / "f.npz").samples
    assert [each.labels.recording for each in samples] == arrays["recording"]


def test_who_was_left_out_and_the_frames_are_told_and_kept():
    people = ["Ann", "Bo", "Idle", "Lost"]
    others = [Labels(file=name, subject=name) for name in ("Lost", "Stranger")]
    takes = trial(FRAMES[::10] + others, people)
    takes.scores[:, 3] = -np.inf
    takes = replace(takes, by_frame=trial(FRAMES, people, n_wrong=10))
    made = evaluation(Identification("m", "t", [takes]))
    made = replace(made, absent=_absent(made, {*people, "Away"}, set(people)))
    kept = runs.open_run(runs.keep(made))
    assert as_json(kept) == as_json(made) and "Away" in runs.people_in(kept)
    (result,) = as_json(kept)["results"]
    assert (result["people"], result["takes"]) == (3, 5)
    assert result["by_frame"]["accuracy"]["value"] == 0.75
    assert {person: why.split(",")[0] for person, why in result["left_out"].items()} == {
        "Away": "with no capture in the chosen sessions or conditions",
        "Idle": "enrolled",
        "Lost": "could not be enrolled",
        "Stranger": "not in the gallery",
    }
    frames = tables.tables(kept)[-1]
    assert frames.title.startswith("Frame by frame") and frames.rows[0][-1].startswith("75.0")
    assert tables.left_out(kept)[1].startswith("Left out: Idle (1 person). Reason: enrolled")


@pytest.mark.parametrize("n_people", [3, 7, 11])
def test_the_paired_test_and_its_interval_are_scipys_permutation_test(n_people):
    rng = np.random.default_rng(n_people)
    groups = np.repeat(np.arange(n_people), rng.integers(2, 9, n_people))
    first, second = rng.random((2, len(groups))) < [[0.8], [0.5]]
    gains, totals = np.bincount(groups, first.astype(int) - second), np.bincount(groups)

    def p(difference):
        data = (gains - difference * totals,)
        return stats.permutation_test(data, np.sum, permutation_type="samples").pvalue

    found = paired_difference(first, second, groups)
    assert (found.value, found.p) == pytest.approx((first.mean() - second.mean(), p(0)))
    assert all(p(each) <= 0.05 for each in (found.low - 1e-6, found.high + 1e-6) if abs(each) < 1)


@pytest.mark.parametrize("n_people", [2, 6, 9])
def test_equal_methods_seldom_differ_though_a_persons_probes_fail_together(n_people):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(n_people), 10)
    chances = rng.beta(0.5, 0.5, (400, 2, n_people))[..., groups]
    found = [paired_difference(*hits, groups) for hits in rng.random(chances.shape) < chances]
    assert np.mean([each.p < 0.05 or not each.low <= 0 <= each.high for each in found]) < 0.06


def test_methods_that_always_agree_may_still_differ():
    found = rgbd_app.paired_test(stills("a", 0), stills("b", 0)).difference
    assert found == pytest.approx((0, -0.324, 0.324, 1), abs=1e-3)


def test_each_method_is_tested_against_the_first():
    made = evaluation(stills("a", 8), stills("b", 0), stills("c", 7))
    tests = json.loads(json.dumps(as_json(made), allow_nan=False))["paired_tests"]
    assert [(t["method"], t["against"], t["difference"]["p"], t["p_holm"]) for t in tests] == [
        ("b", "a", 2 / 2**8, 4 / 2**8),
        ("c", "a", 1, 1),
    ] * 2
    row = tables.tables(made)[-1].rows[0]
    assert row[3:] == ["Rank-1", "+100.0 (+67.6 to +100.0)", "0.008", "0.016"]
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    with pytest.raises(InputError, match="different probes"):
        rgbd_app.paired_test(stills("a", 0), Identification("", "", [trial(FRAMES, ["Ann", "Bo"])]))
    with pytest.raises(InputError, match="use accuracy or named"):
        rgbd_app.paired_test(*made.results[:2], "eer")


def test_a_run_of_0_2_has_people_and_takes():
    kept = runs.open_run(Path(__file__).parents[1] / "fixtures/0.2/run.npz")
    assert {(each.n_takes, each.by_frame) for each in kept.results} == {(3, None)}


def test_a_withdrawal_erases_the_tables_that_name_the_person(tmp_path, monkeypatch):
    name = "Jo_O'Neil-Ba & Co"
    monkeypatch.setattr(report, "titled_plots", lambda _: ())  # plots name nobody, and take seconds
    study = study_of(tmp_path / "study", [name])
    made = evaluation(stills("a", 0), absent={name: "away"})
    written = rgbd_app.write_figures(made, study.folder / "paper")
    erase_outputs(study, name)
    assert {path.name for path in written if not path.exists()} == {"left_out.csv", "left_out.tex"}


def test_figures_keep_text_as_text_and_replace_only_their_own_kind(tmp_path):
    made = evaluation(stills("a", 0), stills(AWKWARD[1:], 2), absent={AWKWARD: "away"})
    written = rgbd_app.write_figures(made, tmp_path)
    assert {(path.suffix, outputs.kind_of(path)) for path in written} == {
        (".csv", outputs.TABLE_CSV),
        (".tex", outputs.TABLE_TEX),
        (".svg", outputs.PLOT_SVG),
        (".pdf", outputs.PLOT_PDF),
    }

    def first_row(pattern):
        with next(tmp_path.glob(pattern)).open(encoding="utf-8-sig", newline="") as stream:
            return next(csv.DictReader(stream))

    assert first_row("left_out.csv")["Person"] == f"'{AWKWARD}"
    paired = first_row("paired*.csv")
    assert paired["Difference"] == "-25.0" and float(paired["Difference low"]) < -25
    escaped = r"=\_{[}\$\textbackslash{}x\{\&\%\#\textasciitilde{}\textasciicircum{}{]}"
    assert f"\n{escaped} & away \\\\\n" in (tmp_path / "left_out.tex").read_text(encoding="utf-8")
    assert from_latex_text(latex_text(AWKWARD + "O'N-β")) == AWKWARD + "O'N-β"
    assert AWKWARD[1:6] in next(tmp_path.glob("curves*.svg")).read_text(encoding="utf-8")

    written[0].unlink()
    (tmp_path / "notes.tex").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.tex exists"):
        rgbd_app.write_figures(made, tmp_path)
    assert (tmp_path / "notes.tex").read_text() == "mine" and not written[0].exists()
    with pytest.raises(InputError, match="Cannot write"):
        rgbd_app.write_figures(made, tmp_path / "notes.tex")
