import shutil
from types import SimpleNamespace as Stored

import pytest

from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.model.store import open_model, user_model_path
from rgbd_app.study import withdrawal
from rgbd_app.study.withdrawal import documents_naming, find_holdings, withdraw
from tests.support.studies import bytes_of, capture, files_holding, study_of

NAME = "Wilhelmina"


@pytest.fixture
def study(tmp_path):
    return study_of(tmp_path / "study", [NAME, "Bob"])


@pytest.mark.parametrize("beyond_study", [True, False])
def test_the_data_folder_is_cleared_too_unless_that_is_declined(study, home, beyond_study):
    model, take, theirs = open_model("dense"), study.takes[0], bytes_of(study, NAME)
    study.enrol(model, "1")
    Enroller(model, Gallery()).enrol(NAME, next(take.frames()))
    shutil.copytree(take.folder, home / "recordings" / "quick")
    shutil.copytree(take.folder, study.unfinished / "interrupted")
    shutil.copy(study.folder / "study.json", study.folder / ".study.json.x.part")
    study = withdraw(study, find_holdings(study, NAME), beyond_study=beyond_study)
    assert not files_holding(theirs, study.folder)
    assert bool(files_holding(theirs, home)) == (NAME in Gallery()) == (not beyond_study)
    assert (study.names, len(study.takes)) == (["Bob"], 2)
    assert Gallery(study.gallery_path).people() == [("Bob", 1)]


def test_models_are_named_by_what_they_were_trained_on_even_if_it_was_retaken(study, monkeypatch):
    retaken, kept, bobs = (sorted(frame_digests(next(each.frames()))) for each in study.takes[:3])
    infos = {
        "earlier": {"capture_digests": retaken},
        "later": {"capture_digests": kept},
        "without": {"capture_digests": bobs, "training_sets": ["study"]},
        "old": {"training_sets": ["study"]},
    }
    user_model_path("any").parent.mkdir()
    for name in infos:
        user_model_path(name).touch()
    monkeypatch.setattr(
        withdrawal, "load_model", lambda path: Stored(info=infos.get(path.stem, {}))
    )
    study = capture(study, NAME, "1", 0, 2, replacing=study.takes[:1])
    assert find_holdings(study, NAME).models == ("earlier", "later", "old")


def test_the_users_own_reports_are_pointed_out_and_left(study):
    (study.folder / "report.html").write_text(f"<td>{NAME}</td>")
    (study.folder / "notes.txt").write_text("Bob was late.")
    study = withdraw(study, find_holdings(study, NAME))
    assert documents_naming(study, NAME) == [study.folder / "report.html"]


def test_what_cannot_be_searched_is_reported_and_stops_nothing(study):
    (study.folder / "Thumbs.db").write_bytes(b"not a gallery" * 100)
    (study.takes[2].folder / "manifest.csv").write_text("?")
    holdings = find_holdings(study, NAME)
    assert ["Thumbs.db" in each for each in holdings.unchecked] == [False, True]
    assert withdraw(study, holdings).names == ["Bob"]
