"""Choosing the face to inspect."""

import pytest
from PySide6.QtWidgets import QLineEdit

from rgbd_app.datasets.sample import Labels
from rgbd_app.recognition.result import FaceResult
from tests.support.portraits import seen


def test_each_empty_state_says_what_to_do(inspect, state, user):
    assert "Open a source" in user.reads(inspect)
    assert not user.button(inspect, "Export…").isEnabled()
    state.set_frame(seen().frame)
    assert "No face in this frame" in user.reads(inspect)
    user.click(inspect, "Enrolled Capture…")
    assert "Nobody is enrolled" in user.wait(lambda: state.messages)[0]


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


def test_an_enrolled_capture_is_picked_by_name_and_goes_when_it_is_deleted(
    inspect, enrol, state, user
):
    enrol("Ann", 0)
    enrol("Bö", 1)
    user.click(inspect, "Enrolled Capture…")
    user.type(user.dialog().findChild(QLineEdit), "bo")
    user.answer("Inspect")
    user.wait(lambda: inspect.inspector.inspection)
    user.wait(lambda: "Bö" in user.reads(inspect).splitlines())
    user.click(inspect, "Compare")
    user.click(inspect, "Pin This Face")
    state.gallery.delete("Bö")
    state.check_gallery()
    user.wait(lambda: inspect.inspector.inspection is None and inspect.inspector.pinned is None)
    assert "Nothing to inspect" in user.reads(inspect)


@pytest.mark.parametrize(("name", "label"), [("Ann", None), (None, "Ann")])
def test_a_held_and_pinned_face_goes_when_its_person_does(inspect, state, user, name, label):
    head = seen()
    state.set_frame(head.frame, [FaceResult(head.face, name=name)], labels=Labels(subject=label))
    user.wait(lambda: inspect.inspector.inspection)
    for text in ("Hold", "Compare", "Pin This Face"):
        user.click(inspect, text)
    state.set_frame(None)
    state.people_left.emit(["Bob"])
    assert "Pinned: Ann" in user.reads(inspect) and "This face: Ann" in user.reads(inspect)
    state.people_left.emit(["Ann"])
    assert "Nothing to inspect" in user.reads(inspect)
    assert inspect.inspector.pinned is None
