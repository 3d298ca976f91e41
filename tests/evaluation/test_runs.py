"""What `identify` named, its breakdowns, and keeping them, from answers made by hand."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from rgbd_app import erasure
from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError
from rgbd_app.evaluation import runs
from rgbd_app.evaluation.answers import Answer, Match
from rgbd_app.evaluation.evaluation import Evaluation, TrainingOverlap
from rgbd_app.evaluation.export import as_json, write_answers
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.tables import breakdown_table, tables
from rgbd_app.evaluation.trial import Trial
from rgbd_app.recognition.outcome import Outcome

ANN, SUM = Match("Zoë", "a.png", 0.75, 0.5), Match("=1+1", "b.png", 0.25, 0.5)
ROWS = [
    ("Zoë", "1", Answer(Outcome.NAMED, "Zoë", None, 1, ANN, SUM, yaw=3, pitch=-4)),
    ("Zoë", "2", Answer(Outcome.POOR_VIEW, None, "Turned.", 1, ANN, SUM, yaw=-80, pitch=0)),
    ("=1+1", "2", Answer(Outcome.WRONG_NAME, "Zoë", None, 2, SUM, ANN, yaw=12, pitch=12)),
    ("=1+1", "2", Answer(Outcome.NO_FACE)),
    ("Stranger", "2", Answer(Outcome.STRANGER_NAMED, "Zoë", rival=ANN, yaw=0, pitch=0)),
]
TRIAL = Trial(
    np.array([[0.75, 0.25] if answer.rival else [-np.inf] * 2 for _, _, answer in ROWS]),
    [Labels(file=f"{n}.png", subject=row[0], session=row[1]) for n, row in enumerate(ROWS)],
    ["Zoë", "=1+1"],
    answers=[answer for _, _, answer in ROWS],
)
RESULT = Identification("mine", "both → both", [TRIAL])
RUN = Evaluation(
    dataset="set",
    protocol="model",
    results=[RESULT],
    options={"model": "mine", "fingerprint": "abc", "enrol session": "1"},
    notes=("A note.",),
    overlaps=(TrainingOverlap("mine", 1, 7, 1),),
    sources=("/data/set", "/data/set"),
)


def test_names_are_counted_apart_from_ranks():
    (result,) = as_json(RUN)["results"]
    shares = [result[key]["value"] for key in ("accuracy", "named", "misnamed", "strangers_named")]
    assert shares == [0.5, 0.25, 0.25, 1]
    assert result["by_session"]["2"] == {"probes": 3, "rank_1": 1, "named": 0, "misnamed": 1}
    assert list(result["by_pose"]) == ["Within 15°", "15° to 30°", "Past 45°", "No face"]


def test_models_stand_side_by_side():
    unnamed = [replace(each, name=None) for each in TRIAL.answers]
    results = [RESULT, Identification("shy", RESULT.task, [replace(TRIAL, answers=unnamed)])]
    named = tables(replace(RUN, results=results))[0]
    assert [(row[0], row[2].split()[0]) for row in named.rows] == [("mine", "25.0"), ("shy", "0.0")]
    table = breakdown_table(results, RESULT.task, "person")
    assert table.header[2::3] == ["mine: Named", "shy: Named"]
    assert table.rows[0] == ["Zoë", "2", "50.0", "0.0", "100.0", "0.0", "0.0", "100.0"]


def test_every_probe_has_a_row_and_none_a_formula(tmp_path):
    write_answers(RUN, tmp_path / "probes.csv")
    with (tmp_path / "probes.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["outcome"] for row in rows] == [answer.outcome for answer in TRIAL.answers]
    assert (rows[0]["rival"], rows[1]["yaw"], rows[3]["score"]) == ("'=1+1", "-80", "")


def test_a_kept_run_opens_as_it_was():
    path = runs.keep(RUN)
    (listed,) = runs.list_runs()
    assert listed.title.endswith("mine on set, enrol session 1")
    kept = runs.open_run(path)
    assert as_json(kept) == as_json(RUN) and kept.results[0].trials[0].answers == TRIAL.answers


@pytest.mark.parametrize(("name", "left"), [("ZOË", 0), ("Stranger", 0), ("Zo", 1)])
def test_a_run_goes_with_anyone_that_it_names(name, left):
    runs.keep(RUN)
    erasure.erase([name])
    assert len(runs.list_runs()) == left


def test_a_damaged_run_is_listed_explained_and_left():
    path = runs.keep(RUN)
    path.write_bytes(path.read_bytes()[:200])
    assert "cannot be opened" in runs.list_runs()[0].title
    with pytest.raises(InputError, match="damaged"):
        runs.open_run(path)
    assert erasure.erase(["Anyone"]).unreadable == (path,) and path.exists()
