"""Consent to print a face, and the contact sheets that heed it."""

import json
import shutil
from pathlib import Path

from rgbd_app.outputs import SheetContents
from rgbd_app.study.documents import documents_left, erase_outputs
from rgbd_app.study.study import Study
from tests.support.command import run
from tests.support.studies import study_of


def test_sheets_show_only_those_who_agreed_to_be_printed(tmp_path):
    study = study_of(tmp_path / "study", ["Ann", "Bob"])
    study = study.set_print_consent("Ann", True).set_print_consent("Bob", True)
    study = study.set_print_consent("Bob", False).rename("Ann", "Anna")
    options = "--sheet", "--size", "128", "--out"
    said = run("inspect", study.folder, "--session", "1", *options, tmp_path / "all").err
    for format in ("png", "pdf"):
        assert SheetContents.read(tmp_path / "all" / f"sheet_1.{format}").captions == ["Anna"]
    assert "leave out 1 face" in said and "from: Bob." in said

    said = run("inspect", study.takes_of("Bob")[0].folder, *options, tmp_path / "one").err
    assert "from: Bob." in said and not list(tmp_path.glob("one/sheet*"))


def test_withdrawal_finds_a_sheet_that_names_nobody_under_any_name(tmp_path):
    study = study_of(tmp_path / "study", ["Ann", "Bob"])
    study, out = study.set_print_consent("Ann", True), study.folder / "faces"
    run(
        "inspect",
        study.folder,
        "--session",
        "1",
        "--captions",
        "none",
        "--size",
        "32",
        "--out",
        out,
    )
    figure = (out / "sheet_1.pdf").rename(study.folder / "figure.pdf")
    kept = figure.read_bytes()
    erase_outputs(study, "Bob")
    assert (out / "sheet_1.png").exists() and figure not in documents_left(study, "Bob")
    next(out.glob("*.json")).with_suffix(".pdf").touch()
    erase_outputs(study, "Ann")
    assert not figure.exists() and not list(out.iterdir())

    figure.write_bytes(kept)  # with Ann's own files gone, nothing says whom it shows
    assert figure in documents_left(study, "Bob")


def test_a_study_from_before_the_question_migrates_with_no_consent_to_print(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/0.2/study", tmp_path / "study")
    old = Study.open(folder)
    assert not old.plan.may_print("Demo Amber") and not old.plan.withdrawals
    old.set_print_consent("Demo Amber", True)
    assert json.loads((folder / "study.json").read_bytes())["version"] == 2
    assert Study.open(folder).plan.may_print("Demo Amber")
    old.set_print_consent("Demo Amber", False)
    new = Study.open(folder)
    assert (new.plan, new.takes) == (old.plan, old.takes)
