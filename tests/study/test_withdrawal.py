import json
import shutil
from datetime import UTC, datetime
from types import SimpleNamespace as Stored

import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.live.visit_file import write_visits
from rgbd_app.live.visits import Visit
from rgbd_app.model.feature_table import save_features
from rgbd_app.model.store import open_model, user_model_path
from rgbd_app.study import withdrawal
from rgbd_app.study.documents import documents_left, rename_participant
from rgbd_app.study.study import Study
from rgbd_app.study.withdrawal import find_personal_data, withdraw
from tests.support.command import run
from tests.support.studies import PLAN, bytes_of, capture, files_holding, study_of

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
    study = withdraw(study, find_personal_data(study, NAME), beyond_study=beyond_study)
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
    assert find_personal_data(study, NAME).models == ("earlier", "later", "old")


def test_the_users_own_reports_are_pointed_out_and_left(study):
    (study.folder / "report.html").write_text(f"<td>{NAME}</td>")
    (study.folder / "notes.txt").write_text("Bob was late.")
    study = withdraw(study, find_personal_data(study, NAME))
    assert documents_left(study, NAME) == [study.folder / "report.html"]


@pytest.mark.parametrize(
    ("name", "text", "is_listed"),
    [
        ("O'Brien", "<td>O&#39;Brien</td>", True),
        ("José", json.dumps({"who": "José"}), True),
        ('Al "Bo" Li', '"Al ""Bo"" Li",1', True),
        ("Al", "The total, also", False),
    ],
)
def test_a_name_is_found_however_it_is_escaped_but_not_inside_a_word(study, name, text, is_listed):
    (study.folder / "notes.txt").write_text(text, encoding="utf-8")
    assert bool(documents_left(study, name)) == is_listed


def test_what_the_app_wrote_of_them_in_the_study_is_erased(tmp_path):
    name = "José O'Brien"
    study = study_of(tmp_path / "study", [name, "Ana José"])
    study = study.set_print_consent(name, True)
    folder, roles = study.folder, ("--enrol-session", "1", "--probe-session", "2")
    files = "--report", folder / "r.html", "--scores", folder / "s.csv", "--figures", folder / "f"
    printed = run("evaluate", folder, *roles, "--by", "person", "--json", *files).out
    (folder / "r.json").write_text(printed, encoding="utf-8")
    run("inspect", folder, "--session", "1", "--sheet", "--size", "128", "--out", folder / "faces")
    run("features", folder, "--out", folder / "all.mat")
    save_features({"subject": ["Ana José"]}, folder / "other.npz")
    seen = [Visit(0, each, 0.0, 1.0, 0.9, "camera", "passed") for each in study.names]
    write_visits(seen, folder / "log.csv")
    others = set(folder.glob("faces/*_Ana_*"))
    assert len(files_holding([b"Brien"], folder / "faces")) >= len(others) > 0

    study = withdraw(study, find_personal_data(study, name))
    assert not files_holding([b"Brien"], folder) and not documents_left(study, name)
    assert set(folder.glob("faces/*")) == others
    assert not (folder / "all.mat").exists() and (folder / "other.npz").exists()
    for table in ("log.csv", "s.csv"):
        assert "Ana José" in (folder / table).read_text(encoding="utf-8")


def export_faces(study):
    run("inspect", study.folder, "--session", "1", "--size", "64", "--out", study.folder / "faces")


def test_what_was_saved_under_an_earlier_name_is_erased(study):
    export_faces(study)
    bobs = set(study.folder.glob("faces/*Bob*"))
    study = rename_participant(rename_participant(study, NAME, "Mina"), "Mina", "P07")
    assert not documents_left(study, "Nobody")  # the faces are still known to be theirs
    study = withdraw(study, find_personal_data(study, "P07"))
    assert set(study.folder.glob("faces/*")) == bobs != set()
    assert not files_holding([NAME.encode()], study.folder)


def test_files_under_a_name_that_another_has_now_are_pointed_out_and_left(study):
    export_faces(study)
    theirs = sorted(study.folder.glob(f"faces/*{NAME}*"))
    study = rename_participant(study, NAME, "P07").add_participant(NAME)
    data = find_personal_data(study, "P07")
    assert documents_left(withdraw(study, data), data.name, *data.former_names) == theirs != []


def test_an_old_name_that_no_file_has_is_forgotten(study):
    assert not files_holding([NAME.encode()], rename_participant(study, NAME, "P07").folder)


def test_faces_that_are_exported_into_a_study_are_not_its_data(study):
    before = [sample.labels for sample in open_dataset(study.folder).samples]
    export_faces(study)
    dataset = open_dataset(study.folder)
    assert [sample.labels for sample in dataset.samples] == before
    assert "only a study's recordings" in dataset.notes[-1]


def test_the_time_of_a_withdrawal_is_kept_with_no_name(study):
    before = datetime.now(UTC).replace(microsecond=0)
    withdraw(study, find_personal_data(study, NAME)).with_plan(PLAN).add_participant("Cy")
    (at,) = Study.open(study.folder).plan.withdrawals
    assert before <= at <= datetime.now(UTC)
    assert not files_holding([NAME.encode()], study.folder)


def test_what_cannot_be_searched_is_reported_and_stops_nothing(study):
    (study.folder / "Thumbs.db").write_bytes(b"not a gallery" * 100)
    (study.takes[2].folder / "manifest.csv").write_text("?")
    data = find_personal_data(study, NAME)
    assert ["Thumbs.db" in each for each in data.unchecked] == [False, True]
    assert withdraw(study, data).names == ["Bob"]
