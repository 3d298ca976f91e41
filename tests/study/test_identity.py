import pytest

from rgbd_app.gallery.gallery import Gallery
from rgbd_app.model.store import open_model
from rgbd_app.sources.base import Reading
from rgbd_app.sources.recordings.recorder import Recorder
from rgbd_app.study.identity import check_take, find_mislabelled
from rgbd_app.study.study import Study
from rgbd_app.study.takes import read_take
from rgbd_app.study.withdrawal import find_personal_data, withdraw
from tests.support.command import refusal, run
from tests.support.portraits import portrait
from tests.support.studies import capture, files_holding, study_of


@pytest.fixture
def study(tmp_path):
    return study_of(tmp_path / "study", ["Wilhelmina", "Bob"])


def recording(folder, name, person):
    with Recorder(folder, subject=name) as recorder:
        recorder.add(Reading(0, portrait(person, 2)), wait=True)
    return folder


def test_a_take_is_checked_against_its_participant_and_the_others(study, tmp_path):
    def check(name, person):
        take = read_take(recording(tmp_path / f"{name}{person}", name, person))
        mismatch = check_take(study, take, open_model("dense"))
        return mismatch and (mismatch.other.name, mismatch.matched_name)

    assert check("BOB", 1) is None and check("Newcomer", 4) is None
    assert check("Bob", 0) == check("Newcomer", 0) == ("Wilhelmina", "Wilhelmina")
    assert check("Bob", 3) == ("Bob", None)

    study = study.erase_take(study.takes_of("Bob")[0]).rename("Wilhelmina", "Ann")
    assert Gallery(study.faces_path).people() == [("bob", 1)]
    assert not files_holding([b"wilhelmina"], study.folder)


def test_record_sets_aside_a_take_of_the_wrong_person(study, tmp_path):
    source, out = recording(tmp_path / "camera", None, 0), study.folder / "recordings" / "new"
    assert "looks like Wilhelmina" in refusal("record", source, "--name", "Bob", "--out", out)
    assert len(Study.open(study.folder).takes) == 4
    run("record", source, "--name", "Wilhelmina", "--out", out)
    assert len(Study.open(study.folder).takes) == 5


def test_withdrawal_reaches_a_take_that_is_filed_under_someone_else(study):
    model, study = open_model("dense"), capture(study, "Bob", "2", 0, 2)
    wrong = study.takes[-1]
    check_take(study, wrong, model)  # which stores a face of each take
    mislabelled = [each.take for each in find_mislabelled(study, "Wilhelmina", model)]
    assert mislabelled == [wrong]
    study = withdraw(study, find_personal_data(study, "Wilhelmina"), mislabelled=mislabelled)
    assert len(study.takes) == 2 and not wrong.folder.exists()
    assert Gallery(study.faces_path).people() == [("bob", 2)]
