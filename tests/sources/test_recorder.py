import errno
import shutil
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Frame
from rgbd_app.sources.base import Reading
from rgbd_app.sources.opening import open_source
from rgbd_app.sources.recordings import recorder as recorder_module
from rgbd_app.sources.recordings.mkv import MkvReplay
from rgbd_app.sources.recordings.recorder import Recorder
from tests.support.sensors import until


def reading(index, *, step_mm=1.0, **more):
    rng = np.random.default_rng(index)
    color = rng.integers(0, 256, (24, 32, 3), np.uint8)
    depth = rng.integers(0, 9000, (24, 32)) * step_mm
    camera, infrared = Pinhole(30.1, 30.2, 15.5, 11.5), rng.integers(0, 65536, (24, 32), np.uint16)
    frame = Frame(color, depth, camera, index / 30, rng.random((3, 2)), infrared=infrared)
    return Reading(index, frame, **more)


def replayed(folder):
    with open_source(str(folder)) as replay:
        return [replay.read(index) for index in range(len(replay))]


@pytest.mark.parametrize("step_mm", [1, 0.25, 10])
def test_a_recording_replays_bit_for_bit(tmp_path, step_mm):
    originals = [reading(n, step_mm=step_mm, labels=Labels(session="2")) for n in range(3)]
    with Recorder(tmp_path, subject="=Zoë, 007") as recorder:
        for original in originals:
            recorder.add(original, wait=True)
    assert (recorder.written, recorder.dropped, recorder.error) == (3, 0, None)
    assert open_source(str(tmp_path)).is_video
    for original, copy in zip(originals, replayed(tmp_path), strict=True):
        for part in ("color", "depth_mm", "infrared", "camera", "timestamp", "landmarks"):
            assert np.array_equal(getattr(copy.frame, part), getattr(original.frame, part)), part
        assert (copy.labels.subject, copy.labels.session) == ("=Zoë, 007", "2")


def test_the_sensors_jpeg_is_kept_as_it_is(data, tmp_path):
    with (
        MkvReplay(data / "azure-kinect" / "recording.mkv") as replay,
        Recorder(tmp_path) as recorder,
    ):
        recorder.add(original := replay.read(0))
    assert (tmp_path / "color" / "000000.jpg").read_bytes() == original.frame.color_jpeg
    assert np.array_equal(replayed(tmp_path)[0].frame.depth_mm, original.frame.depth_mm)


def test_frames_that_a_sensor_lost_or_damaged_are_counted(tmp_path):
    with Recorder(tmp_path) as recorder:
        for index in (10, 11, 14):
            recorder.add(reading(index, received_at=0.0))
        recorder.add(Reading(15, None, error="damaged", received_at=0.0))
    assert (recorder.written, recorder.dropped) == (3, 3)


def test_a_slow_disk_drops_and_counts_frames_without_blocking(tmp_path, monkeypatch):
    disk_ready, write_depth = threading.Event(), recorder_module.write_depth
    monkeypatch.setattr(recorder_module, "_BACKLOG_PIXELS", 3 * 24 * 32)
    monkeypatch.setattr(
        recorder_module, "write_depth", lambda *a: disk_ready.wait() and write_depth(*a)
    )
    with Recorder(tmp_path) as recorder:
        for index in range(10):
            recorder.add(reading(index))
        disk_ready.set()
    assert recorder.dropped in (6, 7)
    assert len(replayed(tmp_path)) == recorder.written == 10 - recorder.dropped


@pytest.mark.parametrize("how", ["foreseen", "in mid-write"])
def test_a_full_disk_stops_the_recording_and_leaves_it_readable(tmp_path, monkeypatch, how):
    def fail(path, _):
        path.write_bytes(b"\x89PNG")
        raise OSError(errno.ENOSPC, "No space left on device")

    with Recorder(tmp_path) as recorder:
        recorder.add(reading(0))
        until(lambda: recorder.written)
        if how == "foreseen":
            monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        else:
            monkeypatch.setattr(recorder_module, "write_depth", fail)
        for index in range(1, 5):
            recorder.add(reading(index), wait=True)
    assert "1 frame can be played" in recorder.error
    assert [copy.error for copy in replayed(tmp_path)] == [None]


def test_a_folder_with_files_in_it_is_left_alone(tmp_path):
    (tmp_path / "manifest.csv").write_text("mine")
    with pytest.raises(SourceError, match="not empty"):
        Recorder(tmp_path)
    with pytest.raises(SourceError, match="cannot be written to"):
        Recorder(tmp_path / "manifest.csv" / "below")
    assert (tmp_path / "manifest.csv").read_text() == "mine"


def test_a_recording_of_nothing_leaves_the_folder_free(tmp_path):
    Recorder(tmp_path).close()
    assert not any(tmp_path.iterdir())


ENDLESS = """
import itertools, sys, numpy as np
from rgbd_app.imaging.frame import Frame
from rgbd_app.sources.base import Reading
from rgbd_app.sources.recordings.recorder import Recorder
recorder = Recorder(sys.argv[1])
for n in itertools.count():
    frame = Frame(np.zeros((240, 320, 3), "u1"), np.full((240, 320), 1000 + n), timestamp=n / 30)
    recorder.add(Reading(n, frame), wait=True)
    print(recorder.written, flush=True)
"""


@pytest.mark.parametrize("after", [1, 23])
def test_a_killed_recording_opens_up_to_its_last_whole_frame(tmp_path, after):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS, tmp_path], stdout=subprocess.PIPE
    ) as child:
        confirmed = next(count for count in map(int, child.stdout) if count >= after)
        child.kill()
    depths = [copy.frame.depth_mm[-1, -1] for copy in replayed(tmp_path)]
    assert depths == list(range(1000, 1000 + len(depths)))
    assert len(depths) >= max(confirmed, len(list(tmp_path.glob("depth/*"))) - 1)


def test_a_limited_recording_takes_its_labels_and_no_more_frames(tmp_path):
    with Recorder(tmp_path, session="2", condition="smile", limit=2) as recorder:
        for index in range(3):
            assert recorder.is_full == (index == 2)
            recorder.add(reading(index, labels=Labels(subject="Ada", session="1")), wait=True)
    assert (recorder.written, recorder.dropped) == (2, 0)
    labels = replayed(tmp_path)[1].labels
    assert (labels.subject, labels.session, labels.condition) == ("Ada", "2", "smile")
