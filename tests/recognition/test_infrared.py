import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rgbd_app import Enroller, Frame, Gallery, Recognizer, Use, open_model, open_source
from rgbd_app.datasets.opening import open_dataset

RELEASED = Path(__file__).parents[1] / "fixtures" / "0.1"


@pytest.fixture(scope="module")
def captures(data):
    """Six real people: the frames of each, with colour, depth and infrared."""
    frames = {}
    for sample in open_dataset(data / "rap3df-infrared" / "kinect-dev.csv").samples[:26]:
        frames.setdefault(sample.labels.subject, []).append(sample.load(Use.RGBD))
    return frames


@pytest.fixture
def recognizer(captures):
    model, gallery = open_model("dense"), Gallery()
    for name, frames in captures.items():
        Enroller(model, gallery).enrol(name, frames[0])
    return Recognizer(model, gallery)


def answer(recognizer, frame):
    result = recognizer.identify(frame)[0]
    return result.face.use, result.name, result.candidates[0].use, result.candidates[0].score


def test_enrolment_keeps_infrared_and_the_dark_is_matched_against_it(recognizer, captures):
    stored = recognizer.gallery.capture(1)
    assert (stored.use, stored.frame.infrared.shape) == (Use.RGBD, stored.frame.shape)
    probe = captures["d03"][1]
    assert answer(recognizer, probe)[:3] == (Use.RGBD, "d03", Use.RGBD)
    assert answer(recognizer, probe.only(Use.IRD))[:3] == (Use.IRD, "d03", Use.IRD)
    assert answer(recognizer, probe.only(Use.IR))[:3] == (Use.IR, "d03", Use.IRD)


def test_the_enrolled_frame_is_known_without_its_colour(recognizer, captures):
    results = [recognizer.identify(each.only(Use.IRD))[0] for each in captures["d03"][:2]]
    assert [each.is_enrolled_capture for each in results] == [True, False]


def test_what_is_left_of_the_colour_does_not_reach_a_dark_probes_score(recognizer, captures):
    probe = captures["d03"][1]
    noise = np.random.default_rng(0).integers(12, size=probe.color.shape, dtype=np.uint8)
    assert answer(recognizer, replace(probe, color=noise)) == answer(
        recognizer, probe.only(Use.IRD)
    )


@pytest.mark.parametrize("change", ["dimmer", "brighter", "glints", "saturated", "8-bit"])
def test_scale_and_glints_do_not_change_the_answer(recognizer, captures, change):
    probe = captures["d03"][1].only(Use.IRD)
    light = probe.infrared / np.median(probe.infrared[60:90, 45:75])
    glints = np.random.default_rng(0).random(light.shape) < 0.001
    infrared = {
        "dimmer": light * 200,
        "brighter": light * 20_000,
        "glints": np.where(glints, 65535, light * 1000),
        "saturated": light * 48_000,
        "8-bit": (light * 120).clip(max=255),
    }[change]
    *usual, score = answer(recognizer, probe)
    *found, changed = answer(
        recognizer, replace(probe, infrared=infrared.clip(max=65535).astype(np.uint16))
    )
    assert (found, changed) == (usual, pytest.approx(score, abs=0.08))


def test_a_far_face_is_found_beside_a_near_one(recognizer, captures):
    near, far = (captures[name][1].infrared for name in ("d03", "d04"))
    results = recognizer.identify(Frame(infrared=np.hstack([near, 0 * near, far // 25])))
    assert {result.candidates[0].name for result in results} == {"d03", "d04"}


def test_a_print_is_a_spoof_in_infrared_too(recognizer, captures):
    probe = captures["d03"][1].only(Use.IRD)
    flat = replace(probe, depth_mm=np.full(probe.shape, np.median(probe.depth_mm[60:90, 45:75])))
    assert recognizer.identify(flat)[0].status == "spoof"


def test_a_capture_with_no_colour_is_enrolled_and_matched_by_day(captures):
    model, gallery = open_model("dense"), Gallery()
    for name, frames in captures.items():
        Enroller(model, gallery).enrol(name, frames[0].only(Use.IRD))
    assert {each.use for each in gallery.captures()} == {Use.IRD}
    assert gallery.portrait("d03").std() > 10
    assert Recognizer(model, gallery).identify(captures["d03"][1])[0].candidates[0].name == "d03"


@pytest.mark.parametrize(
    ("model", "use"), [("dense", Use.IRD), (RELEASED / "model.npz", Use.DEPTH)]
)
def test_an_old_gallerys_people_rank_first_in_the_dark(tmp_path, model, use):
    """A model that never saw infrared goes on using depth, for which it has thresholds."""
    recognizer = Recognizer(
        open_model(model), Gallery(shutil.copy(RELEASED / "gallery.db", tmp_path))
    )
    (result,) = recognizer.identify(open_source("demo").read(0, Use.IRD).frame)
    assert (result.face.use, result.candidates[0].name) == (use, "Demo Amber")
