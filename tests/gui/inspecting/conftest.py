import pytest

from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gui.inspect.workspace import InspectWorkspace
from rgbd_app.recognition.result import FaceResult
from tests.support.portraits import seen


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
        state.gallery.add(name, [View(Capture.of(*seen(person, view))) for view in views], None)
        state.check_gallery()
        return state.gallery.captures(name)[0].id

    return add
