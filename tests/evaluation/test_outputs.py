"""Figures, tables and files, from scores that are small enough to check by eye."""

import csv
import json
import re
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from rgbd_app.datasets.sample import Labels
from rgbd_app.evaluation import published
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.export import as_json, write_scores
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.report import write_report
from rgbd_app.evaluation.tables import tables
from rgbd_app.evaluation.trial import Trial
from rgbd_app.evaluation.verification import Verification

TASK = "colour → colour"
NONE = -np.inf
PEOPLE = ["Ann", "=1+1", "Zoë, Jr"]
ROWS = [
    ("Ann", [0.9, 0.1, 0.2]),  # right, above every wrong score
    ("=1+1", [0.3, 0.5, 0.1]),  # right, but below the stranger's best
    ("Zoë, Jr", [0.4, 0.1, 0.35]),  # second
    ("Ann", [NONE, NONE, NONE]),  # no face
    ("stranger", [0.6, 0.1, 0.1]),
]
PROBES = [Labels(file=f"{index}.png", subject=name) for index, (name, _) in enumerate(ROWS)]
TRIAL = Trial(np.array([row for _, row in ROWS]), PROBES, PEOPLE)
RESULT = Identification("S²CDL", TASK, [TRIAL])
FACELESS = Identification("S²CDL", "depth → depth", [replace(TRIAL, scores=np.full((5, 3), NONE))])
PAIRS = Verification(
    "DDL-PC1",
    "pairs",
    [(PROBES[0], PROBES[1])] * 4,
    same=np.array([True, False, True, False]),
    folds=np.array([0, 0, 1, 1]),
    scores=np.array([0.8, 0.2, 0.4, NONE]),
    thresholds=np.array([0.5, 0.5, 0.6, NONE]),
)


def evaluation(*results, **more):
    return Evaluation(
        **{"dataset": "set", "protocol": "splits", "results": results, "options": {"seed": 0}}
        | more
    )


def test_the_json_holds_the_figures_worked_out_by_hand():
    output = json.loads(json.dumps(as_json(evaluation(RESULT, FACELESS)), allow_nan=False))
    result, faceless = output["results"]
    assert (result["probes"], result["cmc"]) == (4, [0.5, 0.75, 0.75])
    rates = {name: result[name]["value"] for name in ("accuracy", "identified", "failures", "eer")}
    assert rates == {
        "accuracy": 0.5,
        "identified": 0.25,
        "failures": 0.25,
        "eer": pytest.approx(2 / 9),
    }
    assert result["accuracy"]["low"] < 0.2 and result["accuracy"]["high"] > 0.8
    assert (faceless["accuracy"]["value"], faceless["failures"]["value"]) == (0, 1)


def test_repeating_the_same_probes_does_not_narrow_the_interval():
    assert Identification("", "", [TRIAL] * 9).accuracy == pytest.approx(RESULT.accuracy)


def test_a_pair_without_a_face_is_wrong_even_if_the_people_differ():
    assert (PAIRS.accuracy.value, PAIRS.failures.value, PAIRS.eer.value) == (0.5, 0.25, 0)
    (result,) = json.loads(json.dumps(as_json(evaluation(PAIRS))))["results"]
    assert (result["by_fold"], result["roc"]) == ([1, 0], [[0, 0], [0, 0.5], [0, 1]])


def test_the_csv_has_every_score_and_no_formula(tmp_path):
    write_scores(evaluation(RESULT), tmp_path / "scores.csv")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [float(row["score"] or NONE) for row in rows] == TRIAL.scores.ravel().tolist()
    assert rows[4] == {
        "method": "S²CDL", "task": TASK, "run": "0", "gallery": "", "probe": "1.png",
        "subject": "'=1+1", "enrolled": "'=1+1", "same": "1", "score": "0.5",
    }  # fmt: skip
    assert rows[2]["enrolled"] == "Zoë, Jr"


def test_published_figures_stand_beside_ours_and_apart_from_them():
    result = replace(RESULT, trials=[replace(TRIAL, gallery="Neutral")])
    paper = published.for_paper_protocol("eurecom", "sift")
    _, beside, by_condition = tables(evaluation(result, published=paper))
    assert beside.rows[0] == ["S²CDL", "50.0", "82.7"] and ["ITML+", "–", "80.9"] in beside.rows
    assert by_condition.rows[0] == ["S²CDL", "–", "50.0", "–", "–", "–", "–", "–"]
    assert by_condition.rows[-1][:3] == ["S²CDL (paper)", "93.4", "96.2"]


@pytest.mark.parametrize(
    ("results", "n_plots"),
    [([RESULT, FACELESS], 2), ([PAIRS], 2)],
    ids=["identification", "verification"],
)
def test_the_report_is_one_file_in_which_names_stay_text(tmp_path, results, n_plots):
    name = "_<script>$x_{</script>"
    results = [replace(result, method=name) for result in results]
    write_report(evaluation(*results, dataset=name, notes=(name,)), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "50.0" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == n_plots
    for source in sources:
        svg = ElementTree.fromstring(b64decode(source.removeprefix("data:image/svg+xml;base64,")))
        assert svg.tag.endswith("svg")
