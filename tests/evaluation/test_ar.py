"""The AR reader and protocol, on a generated folder."""

import cv2
import numpy as np

from rgbd_app.datasets.ar import read_ar, usual_hundred
from rgbd_app.evaluation import published, random_faces
from rgbd_app.evaluation.compared_methods import METHODS
from rgbd_app.evaluation.paper_protocols import PAPER_PROTOCOLS
from rgbd_app.learning.catalogue import CLASSIFIERS


def write_ar(folder, people=("M-001", "M-002", "W-001")):
    rng = np.random.default_rng(0)
    for person in people:
        face = rng.integers(30, 226, (33, 24, 3))
        for number in range(1, 27):
            picture = face + rng.integers(-30, 30, face.shape)
            cv2.imwrite(str(folder / f"{person}-{number:02}.bmp"), picture.astype(np.uint8))
    return folder


def test_a_files_name_gives_its_person_session_and_condition(tmp_path):
    names = (
        "M-001-01.bmp",
        "m-1-1.bmp",
        "m-001-14.png",
        "w-01-8.jpg",
        "W-050-26.bmp",
        "M-001-27.bmp",
    )
    samples = read_ar(tmp_path, [tmp_path / name for name in names]).samples
    assert [(s.labels.subject, s.labels.session, s.labels.condition) for s in samples] == [
        ("M-001", "s1", "neutral"),
        ("M-001", "s2", "neutral"),
        ("W-001", "s1", "sunglasses"),
        ("W-050", "s2", "scarf, right light"),
    ]


def test_the_whole_database_is_cut_to_fifty_of_each_sex_with_both_sessions(tmp_path):
    files = [
        tmp_path / f"{sex}-{person:03}-{number}.png"
        for sex, count in (("m", 70), ("w", 56))
        for person in range(1, count + 1)
        for number in range(1, 14 if person % 10 == 0 else 27)
    ]
    kept = usual_hundred(read_ar(tmp_path, files))
    people = {sample.labels.subject for sample in kept.samples}
    assert len(kept.samples) == 2600 and sum(name[0] == "W" for name in people) == 50
    assert "leaves out 26 people" in kept.notes[0]


def test_twenty_pictures_of_each_train_and_six_are_probes(evaluate, tmp_path):
    output = evaluate(write_ar(tmp_path), "--splits", 1)
    assert output["protocol"] == "ar"
    assert "540 random projections, 60 training pictures and 15 atoms" in output["notes"][0]
    assert [each["method"] for each in output["results"]] == [c.label for c in CLASSIFIERS.values()]
    assert all((r["probes"], r["accuracy"]["value"]) == (18, 1) for r in output["results"])
    assert output["published"]["percent"]["DDL-PC2"] == {"random faces": 96.0}


def test_every_row_of_the_papers_tables_is_a_method():
    for protocol in PAPER_PROTOCOLS:
        assert set(published.for_paper_protocol(protocol, "sift").accuracy) <= {
            label for label, _ in METHODS.values()
        }
    for sizes in random_faces.PROTOCOLS.values():
        rows = published.for_random_faces(sizes.data_set, "").accuracy
        assert set(rows) <= {each.label for each in CLASSIFIERS.values()}
