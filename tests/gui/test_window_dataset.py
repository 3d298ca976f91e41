"""Browsing, enrolling and marking a data set in the whole window."""

import csv
import shutil

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QMenu

from rgbd_app.datasets.manifest import MANIFEST_HEADER, manifest_line
from rgbd_app.datasets.sample import Labels
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.widgets.faces import Portrait
from rgbd_app.imaging.files.color import write_color
from rgbd_app.imaging.files.depth import write_depth
from rgbd_app.imaging.frame import Use
from rgbd_app.recognition.outcome import Outcome
from rgbd_app.sources.demo import DemoSource
from tests.support.gui import AWKWARD_NAMES

SCENES = (0, 90, 180, 360, 450)  # where each of the demo's five people begins to be alone
MISLABELLED = 7


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two stills of each person. One of the second stills bears someone else's name."""
    folder, rows = tmp_path_factory.mktemp("set"), []
    for name, start in zip(AWKWARD_NAMES, SCENES, strict=True):
        for condition, index in [("neutral", start + 20), ("later", start + 23)]:
            frame, files = DemoSource().read(index).frame, (f"{index}.jpg", f"{index}.png")
            write_color(folder / files[0], frame.color)
            write_depth(folder / files[1], frame.depth_mm)
            subject = AWKWARD_NAMES[0] if len(rows) == MISLABELLED else name
            labels = Labels(subject=subject, condition=condition)
            rows.append(manifest_line(labels, camera=frame.camera, color=files[0], depth=files[1]))
    (folder / "manifest.csv").write_text(MANIFEST_HEADER + "".join(rows), encoding="utf-8")
    return folder


def enrol_everyone(driver, user):
    driver.click("Enrol Everyone…")
    dialog = user.dialog()
    assert not dialog.ok.isEnabled()
    user.click(dialog, "Accept pictures that fail the quality and liveness checks")
    user.click(dialog, "I may store these people's faces")
    promise = user.reads(dialog)
    user.answer("Enrol")
    return promise


def test_enrol_everyone_then_find_the_mistake_and_export_the_log(launch, user, folder, tmp_path):
    driver = launch(str(folder))
    driver.reads("No test: nobody is enrolled")
    assert "5 pictures of 5 people, and leaves 5" in enrol_everyone(driver, user)
    driver.reads("Enrolled 5 captures of 5 people")
    assert {person.name for person in driver.state.gallery.people()} == set(AWKWARD_NAMES)
    driver.reads("Gallery: temporary")
    for dialog in driver.window.findChildren(QDialog):  # with any warnings of lookalikes
        dialog.close()
    for name in AWKWARD_NAMES:
        driver.shows(name)
        assert driver.live.match.answer.text() == name
        driver.press("Right")
        driver.press("Right")
    shown = [label for label in driver.window.findChildren(QLabel) if label.text()]
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in shown)

    driver.press("Home")
    driver.reaches(0)
    driver.click("Next Mistake")
    driver.reaches(MISLABELLED)
    driver.reads("Wrong: named as someone else")
    driver.click("Next Mistake")
    driver.reads("There is no mistake after this picture")

    driver.click("Export the log as CSV")
    user.choose(tmp_path / "log.csv")
    driver.reads("Exported")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {*AWKWARD_NAMES[:-1], "'=1+1"}


def test_errors_are_tallied_listed_explained_and_exported(launch, user, folder, tmp_path, home):
    driver = launch(str(folder))
    enrol_everyone(driver, user)
    driver.reads("4 of 5 right, 1 mistake")
    user.wait(lambda: driver.live.analysis.results.is_complete)
    for dialog in driver.window.findChildren(QDialog):
        dialog.close()
    truth, named = AWKWARD_NAMES[0], AWKWARD_NAMES[MISLABELLED // 2]

    driver.click("Summary…")
    assert "Rank-1 is 80.0%" in user.reads(user.dialog())
    assert user.dialog().minimumSizeHint().height() <= 456  # 1920×1080 at 200%
    confusions = user.dialog().confusions
    row = confusions.topLevelItem(0)
    assert [row.text(column) for column in range(4)] == [truth, named, "1", "0"]
    spot = confusions.visualItemRect(row).center()
    QTest.mouseClick(confusions.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    driver.reaches(MISLABELLED)
    assert driver.live.browser.list.shown == [MISLABELLED]

    driver.click("Explain…")
    explanation = user.dialog()
    user.wait(lambda: "Wrong: named as someone else" in user.reads(explanation))
    for fact in ("True person", named, "Yaw, pitch, roll", "Quality", "Threshold"):
        user.wait(lambda fact=fact: fact in user.reads(explanation))
    assert [each.image is not None for each in explanation.findChildren(Portrait)] == [True] * 3
    user.answer("Close")

    driver.click("Summary…")
    user.answer("Export…")
    user.choose(tmp_path / "probes.csv")
    driver.reads("Exported 10 rows")
    with (tmp_path / "probes.csv").open(encoding="utf-8-sig") as file:
        wrong = [row for row in csv.DictReader(file) if row["mistake"] == "1"]
    assert [(row["subject"], row["name"]) for row in wrong] == [(truth, named)]

    driver.state.gallery.delete(truth)  # the analysis follows the gallery
    user.wait(lambda: driver.live.analysis.results.outcome(MISLABELLED) is Outcome.STRANGER_NAMED)

    header, *rows = (folder / "manifest.csv").read_text(encoding="utf-8").splitlines(keepends=True)
    probes = shutil.copytree(folder, tmp_path / "other") / "probes.csv"
    probes.write_text(header + rows[3], encoding="utf-8")
    driver.session.open(str(probes))  # the enrolled people stay for another data set
    driver.reads("Right: named")
    driver.session.galleries.open(None)
    user.answer("Erase and Open")
    driver.reads("Gallery: your own")
    user.wait(lambda: not list(home.rglob("*.db")))

    QApplication.sendEvent(driver.window.windowHandle(), QCloseEvent())  # as its title bar does
    assert "that you have not exported" in user.reads(user.dialog())
    user.answer("Cancel")
    driver.press("Ctrl+Q")
    user.answer("Export Log…")
    user.choose(tmp_path / "log.csv")
    user.wait(lambda: not driver.window.isVisible())
    assert AWKWARD_NAMES[1] in (tmp_path / "log.csv").read_text(encoding="utf-8")


def test_colour_is_enrolled_without_strangers_and_is_no_probe_for_depth(launch, user, folder):
    driver = launch(str(folder))
    driver.click("Enrol Everyone…")
    dialog, analysis = user.dialog(), driver.live.analysis
    dialog.use.setCurrentText("Colour")
    dialog.strangers.setValue(3)
    user.click(dialog, "I may store these people's faces")
    pictures = driver.live.browser.list.pictures
    in_colour = user.wait(lambda: pictures.get(0)).toImage()
    driver.session.set_use(Use.DEPTH)
    user.answer("Enrol")
    user.wait(lambda: analysis.results.is_complete)
    assert [each.use for each in driver.state.gallery.captures()] == [Use.RGB] * 2
    assert analysis.results.trial().people == sorted(AWKWARD_NAMES)[:2]
    assert len(analysis.results.trial().probes) == 8
    assert user.wait(lambda: pictures.get(0)).toImage() != in_colour


def test_everyone_goes_into_a_new_gallery_which_is_found_again(launch, user, folder, tmp_path):
    driver, path = launch(str(folder)), tmp_path / "lab.db"
    driver.press("Ctrl+N")
    user.choose(path)
    driver.reads("Gallery: lab.db")
    enrol_everyone(driver, user)
    user.wait(lambda: len(driver.state.people) == 5)
    driver.window.close()

    driver = launch("")
    driver.press("Ctrl+N")
    user.choose(path)
    driver.reads("lab.db exists")
    driver.press("Ctrl+G")
    user.choose(folder / "manifest.csv")
    driver.reads("is not an rgbd-app gallery")
    assert driver.state.is_own_gallery and not driver.state.people
    (menu,) = (each for each in driver.window.findChildren(QMenu) if "Ga&llery" in each.title())
    menu.aboutToShow.emit()
    menu.actions()[1].trigger()
    user.wait(lambda: set(driver.state.people) == set(AWKWARD_NAMES))


def test_the_browser_filters_and_the_transport_keeps_to_its_list(launch, user, folder):
    driver = launch(str(folder))
    driver.reaches(0)
    browser = driver.live.browser
    driver.pick(browser.condition, "later")
    driver.reaches(1)
    spot = browser.view.visualRect(browser.list.index(2)).center()
    QTest.mouseClick(browser.view.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    driver.reaches(5)
    driver.press("Right")
    driver.reaches(7)
    assert browser.view.currentIndex().row() == 3
    driver.press("Space")
    driver.reaches(9)


def test_stills_are_enrolled_one_by_one_and_a_delete_forgets_their_path(
    launch, user, folder, tmp_path, home
):
    driver = launch(str(shutil.copytree(folder, tmp_path / "Zoltan")))
    driver.reaches(0)
    driver.click("Enrol")
    user.type(driver.live.enrol_panel.name, "Zoltan")
    driver.click("This person agrees")
    driver.reads("You can then step to others")
    driver.click("Take Picture")
    driver.reads("1 of 5")
    driver.click("Next Frame")
    driver.reaches(1)
    driver.click("Add")
    driver.click("Save")
    driver.reads("Enrolled Zoltan with 2 new captures")
    user.wait(lambda: not driver.state.tasks.running)
    assert driver.session.preferences.recent

    Gallery().delete("Zoltan")  # as a command does, while the window is open
    driver.shows("Unknown")
    user.wait(lambda: not driver.session.preferences.recent and not driver.logged)
    driver.window.close()
    assert "Zoltan" not in (home / "window.ini").read_text()


def drop(driver, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    buttons = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    driver.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, *buttons))


def test_sources_are_dropped_chosen_and_reopened_and_a_bad_one_says_why(
    launch, user, folder, tmp_path
):
    driver = launch("")
    driver.reads("Choose a source")
    (tmp_path / "empty.mkv").touch()
    drop(driver, tmp_path / "empty.mkv")
    driver.reads("This source cannot be opened")
    driver.reads("empty.mkv")
    driver.click("Open File…")
    user.choose(photo := shutil.copy(folder / "20.jpg", tmp_path))
    driver.shows("Unknown")
    driver.click("Depth")
    driver.reads("This frame cannot be shown")
    driver.click("Match with Both")
    driver.shows("Unknown")
    drop(driver, folder)
    driver.reads("1 / 10")
    assert driver.session.preferences.recent == [str(folder), str(photo)]
    driver.window.close()
    launch(None).reads("1 / 10")


def test_real_captures_replay_enrol_and_are_recognised(launch, user, data):
    driver = launch(str(data / "kinect-dev"))
    driver.reaches(0)
    assert "35 pictures of 35 people, and leaves 115" in enrol_everyone(driver, user)
    user.wait(lambda: len(driver.state.people) == 35)
    driver.pick(driver.live.browser.person, "d03")
    driver.shows("d03")
    first = driver.index
    driver.click("Next Frame")
    driver.reaches(first + 1)
    assert driver.live.match.bars.candidates[0].name == "d03"
    assert driver.live.views.canonical.image is not None
