import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import rgbd_app
from rgbd_app.cli.main import main
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.evaluation import model_evaluation, runs
from rgbd_app.evaluation.model_evaluation import identify_with_model
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.overlap import GALLERY_SET
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.imaging.files.color import read_color, write_color
from rgbd_app.imaging.frame import Use
from rgbd_app.model.store import open_model
from rgbd_app.sources.base import Reading
from rgbd_app.sources.recordings.recorder import Recorder
from tests.support import command
from tests.support.portraits import portrait

pytestmark = pytest.mark.usefixtures("warm")


@pytest.fixture
def three(subset):
    return subset("three", lambda person, view: person < 3)


@pytest.fixture
def photographs(people, tmp_path):
    """Three of each of two people, with no depth."""
    for person in "p0", "p1":
        (tmp_path / "photographs" / person).mkdir(parents=True)
        for photograph in (people / person).glob("*_color.png"):
            shutil.copy(photograph, tmp_path / "photographs" / person)
    return tmp_path / "photographs"


def evaluate_model(model, dataset, **options):
    return identify_with_model(model, dataset, None, Options(**options))


def by_task(evaluation):
    return {result.task: result for result in evaluation.results}


def test_the_scores_and_names_are_those_of_enroll_and_identify(three, subset, tmp_path, capsys):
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
        answers = results[task].trials[0].answers
        assert [each.name for each in answers] == [face["name"] for face in faces]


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


def test_a_missing_face_or_file_counts_as_wrong_and_stops_nothing(evaluate, photographs):
    (photographs / "p0/1_color.png").write_bytes(b"not a picture")
    write_color(photographs / "p1/1_color.png", np.full((100, 100, 3), 128, np.uint8))
    output = evaluate(photographs)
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


def test_each_choice_of_blocks_is_a_result_in_the_pairings_that_it_can_compare(subset):
    two = subset("two", lambda person, view: person < 2 and view < 2)
    done = rgbd_app.evaluate(two, blocks=["code", "detail"], pairings=["rgb/rgb"], force=True)
    assert [each.method for each in done.results] == ["dense, blocks code", "dense, blocks detail"]
    assert [each.settings for each in done.results] == [
        [{"blocks": "code"}],
        [{"blocks": "detail"}],
    ]
    assert not np.allclose(*(each.trials[0].scores for each in done.results))
    kept = runs.open_run(runs.keep(done))
    assert [each.variant for each in kept.results] == [each.variant for each in done.results]
    with pytest.raises(rgbd_app.RgbdError, match="Nothing here can compare rgb/depth"):
        rgbd_app.evaluate(two, blocks=["all", "detail"], pairings="rgb/depth", force=True)


def test_training_captures_are_known_by_content_and_not_by_name(photographs, tmp_path, monkeypatch):
    dataset = open_dataset(photographs)
    digests = [d for sample in dataset.samples[:2] for d in frame_digests(sample.load(Use.RGB))]
    models = {
        "seen": {"training_sets": ["another name"], "capture_digests": digests},
        "namesake": {"training_sets": [dataset.name], "capture_digests": ["0" * 16]},
        "old": {"training_sets": [dataset.name]},
    }
    dense = open_model("dense")
    made = {name: replace(dense, name=name, info=info) for name, info in models.items()}
    monkeypatch.setattr(model_evaluation, "open_model", made.get)
    words = [word for name in models for word in ("--model", name)]
    outcome = command.run(
        "evaluate", photographs, *words, "--json", "--report", tmp_path / "r.html"
    )
    output = json.loads(outcome.out)
    assert [result["method"] for result in output["results"]] == list(models)
    assert output["training_overlap"] == [
        {"model": "seen", "captures": 2, "of": 6, "people": 1},
        {"model": "old", "captures": None, "of": 6, "people": None},
    ]
    warning = "seen was trained on 2 of these 6 captures (1 person)"
    assert warning in output["notes"][0] and warning in outcome.err
    assert f'role="alert">{warning}' in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_model_trained_on_a_gallery_knows_the_frames_that_were_enrolled(photographs):
    dataset, model, gallery = open_dataset(photographs), open_model("dense"), Gallery()
    Enroller(model, gallery).enrol_samples(dataset.samples[:1])
    digests = sorted(frame_digests(gallery.samples()[0].load(Use.RGBD)))
    model = replace(model, info={"training_sets": [GALLERY_SET], "capture_digests": digests})
    assert evaluate_model(model, dataset).overlaps[0].captures == 1


def test_what_enroll_refuses_is_not_enrolled_unless_forced(evaluate, photographs):
    dark = photographs / "p0/0_color.png"
    write_color(dark, read_color(dark) // 6)
    assert (
        evaluate(photographs)["results"][0]["by_person"]["p0"]["rank_1"] >= 1
    )  # 1_color stands in
    (photographs / "p0/1_color.png").unlink()
    write_color(photographs / "p0/2_color.png", read_color(photographs / "p0/2_color.png") // 6)
    output, forced = evaluate(photographs), evaluate(photographs, "--force")
    assert "p0/0_color.png: The face is too dark" in " ".join(output["notes"])
    assert [each["results"][0]["by_person"]["p0"]["rank_1"] for each in (output, forced)] == [0, 1]


def test_a_video_is_enrolled_as_enroll_does_and_only_the_other_is_probed(tmp_path):
    for person, sitting in np.ndindex(2, 2):
        with Recorder(tmp_path / f"{person}-{sitting}", subject=f"p{person}") as recorder:
            for index in range(3):
                frame = portrait(person, sitting).only(Use.RGB)
                lit = replace(frame, color=frame.color.clip(index), timestamp=index / 30)
                recorder.add(Reading(index, lit), wait=True)
    command.run("enroll", tmp_path / "0-0", "--model", "dense")
    (result,) = rgbd_app.evaluate(tmp_path, "dense").results
    probes, answers = result.trials[0].probes, result.trials[0].answers
    assert [each.recording for each in probes] == ["0-1", "1-1"] and result.accuracy.value == 1
    assert (result.n_probes, result.by_frame.n_probes) == (2, 6)
    enrolled = {answers[0].own.file}
    frames = {each.labels.file: each.load(Use.RGB) for each in open_dataset(tmp_path).samples}
    (capture,) = Gallery().captures()
    assert [Gallery().is_cut_from(capture.id, frames[file]) for file in enrolled] == [True]


def test_infrared_has_its_pairings_and_they_never_read_the_colour():
    def sample(person, view, blackout):
        frame = portrait(person, view)
        frame = replace(frame, infrared=frame.color[..., 0].astype(np.uint16) * 8)
        frame = replace(frame, color=frame.color * 0) if blackout and view else frame
        return Sample(Labels(file=f"{person}{view}", subject=f"p{person}"), frame.only)

    model = open_model("dense")
    lit, dark = (
        by_task(
            evaluate_model(model, Dataset("", "", [sample(*at, out) for at in np.ndindex(2, 2)]))
        )
        for out in (False, True)
    )
    for task in "infrared → infrared", "both → infrared and depth", "colour → infrared":
        assert lit[task].accuracy.value == 1
        assert np.array_equal(lit[task].genuine, dark[task].genuine)
    assert dark["colour → colour"].failures.value == 1 == dark["both → both"].accuracy.value
