"""A whole study, as its operator runs it."""

from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPlainTextEdit, QSpinBox

from rgbd_app import paths
from rgbd_app.gui.study.player import Player
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.faces import Portrait
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import Reading
from rgbd_app.sources.recordings.recorder import Recorder
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake
from tests.support.portraits import portrait
from tests.support.studies import PLAN, bytes_of, files_holding, study_of

NAMES = ["Wilhelmina", "<b>李雷</b>", "=O'Brien"]


def cells(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(column) for column in range(table.columnCount())] for item in items]


class Operator:
    def __init__(self, desk, folder):
        self.desk, self.user, self._folder = desk, desk.user, folder
        desk.click("Study")
        self.page = desk.workspace("study")

    @property
    def study(self):
        self.user.wait(lambda: self.page.opened.study and self.page.opened.is_idle)
        return self.page.opened.study

    def seat(self, person, view):
        """Put someone in front of the camera."""
        with Recorder(self._folder / f"camera {person} {view}") as recorder:
            # To `dense`, the generated people 1 and 2 look alike, so 3 takes the place of 2.
            recorder.add(Reading(0, portrait((0, 1, 3)[person], view)))
        self.desk.session.open(str(recorder.folder))
        self.user.wait(lambda: self.desk.session.update)

    def capture(self, person, view, button="Capture", answer=None):
        self.seat(person, view)
        before = self.study.takes
        self.user.click(self.page.capturing, button)
        if answer:
            faces = self.user.dialog().findChildren(Portrait)
            assert [each.image is not None for each in faces] == [True, True]
            self.user.answer(answer)
        self.user.wait(lambda: self.study.takes != before)

    def add(self, name):
        self.user.click(self.page, "Add Participant…")
        self.user.click(self.user.dialog(), "This person agrees")
        self.user.answer("Add", name)
        self.user.wait(lambda: self.page.participants.name == name)


@pytest.fixture
def operator(launch, tmp_path):
    return Operator(launch(""), tmp_path)


def test_a_study_from_its_plan_to_a_withdrawal(operator, user, home, tmp_path):
    page, desk = operator.page, operator.desk
    desk.click("New Study…")
    plan = user.dialog()
    plan.findChild(QPlainTextEdit).setPlainText("neutral: Look ahead.")
    plan.findChild(QSpinBox).setValue(1)
    user.answer("Create", str(tmp_path / "study"))
    for person, name in enumerate(NAMES):
        operator.add(name)
        operator.capture(person, 0)
    desk.reads("3 participants, 3 takes, 3 missing")

    page.participants.select(NAMES[0])
    desk.reads(f"{NAMES[0]} · session 2 · neutral")
    operator.capture(1, 1, answer="Keep Anyway")  # the wrong person sat down
    desk.click("Correct Labels…")
    user.dialog().findChild(QComboBox).setCurrentText(NAMES[1])
    user.answer("Correct")
    user.wait(
        lambda: [row[1] for row in cells(page.participants.table)] == ["1 of 2", "2 of 2", "1 of 2"]
    )
    operator.capture(0, 1)
    desk.click("Next Participant")
    desk.reads(f"{NAMES[2]} · session 2 · neutral")
    operator.capture(0, 2, answer="Keep Anyway")  # again, and this time it is not corrected
    desk.reads("6 takes, 0 missing")

    desk.click("Evaluate…")
    user.answer("Evaluate")
    view = page.evaluator.view
    assert user.wait(lambda: cells(view.figures))[0][:3] == ["both → both", "dense", "3"]
    assert "enrol session 1, probe session 2" in page.evaluator.runs.currentText()
    user.click(view, "Mistakes")
    assert cells(view.mistakes.table)[0][:4] == [
        NAMES[2],
        "2",
        "neutral",
        "Wrong: named as someone else",
    ]
    user.click(view, "Open Mistake")
    miss = user.dialog()
    user.wait(lambda: NAMES[0] in user.reads(miss) and "True person" in user.reads(miss))
    user.answer("Close")

    desk.click("Save Report…")
    saving = user.dialog(QFileDialog)
    assert Path(saving.selectedFiles()[0]) == tmp_path / "study" / "report.html"
    saving.accept()
    desk.reads("Saved report.html")

    desk.click("Use in Live…")
    user.answer("Enrol")
    user.wait(lambda: len(desk.state.people) == 3 and desk.live.isVisible() and desk.session.update)
    desk.click("Study")
    desk.click("Collect")
    theirs = bytes_of(operator.study, NAMES[0])
    assert files_holding(theirs, operator.study.folder) and list(paths.kept_runs().iterdir())
    page.participants.select(NAMES[0])
    desk.click("Withdraw this participant")
    assert "2 takes, 1 capture" in user.reads(user.dialog())
    assert f"{NAMES[2]}, session 2, neutral" in user.reads(user.dialog())
    user.click(user.dialog(), "Erase this take too")
    user.answer("Withdraw")
    user.wait(lambda: "is withdrawn" in user.reads(user.dialog()))
    user.answer("Close")
    user.wait(lambda: not desk.state.tasks.running)
    desk.state.settings.sync()
    assert not files_holding(theirs, tmp_path / "study", home)
    assert not list(paths.kept_runs().iterdir()) and not cells(view.figures)
    assert (operator.study.names, len(operator.study.takes)) == (NAMES[1:], 3)
    desk.click("Withdrawals (1)…")
    times = user.dialog().findChild(QPlainTextEdit).toPlainText()
    assert times.startswith(f"{operator.study.plan.withdrawals[0]:%Y-%m-%d at %H:%M}")
    user.answer("Close")


def test_a_take_of_the_wrong_person_is_discarded_or_filed_under_them(operator, user, tmp_path):
    study = study_of(tmp_path / "study", ["Ann", "Bob"])
    operator.page.open_study(study.folder)
    assert operator.study.takes
    operator.seat(1, 2)
    user.click(operator.page.capturing, "Retake")
    assert "The take for Ann looks like Bob" in user.reads(user.dialog())
    user.answer("Play the Take")
    player = user.dialog(Player)
    user.wait(lambda: all(view.image is not None for view in player.views))
    user.click(player, "Close")
    user.answer("Cancel")
    assert operator.study.takes == Study.open(study.folder).takes
    assert not list(study.unfinished.iterdir())
    operator.capture(1, 3, "Retake", answer="File Under the Other Name")
    assert [len(operator.study.takes_of(name)) for name in ("Ann", "Bob")] == [2, 3]


def test_space_takes_the_next_step_whatever_live_matches_with(operator, user, tmp_path):
    page, desk = operator.page, operator.desk
    page.open_study(Study.create(tmp_path / "study", PLAN).folder)
    assert not operator.study.takes
    desk.session.set_use(Use.DEPTH)
    operator.seat(0, 0)
    assert page.capturing.scene.caption == "Colour"
    desk.press("Space")
    user.click(user.dialog(), "This person agrees")
    user.answer("Add", "Ann")
    user.wait(lambda: page.participants.name == "Ann")
    assert not operator.study.plan.may_print("Ann")
    desk.state.set_theme("light")
    assert page.takes.table.topLevelItem(0).foreground(2).color().name() == theme.LIGHT.muted
    for n_takes in (1, 2):  # the first disables the list, which loses the focus
        if n_takes == 1:
            page.takes.table.setFocus()
        else:
            page.takes.select(PlannedTake("Ann", "2", "neutral"))
        desk.press("Space")
        user.wait(lambda n=n_takes: len(operator.study.takes) == n)
    assert [next(take.frames()).use for take in operator.study.takes] == [Use.RGBD] * 2

    desk.click("Show or record consent")
    user.click(user.dialog(), "Their face may be printed")
    user.answer("Save")
    user.wait(lambda: operator.study.plan.may_print("Ann"))
    desk.click("Live")
    user.wait(lambda: desk.state.frame.use is Use.DEPTH)


def test_a_refused_form_keeps_what_was_typed_and_a_whole_retake_replaces(operator, user, tmp_path):
    page, before = operator.page, study_of(tmp_path / "study", ["Ann"])
    operator.desk.click("Open Study…")
    user.choose(before.folder)
    user.click(page, "Add a participant")
    form = user.dialog()
    user.answer("Add", "ANN")
    assert "without consent" in user.reads(form)
    user.click(form, "This person agrees")
    user.answer("Add")
    user.wait(lambda: "in the study already" in user.reads(form))
    assert form.findChild(QLineEdit).text() == "ANN"
    user.answer("Cancel")

    assert not user.button(page, "Retake").isEnabled()  # there is no source
    page.takes.select(PlannedTake("Ann", "2", "neutral"))
    operator.capture(0, 2, "Retake")
    after = Study.open(before.folder).takes
    assert len(after) == 2 and set(before.takes) & set(after) == {before.takes[0]}

    page.opened.change(lambda study: study.with_plan(replace(study.plan, frames=5)))
    operator.capture(0, 1, "Retake")
    operator.desk.reads("The take ended after 1 frame")
    assert set(after) < set(operator.study.takes)


def test_a_data_set_of_several_people_is_not_captured_as_one_take(operator, user, tmp_path):
    page, other = operator.page, study_of(tmp_path / "other", ["Bob", "Cy"])
    page.open_study(Study.create(tmp_path / "study", PLAN).add_participant("Ann").folder)
    operator.desk.session.open(str(other.folder))
    user.wait(lambda: operator.desk.session.update and operator.study)
    assert not user.button(page, "Capture").isEnabled()
    assert "separate pictures" in user.reads(page)


def test_live_follows_a_correction_to_the_study_that_it_replays(operator, user, tmp_path):
    desk = operator.desk
    operator.page.open_study(study_of(tmp_path / "study", ["Ann", "Bob"]).folder)
    user.wait(lambda: operator.study and desk.state.model)
    desk.click("Use in Live…")
    user.answer("Enrol")
    desk.reads("Gallery: study/gallery.db")

    def subjects():
        samples = desk.state.dataset.samples if desk.state.dataset else ()
        return [sample.labels.subject for sample in samples]

    user.wait(subjects)
    for name in ("Bob", "Ann"):
        desk.session.seek(subjects().index(name))
        user.wait(lambda name=name: name in desk.logged)
    desk.click("Study")
    assert operator.study.takes
    operator.page.participants.select("Bob")
    desk.click("Correct the name")
    user.answer("Rename", "Rob")
    user.wait(lambda: operator.page.participants.name == "Rob")
    assert "Rob" in desk.logged
    user.wait(lambda: set(subjects()) == {"Ann", "Rob"})
