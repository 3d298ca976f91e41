import csv
from itertools import count

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QPlainTextEdit

from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gallery.file import writing
from rgbd_app.gallery.gallery import LEFT_AFTER_DELETE, Gallery
from rgbd_app.gallery.transfer import export_gallery
from rgbd_app.gui.people.tiles import TileGrid
from rgbd_app.gui.people.workspace import PeopleWorkspace
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.imaging.frame import Box, Frame
from rgbd_app.model.store import open_model
from rgbd_app.sources.demo import enrolment_captures
from tests.support.gui import AWKWARD_NAMES

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
_seeds = count()


def add(gallery, name, captures=1):
    """Captures of noise, in which no model finds a face."""
    for _ in range(captures):
        pixels = np.random.default_rng(next(_seeds)).integers(0, 255, (16, 16, 3), np.uint8)
        gallery.add(name, [View(Capture(Frame(pixels), Box(2, 2, 12, 12)))], None)


def shown(grid):
    return [grid.model().index(row).data() for row in range(grid.model().rowCount())]


def click_tile(grid, row, modifier=Qt.KeyboardModifier.NoModifier):
    spot = grid.visualRect(grid.model().index(row)).center()
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, modifier, spot)


def press(widget, key, modifier=Qt.KeyboardModifier.NoModifier):
    """Shortcuts need the active window, which a dialog may have taken away."""
    widget.activateWindow()
    assert QTest.qWaitForWindowActive(widget.window())
    widget.setFocus()
    QTest.keyClick(widget, key, modifier)


@pytest.fixture
def open_people(state, show, user):
    opened = []  # qtbot's reference is weak

    def open_with(captures):
        for name, number in captures.items():
            add(state.gallery, name, number)
        state.check_gallery()
        opened.append(show(PeopleWorkspace(state)))
        user.wait(lambda: not state.tasks.running)
        return opened[-1]

    return open_with


def test_an_empty_gallery_says_what_to_do_and_offers_enrolment(open_people, state, user, qtbot):
    people = open_people({})
    assert "Nobody is enrolled yet" in user.reads(people)
    assert not user.button(people, "Export All…").isEnabled()
    with qtbot.waitSignal(state.enrolment_requested) as asked:
        user.click(people, "Enrol Someone")
    assert asked.args == [""]


def test_search_ignores_case_accents_and_word_order(open_people, user):
    people = open_people({"Ada": 1, "José Silva": 1, "Joseph": 1})
    press(people.grid, Key.Key_F, CONTROL)
    QTest.keyClicks(QApplication.focusWidget(), "SILVA jose")
    assert shown(people.grid) == ["José Silva"]
    assert "1 of 3 people" in user.reads(people)
    QTest.keyClicks(people.search, "%")
    assert "No name matches" in user.reads(people)
    assert not people.card.delete.isEnabled()
    press(people.search, Key.Key_Escape)
    assert len(shown(people.grid)) == 3


def test_a_capture_opens_in_inspect(open_people, state, user, qtbot):
    people = open_people({"Ada": 1, "Bo": 3})
    click_tile(people.grid, 1)
    user.wait(lambda: len(people.card.captures.tiles) == 3)
    click_tile(people.card.captures, 2)
    with qtbot.waitSignal(state.inspection_requested) as asked:
        press(people.card.captures, Key.Key_Return)
    assert asked.args == [state.gallery.captures("Bo")[2].id]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_renamed_person_stays_selected_and_plain_text(open_people, state, user, qtbot, name):
    people = open_people({"Ada": 2, "Bo": 1})
    press(people.grid, Key.Key_F2)
    with qtbot.waitSignal(state.person_renamed) as renamed:
        user.answer("Rename", name)
    assert renamed.args == ["Ada", name]
    user.wait(lambda: people.grid.selected() == [name])
    assert dict(state.gallery.people()) == {name: 2, "Bo": 1}
    assert "<b>" not in people.grid.currentIndex().data(Qt.ItemDataRole.ToolTipRole)
    user.click(people, "Delete…")
    naming = [each for each in people.findChildren(QLabel) if name in each.text()]
    assert len(naming) == 2  # the card's title, and the question
    assert {each.textFormat() for each in naming} == {Qt.TextFormat.PlainText}
    user.answer("Cancel")


def test_a_blank_name_is_refused(open_people, state, user):
    user.click(open_people({"Ada": 1}), "Rename…")
    user.answer("Rename", "  ")
    assert "A name must have" in state.messages[-1]
    assert "Ada" in state.gallery


def test_renaming_to_a_taken_name_asks_before_it_merges(open_people, state, user):
    people = open_people({"Ada": 1, "Bo": 2})
    user.click(people, "Rename…")
    user.answer("Rename", "Bo")
    assert "already enrolled" in user.reads(user.dialog())
    assert len(state.gallery.people()) == 2
    user.wait(lambda: all(each.image for each in user.dialog().findChild(FacePair).portraits))
    user.answer("Merge")
    user.wait(lambda: shown(people.grid) == ["Bo"])
    assert state.gallery.people() == [("Bo", 3)]


def test_merge_gives_the_captures_to_the_person_searched_for(open_people, state, user):
    people = open_people({"Ada": 2, "Bo": 1, "李雷": 1})
    user.click(people, "Merge…")
    dialog = user.dialog()
    assert shown(dialog.findChild(TileGrid)) == ["Bo", "李雷"]
    assert not dialog.ok.isEnabled()
    user.type(dialog.findChild(QLineEdit), "雷")
    assert "Every capture of Ada goes to 李雷" in user.reads(dialog)
    user.wait(lambda: all(each.image for each in dialog.findChild(FacePair).portraits))
    user.click(dialog, "Merge")
    user.wait(lambda: people.grid.selected() == ["李雷"])
    assert dict(state.gallery.people()) == {"Bo": 1, "李雷": 3}
    user.wait(lambda: len(shown(people.card.captures)) == 3)
    (separate,) = user.button(people, "Undo Merge").menu().actions()
    separate.trigger()
    user.wait(lambda: state.people == {"Ada": 2, "Bo": 1, "李雷": 1})


def test_delete_asks_says_what_it_leaves_and_erases(open_people, state, user):
    people = open_people({"Adalbert": 2, "Bo": 1, "Cy": 1})
    press(people.grid, Key.Key_Delete)
    assert LEFT_AFTER_DELETE in user.reads(user.dialog())
    QTest.keyClick(user.dialog(), Key.Key_Return)  # Cancel is the default
    user.wait(lambda: not state.tasks.running)
    assert "Adalbert" in state.gallery
    click_tile(people.grid, 2, CONTROL)
    press(people.grid, Key.Key_Delete)
    user.answer("Delete")
    user.wait(lambda: shown(people.grid) == ["Bo"])
    assert b"Adalbert" not in state.gallery.path.read_bytes()
    assert "Adalbert" not in user.reads(people) + "".join(state.messages)


def test_deleting_the_last_capture_warns_that_the_person_goes(open_people, state, user):
    people = open_people({"Ada": 2})
    first = state.gallery.captures()[0].id
    click_tile(people.card.captures, 1)
    press(people.card.captures, Key.Key_Delete)
    assert "only capture" not in user.reads(user.dialog())
    user.answer("Delete")
    user.wait(lambda: [tile.key for tile in people.card.captures.tiles] == [first])
    user.click(people, "Delete Capture…")
    assert "only capture of Ada" in user.reads(user.dialog())
    user.answer("Delete")
    user.wait(lambda: "Nobody is enrolled yet" in user.reads(people))


def test_awkward_names_survive_export_and_import(open_people, state, user, tmp_path):
    people = open_people(dict.fromkeys(AWKWARD_NAMES, 1))
    state.model = open_model()
    press(people.grid, Key.Key_S, CONTROL)
    user.choose(tmp_path / "out")
    user.wait(lambda: "Exported 5 captures" in "".join(state.messages))
    assert [each.name for each in tmp_path.iterdir()] == ["out"]
    with (tmp_path / "out/manifest.csv").open(encoding="utf-8-sig", newline="") as table:
        assert "'=1+1" in [row["subject"] for row in csv.DictReader(table)]

    state.set_gallery(Gallery(tmp_path / "other.db"))
    user.wait(lambda: not shown(people.grid))
    press(people.search, Key.Key_I, CONTROL)
    user.choose(tmp_path / "out")
    user.wait(lambda: sorted(shown(people.grid)) == sorted(AWKWARD_NAMES))
    assert "<b>x</b>: " in user.dialog().findChild(QPlainTextEdit).toPlainText()  # noise, no face
    user.answer("Close")
    user.wait(lambda: "finds no face" in user.reads(people.card))


def test_an_imported_person_is_ready_for_the_model(open_people, state, user, tmp_path):
    state.model, theirs = open_model(), Gallery(tmp_path / "theirs.db")
    name, frame = next(iter(enrolment_captures()))
    theirs.add(name, [Enroller(state.model, theirs, force=True).view(frame)], state.model)
    export_gallery(theirs, tmp_path / "out")
    user.click(open_people({}), "Import…")
    user.choose(tmp_path / "out")
    assert user.wait(lambda: state.messages) == ["Imported 1 capture."]
    assert name in state.gallery
    assert not state.gallery.unencoded(state.model)


def test_one_person_is_exported_alone(open_people, state, user, tmp_path):
    user.click(open_people({"../x": 2, "Bo": 1}), "Export…")
    assert user.dialog().findChild(QLineEdit, "fileNameEdit").text() == "x"
    user.choose(tmp_path / "out")
    assert "Exported 2 captures" in user.wait(lambda: state.messages)[0]


def test_importing_another_folder_says_what_to_choose(open_people, state, user, tmp_path):
    state.model = open_model()
    user.click(open_people({}), "Import…")
    user.choose(tmp_path)
    assert "choose the folder that an export made" in user.wait(lambda: state.messages)[0]


def test_a_damaged_gallery_is_explained(open_people, state, user):
    people = open_people({"Ada": 1})
    state.gallery.path.write_bytes(state.gallery.path.read_bytes()[:1500])
    state.check_gallery()
    user.wait(lambda: "restore it from a copy" in user.reads(people))


def test_of_ten_thousand_people_only_those_on_screen_are_pictured(
    open_people, state, user, monkeypatch
):
    with writing(state.gallery.path) as database:
        names = [(f"Person {number:05}",) for number in range(10_000)]
        database.executemany("INSERT INTO people (name) VALUES (?)", names)
    pictured = []
    monkeypatch.setattr(state.gallery, "portrait", pictured.append)
    people = open_people({})
    assert "10,000 people" in user.reads(people)
    press(people.grid, Key.Key_End)
    user.wait(lambda: "Person 09999" in pictured)
    assert len(pictured) < 100

    place = people.grid.verticalScrollBar().value()
    add(state.gallery, "Zoe")  # as a command would, while the window is open
    user.wait(lambda: "10,001 people" in user.reads(people))
    assert people.grid.selected() == ["Person 09999"]
    assert people.grid.verticalScrollBar().value() == place

    user.type(people.search, "person 00")
    doomed = set(shown(people.grid))
    press(people.grid, Key.Key_A, CONTROL)
    press(people.grid, Key.Key_Delete)
    user.answer("Delete")
    user.wait(lambda: state.messages)
    left = {person.name for person in state.gallery.people()}
    assert len(doomed) > 1000
    assert len(left) == 10_001 - len(doomed)
    assert not left & doomed
