import numpy as np
import pytest

from rgbd_app.errors import SourceError
from rgbd_app.sources.recordings.sdk_file import SdkReplay
from tests.support.realsense_writer import write_db3
from tests.support.sensors import require, sdk_processes

COUNT = 60


@pytest.fixture(autouse=True, scope="module")
def binding():
    require("realsense")


def write(path, count, **options):
    """RawCapture n has the grey level n, and a wall at 1000 + n mm, stored in quarters."""
    n = np.arange(count)[:, None, None]
    colors = np.broadcast_to(n[..., None], (count, 48, 64, 3)).astype(np.uint8)
    depths = np.broadcast_to(4 * (1000 + n), (count, 48, 64)).astype(np.uint16)
    return write_db3(path, colors, depths, unit_mm=0.25, **options)


def numbers(reading):
    return reading.frame.color[24, 32, 0], reading.frame.depth_mm[24, 32] - 1000


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    return write(tmp_path_factory.mktemp("db3") / "numbered.db3", COUNT)


def test_a_real_d435_bag_is_registered_as_the_sdk_aligns_it(data):
    with SdkReplay(data / "realsense" / "single_depth_color_640x480.bag") as replay:
        frame = replay.read(0).frame
    assert frame.color.shape == (480, 640, 3)
    assert frame.depth_mm[240, 320] == pytest.approx(1563, rel=0.01)
    assert frame.camera.fx == pytest.approx(613.204, abs=0.001)


def test_every_frame_plays_once_in_millimetres(numbered):
    with SdkReplay(numbered) as replay:
        played = [numbers(replay.read(index)) for index in range(len(replay))]
    assert played == [(n, n) for n in range(COUNT)]
    assert not sdk_processes()


def test_seeking_lands_on_the_same_frames(numbered):
    order = [COUNT - 1, 45, 46, 0]
    with SdkReplay(numbered) as replay:
        assert [numbers(replay.read(index)) for index in order] == [(n, n) for n in order]


def test_streams_on_different_clocks_are_still_paired(tmp_path):
    with SdkReplay(write(tmp_path / "clocks.db3", 3, color_clock_s=5000)) as replay:
        assert [numbers(replay.read(n)) for n in range(len(replay))] == [(0, 0), (1, 1), (2, 2)]


def test_a_crash_of_the_sdk_costs_one_frame(numbered):
    with SdkReplay(numbered) as replay:
        replay.read(0)
        (child,) = sdk_processes()
        child.kill()
        readings = [replay.read(index) for index in range(1, COUNT)]
    assert len([reading for reading in readings if reading.error]) <= 1
    assert numbers(readings[-1]) == (COUNT - 1, COUNT - 1)


@pytest.mark.parametrize("content", [b"not a bag", b"#ROSBAG V2.0\n" + bytes(200)])
def test_a_foreign_or_damaged_file_is_refused(tmp_path, content):
    (tmp_path / "x.bag").write_bytes(content)
    with pytest.raises(SourceError, match=r"x\.bag (is not a RealSense|cannot be played)"):
        SdkReplay(tmp_path / "x.bag")
