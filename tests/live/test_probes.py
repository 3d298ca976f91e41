import csv
from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.enrolment.session import enrol_all
from rgbd_app.errors import InputError
from rgbd_app.evaluation.enrolling import readings
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.mistakes import confusions
from rgbd_app.evaluation.model_evaluation import identify_with_models
from rgbd_app.evaluation.options import Options
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.live.explanation import captures_of, explain
from rgbd_app.live.probes import DatasetIdentifier, first_of_each, trial_of, write_probes
from rgbd_app.model.store import open_model
from rgbd_app.model.template import PAIRINGS
from rgbd_app.progress import no_progress
from rgbd_app.recognition.outcome import Outcome
from rgbd_app.sources.demo import DemoSource


def unreadable(use):
    raise InputError("It is cut short.")


def sample(subject, frame, **labels):
    return Sample(Labels(subject=subject, **labels), frame.only if frame else unreadable)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    model, gallery = open_model("dense"), Gallery(tmp_path_factory.mktemp("probes") / "g.db")
    ada, ada_later, bo = (DemoSource().read(index).frame for index in (20, 23, 110))
    for name, frame in [("=Ada", ada), ("Zoë", bo)]:
        Enroller(model, gallery, force=True).enrol(name, frame)
    samples = [
        sample("=Ada", ada_later),
        sample("Zoe\u0308", ada_later),  # as a folder's name is spelled on a Mac
        sample("Zoë", Frame(np.zeros((90, 90, 3), np.uint8))),
        sample("Zoë", None),
        sample(None, ada_later),
        sample("Zoë", bo),
    ]
    prober = DatasetIdentifier(model, gallery, Dataset("", "", samples), Use.RGBD, 0.01)
    return model, gallery, samples, [prober.probe(rows) for rows in prober.takes]


def test_every_probe_has_a_row_and_its_parts_sum_to_its_score(study, tmp_path):
    write_probes(study[-1], tmp_path / "probes.csv")
    with (tmp_path / "probes.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    outcomes = ["named", "wrong_name", "no_face", "unreadable", "", "enrolled_capture"]
    assert [row["outcome"] for row in rows] == outcomes
    assert [row["mistake"] for row in rows] == ["0", "1", "1", "1", "", "0"]
    assert (rows[1]["name"], rows[1]["own_rank"]) == ("'=Ada", "2")
    assert rows[3]["reason"] == "It is cut short."
    parts = [float(cell) for key, cell in rows[1].items() if key.startswith(("own_col", "own_dep"))]
    assert sum(parts) == pytest.approx(float(rows[1]["own_score"]), abs=0.005)


def test_confusions_count_false_names_apart_from_ranks(study):
    wrong = study[-1][1]
    answer = replace(wrong.scored.answer, name=None, outcome=Outcome.OUTRANKED)
    ranked = wrong._replace(scored=wrong.scored._replace(answer=answer))
    trial = trial_of([*study[-1], ranked, ranked], ["=Ada", "Zoë"])
    assert confusions(trial) == [("Zoë", "=Ada", 1, 2)]


def test_an_explanation_has_ranks_the_decision_and_the_true_person_even_without_a_face(study):
    model, gallery, samples, probes = study
    answers = [each.scored.answer for each in probes]

    def shown(index, answer=None):
        answer = answer or answers[index]
        enrolled = captures_of(answer, samples[index].labels, gallery)
        return explain(model, samples[index], Use.RGBD, answer, enrolled, answers[:1])

    wrong, decision = shown(1), answers[1].rival.decision
    ranks = [(face.role, face.facts.get("Rank")) for face in wrong.faces]
    assert ranks == [("Probe", None), ("True person", "2"), ("Best match", "1")]
    assert decision.accepted and wrong.faces[2].facts["+ a margin"] == f"{decision.margin:.3f}"
    assert wrong.same == {part: (value, value) for part, value in answers[0].own.parts.items()}
    assert shown(0).faces[2].role == "Runner-up"
    assert shown(2).faces[0].facts["Quality"] == "no face found"
    assert [face.picture is None for face in shown(3).faces] == [True, False]
    as_in_0_2 = replace(answers[1], own=answers[1].own._replace(decision=None, parts={}))
    assert shown(1, as_in_0_2).faces[1].parts == pytest.approx(answers[1].own.parts, abs=0.005)


def test_the_window_and_the_command_agree_in_every_pairing_and_count_a_take_once(tmp_path):
    model, demo, blank = open_model("dense"), DemoSource(), np.zeros((90, 90, 3), np.uint8)
    stills = [("Ada", 20), ("Ada", 23), ("Bo", 110), ("Cy", 203)]
    samples = [
        sample("Ada", Frame(blank), file="refused, so the next is enrolled"),
        *(sample(name, demo.read(at).frame, file=str(at)) for name, at in stills),
        *(sample("Bo", demo.read(at).frame, file=str(at), recording="take") for at in (113, 114)),
        *(sample("Di", Frame(blank), file=f"never enrolled {n}") for n in (1, 2)),
    ]
    data = Dataset("set", "manifest", samples)
    command = {r.task: r for r in identify_with_models([model], data, None, Options()).results}
    chosen = first_of_each(data, range(len(samples)), model, no_progress)
    assert chosen == [1, 3, 4, 7] and len(command) == 7
    pairings = [each for each in PAIRINGS if each.label in command]
    for use in {pairing.gallery for pairing in pairings}:
        frames = readings([samples[row] for row in chosen], use, "", no_progress)
        enrol_all(Enroller(model, Gallery(tmp_path / f"{use.value}.db")), frames)

    def said(result):
        pairs = zip(result.trials[0].probes, result.trials[0].answers, strict=True)
        return sorted((p.subject, a.outcome, str(a.name), str(a.rank)) for p, a in pairs)

    for pairing in pairings:
        gallery = Gallery(tmp_path / f"{pairing.gallery.value}.db")
        prober = DatasetIdentifier(model, gallery, data, pairing.probe, 0.01, chosen)
        takes = [rows for rows in prober.takes if rows[0] not in chosen[1:]]  # one is enough
        window = Identification("", "", [trial_of(map(prober.probe, takes), prober.people)])
        result = command[pairing.label]
        assert (window.n_probes, result.n_probes, result.by_frame.n_probes) == (4, 4, 5)
        assert said(window) == said(result)
        assert (window.accuracy, window.named) == (result.accuracy, result.named)
    assert ("Bo", Outcome.NAMED, "Bo", "1") in said(command["both → both"])
