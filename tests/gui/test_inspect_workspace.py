import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.inspection import inspect_face
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gui.inspect.workspace import InspectWorkspace
from rgbd_app.gui.shell.app import open_window
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Use
from rgbd_app.model.store import open_model
from rgbd_app.recognition.comparing import compare
from rgbd_app.recognition.result import FaceResult
from tests.support.gui import AWKWARD_NAMES
from tests.support.portraits import portrait, seen
from tests.support.replays import record

LEFT = Qt.MouseButton.LeftButton


def pixels(view):
    image = view.image
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1]


def spot(view, x, y):
    """The place in a view that lies at these shares of its picture."""
    area = view.image_rect()
    return (area.topLeft() + QPointF(x * area.width(), y * area.height())).toPoint()


def capture_of(person, view=0):
    return Capture.of(*seen(person, view))


@pytest.fixture
def inspect(state, show):
    return show(InspectWorkspace(state))


@pytest.fixture
def look_at(inspect, state, user):
    def look(head, *, follows=False, name=None):
        state.set_frame(head.frame, [FaceResult(head.face, name=name)], follows=follows)
        user.wait(lambda: (s := inspect.inspector.inspection) and s.target.frame is head.frame)

    return look


@pytest.fixture
def enrol(state):
    def add(name, person=0, views=(0,)):
        state.gallery.add(name, [View(capture_of(person, view)) for view in views], None)
        state.check_gallery()
        return state.gallery.captures(name)[0].id

    return add


def export(user, workspace, folder, shape="Mesh"):
    user.click(workspace, "Export…")
    user.click(user.dialog(), shape)
    user.answer("Choose a Folder…")
    user.choose(folder)


def test_replay_seek_inspect_export(tmp_path, qtbot, user):
    frames = [portrait(person) for person in range(3)]
    window = open_window(
        str(record(tmp_path / "in", frames, is_video=False, subject="<b>Ann")), model="dense"
    )
    qtbot.addWidget(window)
    told = []
    window.state.notified.connect(lambda text, tone: told.append(text))
    user.wait(lambda: window.state.results)
    bar = window.transport.seek_bar
    QTest.mouseClick(bar, LEFT, pos=QPoint(bar.width() - 3, bar.height() // 2))
    user.wait(lambda: window.session.update.delivery.reading.index == 2)
    user.click(window.tabs, "Inspect")
    workspace = user.wait(lambda: window.workspaces.built.get("inspect"))
    user.wait(lambda: workspace.inspector.inspection)

    wanted = inspect_face(frames[2], FaceFinder().find(frames[2])[0])[0]
    for step, view in workspace.steps.views.items():
        assert np.array_equal(pixels(view), wanted.picture(step))
    assert all(bars.code.any() for bars in workspace.codes.bars)
    color, depth = workspace.inspector.inspection.mapped_codes
    cosine = color @ depth / np.linalg.norm(color) / np.linalg.norm(depth)
    assert workspace.codes.agreement.code.sum() == pytest.approx(cosine, abs=1e-4)

    assert "<b>Ann, color/000002" in user.reads(workspace)

    export(user, workspace, tmp_path)
    user.wait(lambda: any("Exported" in text for text in told))
    assert np.array_equal(
        read_color(tmp_path / "b_Ann_1_canonical.png"), wanted.picture("canonical")
    )
    assert b"element face" in (tmp_path / "b_Ann_1.ply").read_bytes()
    for name in ("face.png", "original.png", "steps.pdf"):
        assert (tmp_path / f"b_Ann_1_{name}").exists()
    height, width, _ = read_color(tmp_path / "b_Ann_1_steps.png").shape
    assert (height // 384, width // 384) == (2, 4)


def test_a_face_with_no_frontal_view_says_why(inspect, look_at, state, user, tmp_path, monkeypatch):
    why = "It is turned away."
    monkeypatch.setattr(CanonicalFace, "why_no_frontal", why)
    look_at(seen())
    user.click(inspect, "Mark filled pixels")
    assert inspect.steps.frontal.image is None and inspect.steps.frontal.placeholder == why
    inspect.inspector.pin(inspect.inspector.inspection)
    user.click(inspect, "Compare")
    assert inspect.comparison.pinned.views[2].placeholder == why
    assert inspect.comparison.difference.image is None
    export(user, inspect, tmp_path)
    user.wait(lambda: why in str(state.messages))
    assert (tmp_path / "face_1_steps.png").exists() and not list(tmp_path.glob("*_frontal*"))


def test_each_empty_state_says_what_to_do(inspect, state, user):
    assert "Open a source" in user.reads(inspect)
    assert not user.button(inspect, "Export…").isEnabled()
    state.set_frame(seen().frame)
    assert "No face in this frame" in user.reads(inspect)
    user.click(inspect, "Enrolled Capture…")
    assert "Nobody is enrolled" in user.wait(lambda: state.messages)[0]


def test_the_pointer_and_the_zoom_are_shared_by_all_six_pictures(inspect, look_at):
    look_at(seen())
    views = inspect.steps.views
    color, depth = views[Step.COLOR], views[Step.DEPTH]
    nose = spot(color, 0.5, 0.55)
    QTest.mouseMove(color, nose)
    assert float(depth.value.removesuffix(" mm")) == pytest.approx(
        seen().face.pose.translation_mm[2] - 15, abs=20
    )
    assert all(view.value for view in views.values())
    fitted = depth.image_rect()
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(color, QWheelEvent(nose, nose, QPoint(), QPoint(0, 480), *plain, False))
    assert depth.image_rect().width() > 2 * fitted.width()
    assert (spot(color, 0.5, 0.55) - nose).manhattanLength() <= 3
    QTest.mouseDClick(depth, LEFT)
    assert depth.image_rect() == fitted


def test_the_light_is_told_as_the_picture_shows_it(inspect, look_at, user):
    look_at(seen(lamp=-50))
    assert "° left" in user.reads(inspect.light)
    left, right = np.hsplit(pixels(inspect.light.sphere), 2)
    assert left.mean() > 1.15 * right.mean()


def test_the_lamp_lights_the_side_it_is_dragged_to(inspect, look_at, user):
    look_at(seen())
    user.click(inspect, "Relight")
    lamp = inspect.lighting.lamp
    for x, sign in ((0.1, -1), (0.9, 1)):
        QTest.mouseClick(lamp, LEFT, pos=spot(lamp, x, 0.5))
        left, right = np.hsplit(pixels(lamp), 2)
        assert sign * (right.mean() - left.mean()) > 10


def test_the_wipe_shows_the_capture_on_its_left_and_the_canonical_on_its_right(
    inspect, look_at, user
):
    look_at(seen(lamp=60))
    user.click(inspect, "Relight")
    wipe = inspect.lighting.wipe
    for x, step in ((0.9, Step.COLOR), (0.1, Step.CANONICAL)):
        QTest.mouseClick(wipe, LEFT, pos=spot(wipe, x, 0.5))
        picture = inspect.inspector.inspection.pictures[step]
        shown = wipe.grab().toImage().pixelColor(spot(wipe, 0.42, 0.65)).red()
        assert shown == pytest.approx(
            picture[int(0.65 * len(picture)), int(0.42 * picture.shape[1]), 0], abs=8
        )


def test_the_head_turns_in_three_dimensions_without_opengl(inspect, look_at, user):
    look_at(seen())
    user.click(inspect, "3-D")
    view = inspect.shape.views[1]
    user.wait(lambda: view.image)
    start = pixels(view)
    QTest.keyClicks(inspect.shape, "ddd")
    assert not np.array_equal(pixels(view), start)
    QTest.keyClicks(inspect.shape, "aaa")
    assert np.array_equal(pixels(view), start)


def test_compare_names_both_faces_and_gives_the_verdict_with_its_figures(
    inspect, look_at, user, state
):
    state.set_model(open_model("dense"))
    user.click(inspect, "Compare")
    look_at(seen(), name="Ann")
    user.click(inspect, "Pin This Face")
    page, differences = inspect.comparison, []
    for other, verdict in ((seen(0, 1), "Same person"), (seen(1), "Different people")):
        look_at(other, name="<b>Bo</b>")
        user.wait(lambda verdict=verdict: page.verdict.text() == verdict)
        wanted = compare(state.model, seen().frame, other.frame)
        assert f"Score {wanted.score:.2f}\nThreshold {wanted.threshold:.2f}" in page.figures.text()
        assert all(part in page.figures.text() for part in wanted.parts)
        differences.append(pixels(page.difference).mean())
    assert differences[0] < differences[1]
    assert {"Pinned: Ann", "This face: <b>Bo</b>"} <= set(user.reads(page).splitlines())
    state.people_left.emit(["Ann"])
    assert inspect.inspector.pinned is None and not page.verdict.text()


def test_steps_say_which_normals_they_show_and_mark_what_was_filled(inspect, look_at, user):
    look_at(seen(yaw=35))
    view = inspect.steps.views[Step.NORMALS]
    fitted, frontal = pixels(view), pixels(inspect.steps.frontal)
    assert "fitted" in view.caption
    user.click(inspect, "Measured")
    assert "measured" in view.caption and not np.array_equal(pixels(view), fitted)
    user.click(inspect, "Mark filled pixels")
    far, near = np.hsplit((pixels(inspect.steps.frontal) != frontal).any(axis=2), 2)[::-1]
    assert far.sum() > 2 * near.sum()
    look_at(seen(use=Use.RGB))
    assert "estimated" in view.caption


def test_a_persons_enrolled_views_are_fused_into_one_head(inspect, enrol, user):
    inspect.show_capture(enrol("Ann", views=(0, 1, 2)))
    enrol("Bo", 1)
    user.wait(lambda: inspect.inspector.inspection)
    user.click(inspect, "3-D")
    user.click(inspect, "Fuse Views")
    user.wait(lambda: "3 views" in inspect.shape.views[0].caption)


@pytest.mark.parametrize("page", ["Steps", "Relight", "3-D", "Compare"])
def test_every_page_fits_a_1080p_screen_at_200_percent(inspect, look_at, user, page):
    look_at(seen())
    user.click(inspect, page)
    least = inspect.minimumSizeHint()
    assert least.width() <= 940 and least.height() <= 335


def test_a_held_face_stays_while_the_source_goes_on(inspect, look_at, state, user):
    first, second = seen(), seen(view=1)
    look_at(first)
    user.click(inspect, "Hold")
    state.set_frame(second.frame, [FaceResult(second.face)])
    assert inspect.inspector.target.frame is first.frame
    user.click(inspect, "Hold")
    user.wait(lambda: inspect.inspector.inspection.target.frame is second.frame)


def test_steady_fuses_each_frame_of_a_run_once(inspect, look_at, user):
    heads = [seen(yaw=seed) for seed in range(4)]
    look_at(heads[0])
    user.click(inspect, "Steady")
    user.wait(lambda: "play or step" in user.reads(inspect))
    for head in (heads[0], heads[1], heads[1], heads[2]):
        look_at(head, follows=True)
    assert "depth of 3 frames" in user.reads(inspect)
    look_at(heads[3])
    assert inspect.inspector.inspection.n_frames == 1


@pytest.mark.parametrize("page", ["Steps", "Relight", "3-D", "Compare"])
def test_one_modality_shows_what_it_can_on_every_page(inspect, look_at, user, state, page):
    user.click(inspect, page)
    for use, steps in (
        (Use.RGB, [s for s in Step if s != "depth"]),
        (Use.DEPTH, ["depth", "normals"]),
    ):
        look_at(seen(use=use))
        user.wait(lambda: not state.tasks.running)
        inspect.grab()
        assert list(inspect.inspector.inspection.pictures) == steps
        assert user.button(inspect, "Export…").isEnabled()
    assert not state.messages


def test_an_enrolled_capture_is_picked_by_name_and_goes_when_it_is_deleted(
    inspect, enrol, state, user
):
    enrol("Ann", 0)
    enrol("Bo", 1)
    user.click(inspect, "Enrolled Capture…")
    user.type(user.dialog().findChild(QLineEdit), "bo")
    user.answer("Inspect")
    user.wait(lambda: inspect.inspector.inspection)
    user.wait(lambda: "Bo" in user.reads(inspect).splitlines())
    user.click(inspect, "Compare")
    user.click(inspect, "Pin This Face")
    state.gallery.delete("Bo")
    state.check_gallery()
    user.wait(lambda: inspect.inspector.inspection is None and inspect.inspector.pinned is None)
    assert "Nothing to inspect" in user.reads(inspect)


def test_names_stay_text_and_no_export_overwrites_another(inspect, enrol, state, user, tmp_path):
    inspect.show_capture(enrol("first"))
    user.wait(lambda: inspect.inspector.inspection)
    for number, name in enumerate(AWKWARD_NAMES, 1):
        state.gallery.rename(state.gallery.people()[0].name, name)
        state.check_gallery()
        user.wait(lambda name=name: name in user.reads(inspect).splitlines())
        export(user, inspect, tmp_path, "Points")
        user.wait(lambda number=number: len(state.messages) == number)
    saved = {path.stem for path in tmp_path.glob("*_1.ply")}
    assert saved == {"O_Brien_1", "李雷_1", "b_x_b_1", "x_1", "1_1_1"}
    export(user, inspect, tmp_path)
    user.wait(lambda: len(state.messages) > len(AWKWARD_NAMES))
    assert b"element face" not in (tmp_path / "1_1_1.ply").read_bytes()
    assert b"element face" in (tmp_path / "1_1_2.ply").read_bytes()


def test_a_bar_opens_its_atom_and_a_deleted_person_leaves_the_models_pictures(
    inspect, state, user, enrol, monkeypatch
):
    monkeypatch.setattr("rgbd_app.model.illustration.examples.FEWEST_PEOPLE", 2)
    captures = [enrol(name, person) for person, name in enumerate(["Ann", "Bob", "Cy"])]
    state.set_model(open_model("dense"))
    inspect.show_capture(captures[0])
    bars, page = inspect.codes.bars[1], inspect.model
    user.wait(lambda: bars.code is not None and not state.tasks.running)
    QTest.mouseClick(bars, LEFT, pos=QPoint(round(bars.width() * 10.5 / 50), 20))
    user.wait(lambda: page.visualiser)
    assert page.atoms.isVisible() and page.atoms.title.text().startswith("Depth atom 11,")
    assert "the gallery: 3 faces of 3 people" in page.note.text()

    user.click(page, "Rebuild")
    user.wait(lambda: page.rebuilding.bars[Use.RGB].code is not None)
    page.rebuilding.slider.setValue(0)
    assert not page.rebuilding.bars[Use.RGB].code.any()
    user.click(page, "Coupling")
    assert "of 3 people" in page.coupling.summary.text()
    user.click(page, "Predict")
    assert page.prediction.predicted[Use.DEPTH].image

    user.click(inspect, "Steps")
    state.gallery.delete("Ann")
    state.check_gallery()
    user.wait(lambda: "Ann" not in state.people)
    assert page.visualiser is None and page.prediction.true[Use.RGB].image is None
    user.click(inspect, "Model")
    user.wait(lambda: page.visualiser)
    assert list(page.visualiser.people) == ["Bob", "Cy"]

    ann = Sample(Labels(subject="Ann"), portrait(0).only)
    state.dataset = Dataset("set", "folder", [*state.gallery.samples(), ann])
    state.set_frame(None)
    user.wait(lambda: "the open data set: 3 faces" in page.note.text())
    state.people_left.emit(["Ann"])
    user.wait(lambda: "the open data set: 2 faces" in page.note.text())
