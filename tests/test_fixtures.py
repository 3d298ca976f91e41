"""Files that earlier versions wrote. A failure here means that users' files no longer work."""

import shutil
from pathlib import Path

import pytest

from rgbd_app import Enroller, Gallery, Recognizer, Use, open_model, open_source, paths
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.evaluation import runs
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.model.file import load_model
from rgbd_app.model.template import ALL_PAIRINGS, PAIRINGS
from rgbd_app.study.study import Study
from tests.support.command import ROOT, enrolled, run, still
from tests.support.folders import numbers

PEOPLE = {"Demo Amber": 2, "Demo Basalt": 1, "Demo Cedar": 1}
FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("fixtures/*/gallery.db"))
# The start of each fingerprint as released. Galleries find their templates by it.
FINGERPRINTS = {
    "models/dense.npz": "60d363bba7beb3a8b1c7ef775a3c3b40",
    "models/deep.npz": "12abe170095e7563d51747fd5d4f8f6b",
    "models/sface.npz": "a327512ba0091c54df4456e87cedab78",
    "tests/fixtures/0.1/model.npz": "6192f8f8b7945b3c4d9a9465d2d89194",
    "tests/fixtures/0.2/model.npz": "4746d052ce57a951af0313e3e76d8c85",
    "tests/fixtures/0.3/model.npz": "f3a7d02796dd211b3ec2ad76849b6008",
}


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def old(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


def captures(gallery):
    return [(each.name, gallery.capture(each.id)) for each in gallery.captures()]


def names_in_recording(old, *options):
    lines = run("identify", old / "recording", "--json", *options).lines
    return [face["name"] for line in lines for face in line["faces"]]


def test_the_first_versions_files_are_there():
    assert FOLDERS[0].name == "0.1"


@pytest.mark.parametrize("file", FINGERPRINTS)
def test_a_released_model_keeps_its_fingerprint(file):
    path = paths.resource(file) if file.startswith("models/") else ROOT / file
    assert load_model(path).fingerprint.startswith(FINGERPRINTS[file])


def test_the_model_opens_whole_and_still_owns_its_templates(old):
    model, gallery = open_model(old / "model.npz"), Gallery(old / "gallery.db")
    assert (model.name, model.recipe.name, model.info["people"]) == ("sample", "dense", 24)
    assert set(model.calibration) == set(PAIRINGS if old.name == "0.1" else ALL_PAIRINGS)
    assert gallery.unencoded(model) == []
    assert gallery.calibration(model) == model.calibration


def test_a_model_of_the_first_version_only_ranks_in_a_gallery_of_one():
    """It knows one camera, and on another it finds everyone alike."""
    model, gallery = open_model(FOLDERS[0] / "model.npz"), Gallery()
    Enroller(model, gallery).enrol("Ada", still(0))
    (result,) = Recognizer(model, gallery).identify(still(0, yaw=5))
    assert (result.name, result.candidates[0].threshold) == (None, None)
    assert "enrol more" in result.reason


def test_the_gallery_opens_whole(old):
    gallery = Gallery(old / "gallery.db")
    assert dict(gallery.people()) == PEOPLE
    stored = [capture for _, capture in captures(gallery)]
    assert [each.use for each in stored] == [Use.RGBD, Use.RGBD, Use.RGB, Use.DEPTH]
    assert [each.condition for each in stored] == ["neutral", None, "neutral", "neutral"]
    assert {(each.session, each.frame.camera.fx) for each in stored} == {("first", 420)}
    assert all(gallery.owner(capture) == name for name, capture in captures(gallery))  # by hash
    assert all(gallery.portrait(name).shape == (96, 96, 3) for name in PEOPLE)


def test_stored_templates_are_what_the_model_gives_today(old):
    """If features change under a stored model, these scores fall."""
    gallery = Gallery(old / "gallery.db")
    recognizer = Recognizer(open_model(old / "model.npz"), gallery)
    for name, capture in captures(gallery):
        best = recognizer.identify(capture.frame)[0].candidates[0]
        assert (best.name, best.score > 0.8) == (name, True)


def test_the_recording_opens_whole(old):
    with open_source(str(old / "recording")) as source:
        readings = [source.read(index) for index in range(len(source))]
        assert source.is_video
    assert [round(30 * each.frame.timestamp) for each in readings] == [0, 1, 2]
    assert {(each.labels.subject, each.frame.use, each.frame.camera.fx) for each in readings} == {
        ("Demo Amber", Use.RGBD, 420)
    }


def test_the_recording_is_recognised_by_the_old_model_and_the_built_in_one(old):
    gallery = "--gallery", old / "gallery.db"
    assert names_in_recording(old, *gallery, "--model", "dense") == ["Demo Amber"] * 3
    lines = run(
        "identify", old / "recording", "--json", *gallery, "--model", old / "model.npz"
    ).lines
    name = None if old.name == "0.2" else "Demo Amber"  # the second sample model only ranks
    found = [
        (face["name"], face["candidates"][0]["name"]) for line in lines for face in line["faces"]
    ]
    assert found == [(name, "Demo Amber")] * 3


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)
def test_later_versions_keep_infrared_and_a_study(tmp_path, folder):
    old = shutil.copytree(folder, tmp_path / "old")
    run("people", "import", old / "export")
    for gallery in Gallery(old / "gallery.db"), Gallery():
        has_infrared = [each.frame.infrared is not None for _, each in captures(gallery)]
        assert has_infrared == [True, True, False, False]
    assert open_source(old / "recording").read(0).frame.infrared is not None
    study = Study.open(old / "study")
    assert (study.names, len(study.takes), study.missing("Demo Amber")) == (["Demo Amber"], 2, [])
    assert study.plan.has_consent("Demo Amber")


def test_the_second_versions_kept_run_is_listed_and_opens_whole():
    paths.kept_runs().mkdir()
    shutil.copy(FOLDERS[1] / "run.npz", paths.kept_runs())
    (listed,) = runs.list_runs()
    evaluation = runs.open_run(listed.path)
    assert "sample on export" in listed.title and runs.people_in(evaluation) == set(PEOPLE)
    assert [(each.n_probes, each.accuracy.value) for each in evaluation.results] == [(3, 1)] * 14
    answer = evaluation.results[0].trials[0].answers[0]
    assert (answer.outcome.value, answer.own.person) == ("ranked_first", "Demo Amber")
    assert answer.own.score == pytest.approx(0.921, abs=0.001)


def test_the_third_versions_kept_run_counts_its_take_once():
    evaluation = runs.open_run(FOLDERS[2] / "run.npz")
    assert runs.people_in(evaluation) == set(PEOPLE)
    assert {(each.n_probes, each.accuracy.value) for each in evaluation.results} == {(1, 1)}


def test_the_third_versions_saved_manifest_opens_whole():
    dataset = open_dataset(FOLDERS[2] / "folder")
    *video, raw, picture, lone_depth = dataset.samples
    assert dataset.layout == "manifest"
    assert not any("column" in note for note in dataset.notes if note.startswith("Left out"))

    frames = [sample.load(Use.RGBD) for sample in video]
    assert {(each.labels.subject, each.labels.recording) for each in video} == {("Ann", "Ann")}
    assert [frame.timestamp for frame in frames] == [0, 0.04, 0.08, 0.12]
    assert list(map(numbers, frames)) == [(0, 0), (1, 1), (2, None), (3, 3)]
    assert [frame.depth_dropped for frame in frames] == [False, False, True, False]

    frame = raw.load(Use.RGBD)
    assert (numbers(frame), frame.shape, frame.infrared) == ((4, 4), (24, 32), None)
    assert frame.camera == Pinhole(30, 31, 15.5, 11.5)
    frame = raw.load(Use.IRD)
    assert (frame.infrared[0, 0], frame.shape) == (850, (20, 40))
    assert frame.camera == Pinhole(60, 62, 19.5, 9.5)

    labels = picture.labels
    assert (labels.subject, labels.session, labels.condition) == ("Cy", "day1", "smile")
    with pytest.raises(InputError, match=r"scan7\.png"):
        picture.load(Use.RGBD)
    assert numbers(picture.load(Use.RGB)) == (6, None)
    assert numbers(lone_depth.load(Use.DEPTH)) == (None, 7)


def test_the_export_imports_whole_and_recognises(old):
    run("people", "import", old / "export")
    assert enrolled() == PEOPLE
    imported, original = (
        [(name, each.digests, each.box) for name, each in captures(gallery)]
        for gallery in (Gallery(), Gallery(old / "gallery.db"))
    )
    assert imported == original
    assert names_in_recording(old) == ["Demo Amber"] * 3
