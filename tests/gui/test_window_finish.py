"""What a first-time user meets in the window: its size, its words, its keys and Live's views."""

import re
import shutil
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QPushButton, QTreeWidgetItemIterator

from rgbd_app.face.face import Angles
from rgbd_app.face.quality import Flaw
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.live.explanation_dialog import ExplanationDialog
from rgbd_app.gui.models.dictionaries import DictionaryView
from rgbd_app.gui.shell import main_window
from rgbd_app.gui.shell.workspaces import WORKSPACES
from rgbd_app.gui.widgets.controls import Scroller
from rgbd_app.gui.widgets.keys import DepthView
from rgbd_app.gui.widgets.text import ElidedLabel
from rgbd_app.imaging.frame import Use
from rgbd_app.live import frame_recognition
from rgbd_app.live.explanation import ExplainedFace, Explanation, part_name
from rgbd_app.model.training_settings import BLOCKS
from rgbd_app.paths import kept_runs, trial_galleries
from rgbd_app.recognition.outcome import hindrance
from rgbd_app.sources.demo import DemoSource
from rgbd_app.sources.sensors import discovery
from tests.support.command import ROOT
from tests.support.feeds import HandSensor
from tests.support.window import STRANGER

SMALL = QSize(952, 456)  # 1920×1080 at 200%, less a task bar and the window's frame
SMALL_WITHOUT_A_BAR = QSize(952, 504)
SMALL_WORDS = {
    "a",
    "an",
    "and",
    "as",
    "at",
    "by",
    "for",
    "from",
    "in",
    "of",
    "on",
    "the",
    "to",
    "with",
}


def test_the_window_opens_within_a_small_screen_and_live_needs_no_scrolling(
    launch, user, monkeypatch
):
    monkeypatch.setattr(main_window, "room_on_screen", lambda _: SMALL)
    driver = launch("demo")
    user.wait(lambda: driver.session.update)
    driver.window.notice.clear()
    driver.live.offer.clear()
    page = driver.window.workspaces.currentWidget()
    user.wait(lambda: not page.verticalScrollBar().maximum() + page.horizontalScrollBar().maximum())
    for name in WORKSPACES:
        driver.click(name.capitalize())
        driver.workspace(name)
        assert driver.window.size() == SMALL


def test_lives_captions_are_not_shown_on_trial_when_the_row_is_resized(launch, user):
    """Showing one widens the row, and the resizes that followed could overflow the stack."""
    controls, shown = launch("").live.controls, []

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show:
                shown.append(watched)
            return False

    controls.setFixedWidth(300)
    for label in controls.findChildren(ElidedLabel):
        label.installEventFilter(Watcher(label))
    controls.setFixedWidth(301)
    assert not shown
    controls.setFixedWidth(1500)
    assert len(shown) == 2


def test_lives_captions_are_whole_or_absent_in_a_narrow_window(launch, user):
    driver = launch("")
    captions = [each for each in driver.live.controls.findChildren(ElidedLabel) if each.text()]
    for width, least in ((800, 1), (1280, 3)):
        driver.window.resize(width, 720)
        QTest.qWait(0)
        shown = [each for each in captions if each.isVisible()]
        assert len(shown) >= least
        assert all(each.width() >= each.sizeHint().width() for each in shown)


def test_a_tall_window_gives_its_room_to_the_log(launch, user):
    driver = launch("")
    driver.window.resize(1280, 1400)
    user.wait(lambda: driver.live.log.height() > 500)
    assert driver.live.match.height() < 400


def scrolls(within):
    areas = (each for each in within.findChildren(Scroller) if each.isVisible())
    return any(a.verticalScrollBar().maximum() or a.horizontalScrollBar().maximum() for a in areas)


def test_the_models_pages_fit_a_small_screen(launch, user, monkeypatch):
    monkeypatch.setattr(main_window, "room_on_screen", lambda _: SMALL_WITHOUT_A_BAR)
    kept_runs().mkdir()
    shutil.copy(ROOT / "tests/fixtures/0.2/run.npz", kept_runs())
    driver = launch("demo")
    driver.click("Models")
    models = driver.workspace("models")
    user.wait(lambda: models.overview.dictionaries.table.topLevelItemCount())
    user.wait(lambda: models.overview.thresholds.table.topLevelItemCount())
    for page in ("Train", "Evaluate", "Plots", "Breakdown", "Overview"):
        user.click(models, page)
        user.wait(lambda: not scrolls(driver.window))
        choices = [each for each in models.findChildren(QComboBox) if each.isVisible()]
        user.wait(lambda choices=choices: all(map(shows_its_text, choices)))

    user.click(models, "Dictionaries…")
    assert user.dialog().findChild(DictionaryView).table.topLevelItemCount() == 3
    user.answer("Close")
    driver.window.resize(1280, 720)
    user.wait(lambda: models.overview.dictionaries.isVisible() and not scrolls(models))
    assert not user.button(models, "Dictionaries…")
    driver.window.resize(1272, 684)  # on a screen of 1280×720, the plots would be too flat to read
    user.wait(lambda: user.button(models, "Dictionaries…"))


def shows_its_text(choice):
    return choice.fontMetrics().horizontalAdvance(choice.currentText()) < choice.width() - 20


def test_the_fullest_explanation_fits_a_small_screen(state, user):
    topics = ("Taken", "Seen in", "Yaw, pitch, roll", "Quality", "Threshold", "Score")
    topics += ("File", "Rank", "= a stranger's score", "+ a margin")
    facts = dict.fromkeys(topics, "colour and depth")
    parts = {f"{part} {block}": -0.123 for part in ("infrared", "depth") for block in BLOCKS}
    faces = [ExplainedFace("Probe", "Ann", None, facts, {})]
    faces += [
        ExplainedFace(role, "Bo", None, facts, parts) for role in ("True person", "Someone else")
    ]
    dialog = ExplanationDialog(None, state)
    usual = dict.fromkeys(parts, (0, 0.1))
    dialog.load(lambda _: Explanation("Wrong: named as someone else.", faces, usual, usual))
    assert dialog.size().boundedTo(SMALL) == dialog.size()
    dialog.show()
    user.wait(lambda: all(part_name(part) in user.reads(dialog) for part in parts))
    user.wait(lambda: not scrolls(dialog))
    dialog.reject()


def test_f1_lists_every_workspaces_keys_and_buttons_have_one_case(launch, user):
    driver = launch("")
    driver.press("F1")
    tree = user.dialog().tree
    user.wait(lambda: driver.window.workspaces.built.keys() == WORKSPACES.keys())
    listed = {at.value().text(1): at.value().text(0) for at in QTreeWidgetItemIterator(tree)}
    keys = {each.key().toString() for each in driver.window.findChildren(QShortcut)}
    assert {"Ctrl+F", "F2", "Del"} <= keys
    assert not [key for key in keys | {"Ctrl+O", "Space"} if not listed.get(key)]
    texts = {each.text() for each in driver.window.findChildren(QPushButton)} - {"No source"}
    assert not [text for text in texts if set(re.findall(r"(?:^| )([a-z]+)", text)) - SMALL_WORDS]


def test_the_pointer_reads_millimetres_and_the_scene_turns_as_a_cloud(demo, user):
    demo.pause_at(10)
    scene, cloud = demo.live.views.scene, demo.live.views.cloud
    scene.depth_mm = np.tile(np.repeat([0.0, 1234.0], 320), (480, 1))
    QTest.mouseMove(scene, scene.rect().center() + QPoint(20, 0))
    assert scene.pointed_at == "1,234 mm"
    scene.mirrored = True
    assert scene.pointed_at == "No reading"
    demo.press("Ctrl+Shift+P")
    first = user.wait(lambda: cloud.isVisible() and cloud.image)
    QTest.mousePress(cloud, Qt.MouseButton.LeftButton, pos=QPoint(50, 50))
    QTest.mouseMove(cloud, QPoint(150, 50))
    QTest.mouseRelease(cloud, Qt.MouseButton.LeftButton)
    user.wait(lambda: cloud.image != first)


def test_the_depth_scale_lies_outside_the_picture(qtbot):
    view = DepthView()
    qtbot.addWidget(view)
    view.resize(160, 160)
    view.range_mm = (700, 900)
    view.set_image(np.full((50, 50, 3), 77, np.uint8))
    picture = view.grab(view.image_rect().toRect().adjusted(1, 1, -1, -1)).toImage()
    assert {picture.pixel(x, y) for x in range(0, 130, 2) for y in range(130)} == {0xFF4D4D4D}


def test_clearing_the_log_asks_first(demo, user):
    demo.pause_at(10)
    user.wait(lambda: demo.logged)
    demo.click("Clear the log")
    user.answer("Cancel")
    assert demo.logged
    demo.click("Clear the log")
    user.answer("Clear")
    assert not demo.logged


def test_a_turned_face_is_told_so_rather_than_to_enrol(demo, user, monkeypatch):
    demo.pause_at(STRANGER)
    demo.reads("Click Enrol")
    turned = replace(demo.state.results[0].face, angles=Angles(-25, 0, 0))
    assert hindrance(demo.state.frame, turned) is Flaw.TURNED_AWAY
    monkeypatch.setattr(frame_recognition, "hindrance", lambda frame, _: hindrance(frame, turned))
    demo.press("Right")
    demo.reads("turned away")
    assert "Click Enrol" not in user.reads(demo.window)


def test_infrared_is_offered_and_shown_once_a_sensor_has_some(launch, user, monkeypatch):
    sensor, frame = HandSensor(), DemoSource().read(STRANGER).frame
    monkeypatch.setattr(discovery, "open_sensor", lambda *_: sensor)
    driver = launch("azure")
    sent = [replace(frame, infrared=None)]
    stream = QTimer(driver.window, interval=200, timeout=lambda: sensor.give(sent[-1]))
    stream.start()
    user.wait(lambda: driver.state.frame)
    assert not user.button(driver.window, "Infrared")
    controls = driver.live.controls
    place = controls.rate.pos()
    sent.append(replace(frame, infrared=None, depth_mm=None))
    driver.reads("Using colour")
    sent.append(replace(frame, infrared=frame.color[..., 0]))
    user.wait(lambda: user.button(driver.window, "Infrared") and not controls.in_use.text())
    controls.layout().activate()
    assert controls.rate.pos() == place
    driver.click("Infrared")
    assert driver.session.use is Use.IRD
    user.wait(lambda: driver.live.views.scene.caption == "Infrared" and driver.state.frame)
    stream.stop()
    assert driver.state.frame.color is None


def test_a_temporary_gallery_is_erased_after_a_kill_but_not_under_another_window(launch, user):
    trial_galleries().mkdir(parents=True)
    driver, trial = launch(""), Gallery(trial_galleries() / "open.db")
    driver.session.galleries.choose_temporary(trial)
    trial.set_setting("used", "yes")
    (left := trial_galleries() / "killed.db").write_bytes(b"faces")
    launch("").window.close()
    assert (left.exists(), trial.path.exists()) == (False, True)
    driver.window.close()
    user.wait(lambda: not list(trial_galleries().iterdir()))
