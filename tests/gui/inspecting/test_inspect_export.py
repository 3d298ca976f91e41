"""Exporting a face from the Inspect workspace."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.inspection import inspect_face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gui.shell.app import open_window
from rgbd_app.imaging.files.color import read_color
from tests.support.gui import AWKWARD_NAMES
from tests.support.image_views import pixels
from tests.support.portraits import portrait, seen
from tests.support.replays import record

LEFT = Qt.MouseButton.LeftButton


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
