"""The pages that show one inspected face."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from rgbd_app.face.canonical.relit import Step
from rgbd_app.imaging.frame import Use
from rgbd_app.model.store import open_model
from rgbd_app.recognition.comparing import compare
from tests.support.image_views import pixels, spot
from tests.support.portraits import seen

LEFT = Qt.MouseButton.LeftButton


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
