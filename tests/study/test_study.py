import subprocess
import sys
from dataclasses import replace

import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.recordings import PLAN_NAME
from rgbd_app.errors import InputError
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.model.store import open_model
from rgbd_app.study.plan import Condition
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake
from tests.support.command import ROOT
from tests.support.studies import PLAN, capture, files_holding, study_of

NAMES = ["=Zoë, Jr", "../李雷"]


@pytest.fixture
def study(tmp_path):
    return study_of(tmp_path / "study", NAMES)


def labels(study):
    dataset = open_dataset(study.folder)
    assert not dataset.notes
    return sorted((each.labels.subject, each.labels.session) for each in dataset.samples)


def test_a_study_opens_as_it_was_left_and_as_one_data_set(study):
    opened = Study.open(study.folder)
    assert (opened.plan, set(opened.takes)) == (study.plan, set(study.takes))
    assert labels(study) == sorted((name, session) for name in NAMES for session in "12")


def test_what_is_missing_comes_in_the_order_of_capture(study):
    smile = Condition("smile")
    study = study.with_plan(replace(PLAN, conditions=(*PLAN.conditions, smile)))
    assert study.missing(NAMES[0]) == [PlannedTake(NAMES[0], session, "smile") for session in "12"]
    assert study.next_slot(PlannedTake(NAMES[1], "2", "neutral")) == PlannedTake(
        NAMES[1], "2", "smile"
    )


def test_a_new_consent_text_must_be_agreed_to_and_the_old_consent_is_kept(study):
    study = study.with_plan(replace(PLAN, consent_text="I agree to more."))
    with pytest.raises(InputError, match="has not agreed"):
        study.begin_take(PlannedTake(NAMES[0], "1", "neutral"))
    capture(study.record_consent(NAMES[0]), NAMES[0], "1", 0, 2)
    consents = Study.open(study.folder).plan.participant(NAMES[0]).consents
    assert [each.text for each in consents] == ["I agree.", "I agree to more."]
    assert consents[0].given.tzinfo and consents[0].given <= consents[1].given


def test_a_name_is_taken_in_any_case_and_spelling(study):
    with pytest.raises(InputError, match="in the study already"):
        study.add_participant(" =ZOE\N{COMBINING DIAERESIS},  jr")


def test_a_retake_replaces_a_take_but_one_that_fails_does_not(study):
    old = study.takes[0]
    with study.begin_take(old.slot) as empty:
        pass
    with pytest.raises(InputError, match="not kept"):
        study.keep_take(empty, replacing=[old])
    assert old.folder.exists()
    study = capture(study, NAMES[0], "1", 0, 2, replacing=[old])
    assert not old.folder.exists() and len(Study.open(study.folder).takes) == 4


def test_a_corrected_label_holds_everywhere_and_leaves_no_wrong_capture_enrolled(study):
    study.enrol(open_model("dense"), "1")
    study = study.relabel(study.takes[0], PlannedTake(NAMES[1], "2", "neutral"))
    assert labels(study).count((NAMES[1], "2")) == 2
    assert study.missing(NAMES[0]) == [PlannedTake(NAMES[0], "1", "neutral")]
    assert Gallery(study.gallery_path).people() == [(NAMES[1], 1)]


def test_a_corrected_name_leaves_nothing_of_the_old_one(study):
    study.enrol(open_model("dense"), "1")
    study = study.rename(NAMES[0], "Ann")
    assert not files_holding([NAMES[0].encode()], study.folder)
    assert not Study.open(study.folder).missing("Ann") and study.plan.has_consent("Ann")
    assert "Ann" in Gallery(study.gallery_path)


RETAKE = """
import sys, time
from pathlib import Path
from dataclasses import replace
from rgbd_app.sources.base import Reading
from rgbd_app.study.study import Study

study = Study.open(Path(sys.argv[1]))
take, study = study.takes[0], replace(study, plan=replace(study.plan, frames=900))
recorder, frame = study.begin_take(take.slot), next(take.frames())
while True:
    recorder.add(Reading(0, frame), wait=True)
    if recorder.written:
        print(flush=True)
        time.sleep(0.001)
"""


def test_a_kill_during_a_capture_loses_no_earlier_take(study):
    before = {path: path.read_bytes() for path in study.folder.rglob("*.*") if path.is_file()}
    words = [sys.executable, "-c", RETAKE, study.folder]
    with subprocess.Popen(words, cwd=ROOT, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.kill()
    opened = Study.open(study.folder)
    assert set(opened.takes) == set(study.takes) and len(labels(study)) == 4
    assert {path: path.read_bytes() for path in before} == before
    assert opened.was_interrupted
    assert not Study.open(capture(opened, NAMES[0], "1", 0, 2).folder).was_interrupted


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:40], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer"),
        (lambda text: text.replace('"frames": 1', '"frames": 0'), "1 to 900 frames"),
    ],
)
def test_a_bad_plan_is_explained(tmp_path, edit, message):
    path = Study.create(tmp_path, PLAN).folder / PLAN_NAME
    path.write_text(edit(path.read_text()))
    with pytest.raises(InputError, match=message):
        Study.open(tmp_path)
    with pytest.raises(InputError, match="not empty"):
        Study.create(tmp_path, PLAN)


def test_a_manifest_that_a_spreadsheet_has_saved_is_the_same_take(study):
    take, manifest = study.takes[2], study.takes[2].folder / "manifest.csv"
    text = manifest.read_text("utf-8").replace(",", ";").replace("\n", "\r\n")
    manifest.write_bytes(text.encode("utf-8-sig"))
    assert take in Study.open(study.folder).takes
    study.relabel(take, take.slot._replace(condition="a; b"))
    (sample,) = take.samples()
    assert (sample.labels.condition, len(list(take.frames()))) == ("a; b", 1)
