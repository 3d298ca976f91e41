import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.cli.main import main
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.evaluation.model_evaluation import identify_with_model
from rgbd_app.evaluation.options import Options
from rgbd_app.imaging.files import write_color
from rgbd_app.imaging.frame import Use
from rgbd_app.model.store import open_model

pytestmark = pytest.mark.usefixtures("warm")


@pytest.fixture
def three(subset):
    return subset("three", lambda person, view: person < 3)


def evaluate_model(model, dataset, **options):
    return identify_with_model(model, dataset, None, Options(**options))


def by_task(evaluation):
    return {result.task: result for result in evaluation.results}


def test_the_scores_are_those_of_enroll_and_identify(three, subset, tmp_path, capsys):
    results = by_task(evaluate_model(open_model("dense"), open_dataset(three)))
    assert len(results) == 7
    where = ["--model", "dense", "--gallery", str(tmp_path / "gallery.sqlite")]
    assert main(["enroll", str(three), "--condition", "neutral", *where]) == 0
    for use, task in ("rgbd", "both → both"), ("rgb", "both → colour"), ("depth", "both → depth"):
        capsys.readouterr()
        main(["identify", str(three), "--condition", "free", "--use", use, "--json", *where])
        faces = [json.loads(line)["faces"][0] for line in capsys.readouterr().out.splitlines()]
        ranked = (sorted(face["candidates"], key=lambda each: each["name"]) for face in faces)
        identified = np.array([[each["score"] for each in row] for row in ranked])
        assert results[task].trials[0].scores == pytest.approx(identified, abs=1e-4)


def test_depth_figures_never_read_the_colour(three):
    def swapped(sample):
        def load(use):
            frame = sample.load(Use.RGBD)
            return replace(frame, color=np.roll(frame.color, 9, axis=1)).only(use)

        return replace(sample, load=load)

    model, dataset = open_model("dense"), open_dataset(three)
    other = replace(dataset, samples=[swapped(sample) for sample in dataset.samples])
    first, second = (by_task(evaluate_model(model, each)) for each in (dataset, other))
    assert len(first["depth → depth"].genuine) == 6
    assert np.array_equal(first["depth → depth"].genuine, second["depth → depth"].genuine)
    assert not np.array_equal(first["both → both"].genuine, second["both → both"].genuine)


def test_a_missing_face_or_file_counts_as_wrong_and_stops_nothing(evaluate, people, tmp_path):
    for person in "p0", "p1":
        (tmp_path / person).mkdir()
        for photograph in (people / person).glob("*_color.png"):
            shutil.copy(photograph, tmp_path / person)
    (tmp_path / "p0/1_color.png").write_bytes(b"not a picture")
    write_color(tmp_path / "p1/1_color.png", np.full((100, 100, 3), 128, np.uint8))
    output = evaluate(tmp_path)
    (result,) = output["results"]
    assert (result["task"], result["probes"]) == ("colour → colour", 4)
    assert result["failures"]["value"] == result["accuracy"]["value"] == 0.5
    assert "1 file could not be read" in output["notes"][0] and "1_color.png" in output["notes"][0]


def test_strangers_and_enrolled_frames_among_the_probes_are_pointed_out(evaluate, three, subset):
    gallery = subset("gallery", lambda person, view: person < 2 and view == 0)
    output = evaluate(gallery, "--probes", three)
    assert output["results"][0]["probes"] == 6
    assert "outside the gallery give 3 more probes" in output["notes"][0]
    assert "come again as 2 probes" in output["notes"][1]


def test_testing_a_model_on_its_training_set_is_pointed_out(three):
    dataset = open_dataset(three)
    model = replace(open_model("dense"), info={"training_sets": [dataset.name]})
    assert "flatter" in evaluate_model(model, dataset).notes[0]
