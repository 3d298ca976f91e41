"""Journeys through the whole window on the demo, with clicks and keys."""

import csv
import re
import subprocess
import sys

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QSlider

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.enrolment.demo_gallery import demo_gallery_path
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.live.enrolment import Phase
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.demo.script import N_FRAMES
from tests.support.galleries import all_bytes
from tests.support.window import STRANGER


def test_enrol_recognise_rename_delete(demo, user, home, tmp_path):
    demo.pause_at(STRANGER)
    demo.shows("Unknown")
    demo.press("Ctrl+E")
    user.type(demo.live.enrol_panel.name, "Zoltan")
    assert not user.button(demo.window, "Start").isEnabled()
    for key in ("Return", "Space", "Return"):  # to the tick box, tick it, and start
        demo.press(key)
    demo.click("Save")
    demo.reads("Enrolled Zoltan")
    demo.shows("Zoltan")
    assert demo.live.match.faces.portraits[1].image is not None
    assert len(demo.state.gallery.captures("Zoltan")) > 1
    assert Gallery().people() == []

    demo.press("Ctrl+3")
    people = demo.workspace("people")
    user.type(people.search, "Zol")
    demo.reads("1 of 5 people")
    demo.click("Rename…")
    user.answer("Rename", "Quentin")
    user.wait(lambda: "Quentin" in demo.state.gallery)
    demo.click("Live")
    demo.shows("Quentin")
    user.wait(lambda: "Quentin" in demo.logged and "Zoltan" not in demo.logged)

    demo.click("Export the log as CSV")
    user.choose(tmp_path / "seen")
    demo.reads("Exported")
    with (tmp_path / "seen.csv").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file) if row["name"]] == demo.logged[::-1]
    demo.click("Keep writing the log to a file")
    user.choose(kept := tmp_path / "kept.csv")
    user.wait(lambda: kept.exists() and b"Quentin" in kept.read_bytes())

    demo.click("People")
    user.type(people.search, "Quen")
    user.wait(lambda: "Quentin" in user.reads(people))
    user.click(people, people.card.delete.text())
    user.answer("Delete")
    user.wait(lambda: "Quentin" not in demo.state.gallery)
    demo.click("Live")
    demo.shows("Unknown")
    user.wait(lambda: "Quentin" not in demo.logged)
    demo.window.close()
    assert b"Quentin" not in kept.read_bytes()
    assert b"Quentin" not in all_bytes(home) and b"Zoltan" not in all_bytes(home)


def test_replay_by_keys_and_clicks(demo, user):
    demo.pause_at(10)
    demo.shows("Demo Amber")
    for key, index in [("Right", 11), ("Right", 12), ("Left", 11), ("Home", 0), ("Left", 0)]:
        demo.press(key)
        demo.reaches(index)
    demo.press("Right")
    demo.reaches(1)
    demo.pick(demo.live.controls.rate, "5%")
    user.wait(lambda: demo.session.update.settings.false_accept_rate == 0.05)
    assert [frame.timestamp for frame in demo.state.recent_frames] == [0, 1 / 30]
    demo.click_seek_bar(313 / N_FRAMES)
    user.wait(lambda: sorted(demo.tags) == ["Demo Cedar", "Demo Dune"])
    demo.reads(f"{demo.index + 1} / {N_FRAMES}")

    demo.pause_at(N_FRAMES - 10)
    demo.pick(demo.window.transport.speed, "4×")
    demo.press("Ctrl+L")
    demo.click("Play")
    demo.reaches(N_FRAMES - 1)
    demo.reads("Paused")
    assert user.button(demo.window, "Play")


def test_modalities_and_threshold_change_the_answer_for_a_paused_frame(demo, user):
    demo.pause_at(10)
    views, bars = demo.live.views, demo.live.match.bars
    strict = bars.candidates[0].threshold
    demo.pick(demo.live.controls.rate, "5%")
    user.wait(lambda: bars.candidates[0].threshold < strict)
    assert views.canonical.image is not None
    demo.reads(f"Threshold {bars.candidates[0].threshold:.2f}, for 5% false accepts")
    assert "liveness" not in user.reads(demo.window).lower()
    demo.click("Colour")
    user.wait(lambda: demo.session.update.frame.use is Use.RGB)
    demo.reads("there is no liveness check")
    demo.press("Ctrl+Shift+D")
    user.wait(lambda: demo.session.update.frame.use is Use.DEPTH)
    assert views.scene.caption.startswith("Depth") and views.scene.range_mm


def test_in_the_dark_live_shows_infrared_and_says_so(demo):
    demo.pause_at(630)
    demo.reads("Recognised from infrared and depth")
    assert (demo.tags, demo.live.views.scene.caption) == (["Demo Amber"], "Infrared · synthetic")


def test_review_warns_of_a_known_name_and_cancel_saves_nothing(demo, user):
    demo.pause_at(10)
    before, enrolment = demo.state.gallery.revision(), demo.live.enrolment
    demo.begin_enrolment("Demo Dune")
    demo.click("Review")
    demo.reads("Demo Dune is already enrolled")
    first = enrolment.views[0]
    demo.click("Retake")
    user.wait(lambda: enrolment.views)
    assert first not in enrolment.views
    demo.press("Esc")
    assert enrolment.phase is Phase.CLOSED
    assert demo.state.gallery.revision() == before


def shows_two_faces(dialog):
    return all(each.image is not None for each in dialog.findChild(FacePair).portraits)


def test_another_face_under_a_known_name_is_shown_beside_theirs_and_must_be_forced(demo, user):
    gallery = demo.state.gallery
    before = gallery.captures("Demo Dune")
    demo.pause_at(STRANGER)
    demo.begin_enrolment("Demo Dune")
    demo.click("Review")
    demo.click("Save")
    assert "does not look like Demo Dune" in user.reads(user.dialog())
    assert shows_two_faces(user.dialog())
    QTest.keyClick(user.dialog(), Qt.Key.Key_Return)  # Cancel is the default
    assert demo.live.enrolment.phase is Phase.REVIEWING
    demo.click("Save")
    user.answer("Save Anyway")
    demo.reads("Enrolled Demo Dune")
    assert len(gallery.captures("Demo Dune")) > len(before)


def test_a_known_face_under_a_new_name_is_offered_the_name_that_it_has(demo, user, monkeypatch):
    demo.pause_at(10)
    demo.shows("Demo Amber")
    amber = demo.state.results[0].candidates[0]
    monkeypatch.setattr(Enroller, "lookalikes", lambda _, name, views: [amber] * (name == "Amber"))
    demo.begin_enrolment("Amber")
    demo.click("Review")
    demo.click("Save")
    assert shows_two_faces(user.dialog())
    user.answer("Use the Enrolled Name")
    demo.click("Save")
    demo.reads("Enrolled Demo Amber")
    assert "Amber" not in demo.state.gallery


def test_closing_while_recording_and_enrolling_keeps_all_that_was_saved(demo, user, home):
    demo.pause_at(STRANGER)
    demo.press("Ctrl+R")
    user.wait(lambda: demo.session.recording.recorder)
    recorder = demo.session.recording.recorder
    demo.begin_enrolment("Half Done")
    user.wait(lambda: demo.live.enrolment.views and recorder.written)
    demo.window.close()
    demo.session.join(60)
    (folder,) = (home / "recordings").iterdir()
    samples = open_dataset(folder).samples
    assert len(samples) == recorder.written
    assert samples[-1].load(Use.RGBD).use is Use.RGBD
    assert len(Gallery(demo_gallery_path()).people()) == 4


def test_the_theme_the_threshold_and_the_size_are_remembered(launch, user):
    first = launch("")
    first.state.set_theme("light")
    first.pick(first.live.controls.rate, "0.1%")
    first.window.resize(first.window.width(), 640)
    first.window.close()
    theme.apply("dark")
    second = launch("")
    assert theme.colors() is theme.LIGHT
    assert second.live.controls.rate.currentText() == "0.1%"
    assert second.window.height() == 640


def test_every_control_has_a_name_and_the_window_fits_a_720p_screen(demo, user):
    demo.click("Enrol")
    for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider):
        for control in filter(kind.isVisible, demo.window.findChildren(kind)):
            assert control.accessibleName() or (kind is QAbstractButton and control.text())
    demo.state.complain("A long complaint. " * 100)
    smallest = demo.window.minimumSizeHint()
    assert smallest.width() <= 1280 and smallest.height() <= 660  # a title bar and a task bar


def run_command(*arguments):
    command = [sys.executable, "-m", "rgbd_app", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_command_closes_its_window_after_so_many_frames():
    done = run_command("demo", "--frames", "30")  # a name may take a few frames to arrive
    assert done.returncode == 0
    assert re.fullmatch(r"Showed 30 frames; recognised someone in [1-9]\d?\.\n", done.stdout)


def test_the_command_fails_with_the_cause_when_it_can_show_no_frame():
    done = run_command("missing.mkv", "--frames", "3")
    assert done.returncode == 1
    assert "missing.mkv" in done.stderr and "Traceback" not in done.stderr
