import csv
from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.errors import InputError
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.live.miss import Rival, portray, rivals_of
from rgbd_app.live.probes import RANKS, confusions, probe_all, write_probes
from rgbd_app.model.store import open_model
from rgbd_app.recognition.outcome import Outcome
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.sources.demo import DemoSource
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay


def unreadable(use):
    raise InputError("It is cut short.")


def sample(subject, frame):
    return Sample(Labels(subject=subject), frame.only if frame else unreadable)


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
    source, recognizer = (
        DatasetReplay(Dataset("", "", samples)),
        Recognizer(model, gallery, top=RANKS),
    )
    return model, gallery, samples, list(probe_all(source, range(6), recognizer, Use.RGBD))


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
    ranked = replace(wrong, name=None, outcome=Outcome.OUTRANKED)
    assert confusions([*study[-1], ranked, ranked]) == [("Zoe\u0308", "=Ada", 1, 2)]


def test_a_miss_shows_the_true_person_even_when_the_probe_has_no_face(study):
    model, gallery, samples, probes = study

    def shown(index):
        return portray(model, Use.RGBD, samples[index], rivals_of(probes[index], gallery))

    assert [face.role for face in shown(1)] == ["Probe", "True person", "Someone else"]
    assert shown(2)[0].facts["Quality"] == "no face found"
    assert [face.picture is None for face in shown(3)] == [True, False]
    _, unscored = portray(model, Use.RGBD, samples[1], [Rival("Zoë", samples[5])])
    assert float(unscored.facts["Score"]) == pytest.approx(probes[1].own.score, abs=0.001)
