"""The real window over real bindings, through a stall, an unplugging and a crash."""

import os

import pytest

from rgbd_app.gui.shell.app import open_window
from tests.support.embedding import install_test_embedding
from tests.support.sensors import sdk_processes, until

FAULTS = {"stall": "stopped answering", "unplug": "is connected", "kill": "crashed"}


@pytest.fixture
def window_on(qtbot, user):
    windows = []

    def show(kind):
        windows.append(open_window(kind))
        qtbot.addWidget(windows[-1])
        return windows[-1], user.wait(lambda: windows[-1].workspaces.built.get("live"))

    yield show
    for window in windows:
        window.close()
    until(lambda: not sdk_processes())


@pytest.mark.parametrize(
    "kind", ["kinect2"] if os.name == "nt" else ["azure", "kinect", "realsense"]
)
def test_a_face_is_enrolled_and_recognised_and_every_fault_ends_in_recovery(
    attach, window_on, user, embedding_file, kind
):
    """A fault lasts until the window has answered clicks, so a frozen window never recovers."""
    install_test_embedding(embedding_file)
    stand_in = attach(kind)
    window, live = window_on(kind)

    def suffer(fault):
        stand_in.cause(fault)
        user.wait(lambda: FAULTS[fault] in user.reads(live))
        user.wait(lambda: "Reconnecting" in user.reads(window.statusBar()))
        assert live.match.answer.text() != "Ada"
        user.click(window.tabs, "People")
        user.wait(lambda: not live.isVisible())
        user.click(window.tabs, "Live")

    user.click(live, "Enrol")
    user.type(live.enrol_panel.name, "Ada")
    user.click(live, "This person agrees")
    user.click(live, "Start")
    first_view = user.wait(lambda: live.enrolment.views)[0]
    suffer("unplug")
    stand_in.mend()
    user.wait(lambda: window.session.update and window.session.update.frame)
    assert live.enrolment.views[0] is first_view
    if review := user.button(live, "Review"):
        review.click()
    user.click(live, "Save")

    for fault in ("stall", "kill"):
        user.wait(lambda: live.match.answer.text() == "Ada")
        suffer(fault)
        stand_in.mend()
    user.wait(lambda: live.match.answer.text() == "Ada")
    user.wait(lambda: "Streaming" in user.reads(window.statusBar()))


def test_the_window_opens_with_no_device_and_starts_when_one_is_plugged_in(attach, window_on, user):
    stand_in = attach("azure")
    stand_in.cause("unplug")
    _, live = window_on("azure")
    user.wait(lambda: "No Azure Kinect is connected" in user.reads(live))
    assert user.button(live, "Check Sensor Set-up…")
    stand_in.mend()
    user.wait(live.views.isVisible)


def test_the_window_opens_with_no_sdk(uninstall, window_on, user):
    uninstall("pyk4a")
    _, live = window_on("azure")
    user.wait(lambda: "needs the package pyk4a" in user.reads(live))
    assert user.button(live, "Check Sensor Set-up…")
