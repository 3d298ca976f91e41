"""`doctor --check`."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rgbd_app.imaging.edge_agreement import edge_agreement
from rgbd_app.sources import checkup
from rgbd_app.sources.base import Reading
from rgbd_app.sources.demo import DemoSource
from rgbd_app.sources.opening import open_source
from rgbd_app.sources.recordings.recorder import Recorder
from tests.support.command import refusal, run


@cache
def scene():
    return DemoSource().read(30).frame


def checked(source):
    (listed,) = run("doctor", "--check", source, "--json").lines
    return {each["item"]: each for each in listed}


def recording(folder, numbers, change=lambda depth: depth):
    rng, depth = np.random.default_rng(0), change(scene().depth_mm)
    with Recorder(folder) as recorder:
        for number in numbers:
            noisy = np.rint(depth + rng.normal(0, 3, depth.shape)) * (depth > 0)
            frame = replace(scene(), depth_mm=noisy, timestamp=number / 30)
            recorder.add(Reading(number, frame), wait=True)
    return folder


def test_a_sound_recording_passes_with_its_own_figures(tmp_path):
    found = checked(recording(tmp_path, range(4)))
    assert all(each["ok"] for each in found.values())
    assert found["rate"]["detail"].startswith("30.0 frames")
    assert float(found["depth noise"]["detail"].split()[0]) == pytest.approx(3, abs=0.3)
    near, far = map(int, re.findall(r"\d+", found["depth range"]["detail"])[:2])
    depth = scene().depth_mm
    assert (near, far) == pytest.approx(np.percentile(depth[depth > 0], (1, 99)), rel=0.02)


def test_dropped_frames_and_displaced_depth_are_found(tmp_path):
    found = checked(recording(tmp_path, [0, 1, 2, 5, 6], lambda depth: np.roll(depth, 12, axis=1)))
    assert found["dropped frames"]["detail"].startswith("2 of 7")
    assert re.search("do not line up.* -1[123] pixels right", found["colour and depth"]["detail"])
    faulty = {item for item, each in found.items() if not each["ok"]}
    assert faulty == {"rate", "dropped frames", "colour and depth"}


@pytest.mark.parametrize("name", ["azure-kinect/recording.mkv", "other-sensors/robot"])
def test_real_frames_line_up_until_their_depth_is_moved_or_mirrored(data, name):
    with open_source(data / name) as replay:
        frame = replay.read(0).frame

    def agreement(depth):
        return edge_agreement([replace(frame, depth_mm=depth)])

    assert agreement(frame.depth_mm).offset_px == pytest.approx((0, 0), abs=4)
    assert agreement(np.roll(frame.depth_mm, -14, 0)).offset_px == pytest.approx((0, 14), abs=4)
    assert agreement(frame.depth_mm[:, ::-1]) == (None, True)
    assert agreement(np.full(frame.shape, 900)) == (None, False)


def test_a_sensor_is_measured_by_its_own_clock_and_nothing_is_stored(attach, home, monkeypatch):
    attach("kinect2")
    monkeypatch.setattr(checkup, "SECONDS", 1.5)
    found = checked("kinect2")
    assert found["images"]["detail"].startswith("1920 × 1080: colour, depth, infrared")
    assert found["colour and depth"]["detail"].startswith("They line up")
    assert not found["rate"]["ok"]  # the stand-in plays at a third of its timestamps' pace
    assert not found["timestamps"]["ok"]
    assert not list(home.iterdir())


def test_a_source_that_cannot_be_checked_is_refused(uninstall):
    uninstall("pyk4a")
    assert "needs the package pyk4a" in refusal("doctor", "--check", "azure")
    assert "need a sensor" in refusal("doctor", "--fps", 15)
