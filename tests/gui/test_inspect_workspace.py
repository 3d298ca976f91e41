from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from rgbd_app.face.canonical.inspection import inspect_face
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gui.inspect.workspace import InspectWorkspace
from rgbd_app.gui.shell.app import open_window
from rgbd_app.imaging.files import read_color
from rgbd_app.imaging.frame import Use
from rgbd_app.imaging.relighting import direction
from rgbd_app.recognition.result import FaceResult
from tests.support.gui import AWKWARD_NAMES
from tests.support.heads import draw_head
from tests.support.portraits import portrait
from tests.support.replays import record

LEFT = Qt.MouseButton.LeftButton


def pixels(view):
    image = view.image
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1]


def spot(view, x, y):
    """The place in a view that lies at these shares of its picture."""
    area = view.image_rect()
    return (area.topLeft() + QPointF(x * area.width(), y * area.height())).toPoint()


@cache
def capture_of(person):
    frame = portrait(person)
    return Capture.of(frame, FaceFinder().find(frame)[0])


@pytest.fixture
def inspect(state, show):
    return show(InspectWorkspace(state))


@pytest.fixture
def look_at(inspect, state, user):
    def look(head, *, follows=False):
        state.set_frame(head.frame, [FaceResult(head.face)], follows=follows)
        user.wait(lambda: (s := inspect.inspector.study) and s.subject.frame is head.frame)

    return look


@pytest.fixture
def enrol(state):
    def add(name, person=0):
        state.gallery.add(name, [View(capture_of(person))], None)
        state.check_gallery()
        return state.gallery.captures(name)[0].id

    return add


def export(user, workspace, folder, shape="Mesh"):
    user.click(workspace, "Export…")
    user.click(user.dialog(), shape)
    user.answer("Choose a folder…")
    user.choose(folder)


def test_replay_seek_inspect_export(tmp_path, qtbot, user):
    frames = [portrait(person) for person in range(3)]
    window = open_window(str(record(tmp_path / "in", frames, is_video=False)), model="dense")
    qtbot.addWidget(window)
    told = []
    window.state.notified.connect(lambda text, tone: told.append(text))
    user.wait(lambda: window.state.results)
    bar = window.transport.seek_bar
    QTest.mouseClick(bar, LEFT, pos=QPoint(bar.width() - 3, bar.height() // 2))
    user.wait(lambda: window.session.update.delivery.reading.index == 2)
    user.click(window.tabs, "Inspect")
    workspace = user.wait(lambda: window.workspaces.built.get("inspect"))
    user.wait(lambda: workspace.inspector.study)

    wanted = inspect_face(frames[2], FaceFinder().find(frames[2])[0])[0]
    for step, view in workspace.steps.views.items():
        assert np.array_equal(pixels(view), wanted.picture(step))
    assert all(bars.code.any() for bars in workspace.codes.bars)

    export(user, workspace, tmp_path)
    user.wait(lambda: any("Exported" in text for text in told))
    assert np.array_equal(
        read_color(tmp_path / "face_1_canonical.png"), wanted.picture("canonical")
    )
    assert b"element face" in (tmp_path / "face_1.ply").read_bytes()


def test_each_empty_state_says_what_to_do(inspect, state, user):
    assert "Open a source" in user.reads(inspect)
    assert not user.button(inspect, "Export…").isEnabled()
    state.set_frame(draw_head().frame)
    assert "No face in this frame" in user.reads(inspect)
    user.click(inspect, "Enrolled capture…")
    assert "Nobody is enrolled" in user.wait(lambda: state.messages)[0]


def test_the_pointer_and_the_zoom_are_shared_by_all_six_pictures(inspect, look_at):
    look_at(draw_head())
    views = inspect.steps.views
    color, depth = views[Step.COLOR], views[Step.DEPTH]
    nose = spot(color, 0.5, 0.55)
    QTest.mouseMove(color, nose)
    assert float(depth.value.removesuffix(" mm")) == pytest.approx(777, abs=3)
    assert all(view.value for view in views.values())
    fitted = depth.image_rect()
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(color, QWheelEvent(nose, nose, QPoint(), QPoint(0, 480), *plain, False))
    assert depth.image_rect().width() > 2 * fitted.width()
    assert (spot(color, 0.5, 0.55) - nose).manhattanLength() <= 3
    QTest.mouseDClick(depth, LEFT)
    assert depth.image_rect() == fitted


def test_the_light_is_told_as_the_picture_shows_it(inspect, look_at, user):
    look_at(draw_head(direction(-35, 25)))
    assert "° left" in user.reads(inspect.light) and "° above" in user.reads(inspect.light)
    left, right = np.hsplit(pixels(inspect.light.sphere), 2)
    assert left.mean() > 1.3 * right.mean()


def test_the_lamp_lights_the_side_it_is_dragged_to(inspect, look_at, user):
    look_at(draw_head())
    user.click(inspect, "Relight")
    lamp = inspect.lighting.lamp
    for x, sign in ((0.1, -1), (0.9, 1)):
        QTest.mouseClick(lamp, LEFT, pos=spot(lamp, x, 0.5))
        left, right = np.hsplit(pixels(lamp), 2)
        assert sign * (right.mean() - left.mean()) > 10


def test_the_wipe_shows_the_capture_on_its_left_and_the_canonical_on_its_right(
    inspect, look_at, user
):
    look_at(draw_head(direction(40, 0)))
    user.click(inspect, "Relight")
    wipe = inspect.lighting.wipe
    for x, step in ((0.9, Step.COLOR), (0.1, Step.CANONICAL)):
        QTest.mouseClick(wipe, LEFT, pos=spot(wipe, x, 0.5))
        picture = inspect.inspector.study.pictures[step]
        shown = wipe.grab().toImage().pixelColor(spot(wipe, 0.375, 0.625)).red()
        assert shown == pytest.approx(picture[240, 144, 0], abs=6)


def test_the_head_turns_in_three_dimensions_without_opengl(inspect, look_at, user):
    look_at(draw_head())
    user.click(inspect, "3-D")
    view = inspect.shape.views[1]
    user.wait(lambda: view.image)
    start = pixels(view)
    QTest.keyClicks(inspect.shape, "ddd")
    assert not np.array_equal(pixels(view), start)
    QTest.keyClicks(inspect.shape, "aaa")
    assert np.array_equal(pixels(view), start)


def test_a_pinned_face_stays_beside_the_next(inspect, look_at, user):
    user.click(inspect, "Compare")
    look_at(draw_head(direction(35, 0)))
    user.click(inspect, "Pin this face")
    look_at(draw_head(direction(-35, 0)))
    page = inspect.comparison
    captured, canonical = (
        abs(pixels(page.pinned_views[step]).astype(int) - pixels(page.views[step])).mean()
        for step in (Step.COLOR, Step.CANONICAL)
    )
    assert 0 < canonical < 0.7 * captured


def test_a_held_face_stays_while_the_source_goes_on(inspect, look_at, state, user):
    first, second = draw_head(), draw_head(seed=1)
    look_at(first)
    user.click(inspect, "Hold")
    state.set_frame(second.frame, [FaceResult(second.face)])
    assert inspect.inspector.subject.frame is first.frame
    user.click(inspect, "Hold")
    user.wait(lambda: inspect.inspector.study.subject.frame is second.frame)


def test_steady_fuses_each_frame_of_a_run_once(inspect, look_at, user):
    heads = [draw_head(noise_mm=2, seed=seed) for seed in range(4)]
    look_at(heads[0])
    user.click(inspect, "Steady")
    user.wait(lambda: "play or step" in user.reads(inspect))
    for head in (heads[0], heads[1], heads[1], heads[2]):
        look_at(head, follows=True)
    assert "depth of 3 frames" in user.reads(inspect)
    look_at(heads[3])
    assert inspect.inspector.study.frames == 1


@pytest.mark.parametrize("page", ["Steps", "Relight", "3-D", "Compare"])
def test_one_modality_shows_what_it_can_on_every_page(inspect, look_at, user, state, page):
    user.click(inspect, page)
    head = draw_head()
    without = {Use.RGB: {"pose": None, "camera": None}, Use.DEPTH: {"mesh": None}}
    for use, steps in ((Use.RGB, ["color"]), (Use.DEPTH, ["depth", "normals"])):
        look_at(replace(head, frame=head.frame.only(use), face=replace(head.face, **without[use])))
        user.wait(lambda: not state.tasks.running)
        inspect.grab()
        assert list(inspect.inspector.study.pictures) == steps
        assert user.button(inspect, "Export…").isEnabled() == (use is Use.DEPTH)
    assert not state.messages


def test_an_enrolled_capture_is_picked_by_name_and_goes_when_it_is_deleted(
    inspect, enrol, state, user
):
    enrol("Ann", 0)
    enrol("Bo", 1)
    user.click(inspect, "Enrolled capture…")
    user.type(user.dialog().findChild(QLineEdit), "bo")
    user.answer("Inspect")
    user.wait(lambda: inspect.inspector.study)
    assert "Bo" in user.reads(inspect).splitlines()
    user.click(inspect, "Compare")
    user.click(inspect, "Pin this face")
    state.gallery.delete("Bo")
    state.check_gallery()
    assert inspect.inspector.study is None and inspect.comparison.pinned is None
    assert "Nothing to inspect" in user.reads(inspect)


def test_names_stay_text_and_no_export_overwrites_another(inspect, enrol, state, user, tmp_path):
    inspect.show_capture(enrol("first"))
    user.wait(lambda: inspect.inspector.study)
    for number, name in enumerate(AWKWARD_NAMES, 1):
        state.gallery.rename(state.gallery.people()[0].name, name)
        state.check_gallery()
        assert name in user.reads(inspect).splitlines()
        export(user, inspect, tmp_path, "Points")
        user.wait(lambda number=number: len(state.messages) == number)
    saved = {path.stem for path in tmp_path.glob("*.ply")}
    assert saved == {"O_Brien_1", "李雷_1", "b_x_b_1", "x_1", "1_1_1"}
    export(user, inspect, tmp_path)
    user.wait(lambda: len(state.messages) > len(AWKWARD_NAMES))
    assert b"element face" not in (tmp_path / "1_1_1.ply").read_bytes()
    assert b"element face" in (tmp_path / "1_1_2.ply").read_bytes()
