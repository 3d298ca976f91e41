"""The window and a command, in two processes, on one gallery."""

from rgbd_app.sources.demo import DemoSource
from tests.support.command import start, write_frames
from tests.support.window import STRANGER


def finish(*words):
    with start(*words) as process:
        _, messages = process.communicate()
    assert process.returncode == 0, messages


def test_the_window_follows_what_a_command_does_to_its_gallery(demo, tmp_path):
    demo.pause_at(STRANGER)
    demo.shows("Unknown")
    manifest = write_frames(tmp_path, [("Zoltan", DemoSource().read(STRANGER + 1).frame)])
    finish("enroll", manifest, "--gallery", "demo")
    demo.shows("Zoltan")
    finish("people", "delete", "Zoltan", "--yes", "--gallery", "demo")
    demo.shows("Unknown")
