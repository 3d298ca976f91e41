import lzma
import sys

import av
import cv2
import numpy as np
import psutil
import pytest

from rgbd_app.errors import SourceError
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.recordings.mkv import MkvReplay, NoSensorTracks
from rgbd_app.sources.sensors.azure_calibration import COLOR_MODES, DEPTH_MODES
from tests.support.mkv import Shot, jpeg, made_up_calibration, write_mkv

CALIBRATION = made_up_calibration()


def shot(n, *, color="720p", depth="nfov-binned", period_us=1e6 / 30, **changes):
    """RawCapture n has the grey level n, and a wall at 1000 + n mm."""
    grey = color and jpeg(np.full((*COLOR_MODES[color].size[::-1], 3), n % 256, np.uint8))
    wall = depth and np.full(DEPTH_MODES[depth].size[::-1], 1000 + n)
    return Shot(round(n * period_us), grey, wall)._replace(**changes)


def numbers(reading):
    """Which capture's colour, and which capture's depth, a frame has."""
    if (frame := reading.frame) is None:
        return None
    middle = frame.shape[0] // 2, frame.shape[1] // 2
    return (
        None if frame.color is None else int(frame.color[middle][0]),
        None if frame.depth_mm is None else int(frame.depth_mm[middle]) - 1000,
    )


def played(path, order=None):
    with MkvReplay(path) as replay:
        return [numbers(replay.read(index)) for index in order or range(len(replay))]


@pytest.fixture
def write(tmp_path):
    def write(shots, calibration=CALIBRATION, **options):
        options = {"depth": "nfov-binned", **options}
        return write_mkv(tmp_path / "été: 1.mkv", shots, calibration, **options)

    return write


def test_the_real_recording_plays_with_its_own_jpeg_and_no_sdk(data):
    with MkvReplay(data / "azure-kinect" / "recording.mkv") as replay:
        frame = replay.read(0).frame
        assert (len(replay), replay.fps, replay.notes) == (1, 5, ())
    assert frame.color.shape == (720, 1280, 3)
    assert len(frame.color_jpeg) == 217_095
    assert frame.depth_mm[360, 640] == pytest.approx(1930, abs=1)
    assert frame.camera.fx == pytest.approx(611.795, abs=0.001)
    assert "pyk4a" not in sys.modules


def test_the_real_recordings_infrared_lies_on_its_colour(data):
    with MkvReplay(data / "azure-kinect" / "recording.mkv") as replay:
        frame, alone = replay.read(0).frame, replay.read(0, Use.IR).frame
        assert replay.read(0, Use.DEPTH).frame.infrared is None
    assert alone.use is Use.IR and np.array_equal(alone.infrared, frame.infrared)
    grey = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
    drawing = np.log1p(frame.infrared[420:580, 310:410].astype(np.float32))  # on the mug
    around = np.log1p(grey[400:600, 290:430].astype(np.float32))
    best = cv2.minMaxLoc(cv2.matchTemplate(around, drawing, cv2.TM_CCOEFF_NORMED))[3]
    assert best == pytest.approx((20, 20), abs=6)  # 2 mm; the two cameras differ by 80 pixels here
    assert np.mean(frame.infrared[450:520, 612:630] == 0) > 0.5  # hidden by the handle


def test_infrared_is_paired_fills_holes_in_depth_and_keeps_saturation(write):
    shots = [shot(n, infrared=np.full((288, 320), 300 + n)) for n in range(3)]
    shots[1].depth[160:170, 150:170] = 0
    shots[1].infrared[100:104, 100:104] = 65535
    with MkvReplay(write(shots)) as replay:
        frames = [replay.read(n, Use.IRD).frame for n in (2, 1)]
    assert frames[1].depth_mm[360, 620] == 0
    assert [frame.infrared[360, 620] for frame in frames] == [302, 301]
    assert np.unique(frames[1].infrared).tolist() == [0, 301, 65535]


def test_only_a_file_with_depth_marks_a_frame_that_lacks_it(write):
    with MkvReplay(write([shot(0), shot(1, depth=None), shot(2)])) as replay:
        assert [replay.read(n).frame.depth_dropped for n in range(3)] == [False, True, False]
        assert not replay.read(1, Use.RGB).frame.depth_dropped
    with MkvReplay(write([shot(0, depth=None)], depth=None)) as replay:
        assert not replay.read(0).frame.depth_dropped


def test_a_file_cut_within_its_last_frame_says_so(write):
    path = write([shot(n) for n in range(3)])
    path.write_bytes(path.read_bytes()[:-5000])
    with MkvReplay(path) as replay:
        assert "cut off; playing the 2 frames" in replay.notes[0]


def test_colour_that_was_compressed_again_is_ordinary_video_unless_there_is_depth(write):
    for depth, error in [(None, NoSensorTracks), ("nfov-binned", SourceError)]:
        path = write([shot(0, depth=depth)], depth=depth)
        path.write_bytes(path.read_bytes().replace(b"MJPG", b"H264", 1))
        with pytest.raises(SourceError) as refusal:
            MkvReplay(path)
        assert refusal.type is error


@pytest.mark.parametrize("name", ["nv12", "yuy2", "bgra"])
def test_the_sdks_uncompressed_formats_are_red_after_a_first_frame_with_no_colour(
    data, tmp_path, name
):
    path = tmp_path / "sdk.mkv"
    path.write_bytes(
        lzma.decompress((data / f"azure-kinect/sdkwritten_{name}.mkv.xz").read_bytes())
    )
    with MkvReplay(path) as replay:
        frames = [replay.read(index).frame for index in reversed(range(len(replay)))][::-1]
    assert [frame.use for frame in frames] == [Use.DEPTH] + [Use.RGBD] * 5
    assert frames[5].depth_mm[360, 640] - frames[0].depth_mm[360, 640] == pytest.approx(5, abs=1)
    red, green, blue = frames[3].color[100, 100]
    assert red > 200 and max(green, blue) < 40


@pytest.mark.parametrize("mode", DEPTH_MODES)
def test_every_depth_mode_plays(write, mode):
    assert played(write([shot(n, depth=mode) for n in range(2)], depth=mode)) == [(0, 0), (1, 1)]


@pytest.mark.parametrize("finished", [True, False])
def test_any_order_of_reading_gives_the_same_frames(write, finished):
    shots = [shot(n, jpeg=None) if n < 3 else shot(n) for n in range(70)]
    order = [69, 0, 3, 4, 2, 68, 12, 13, 11, 21, 21, *np.random.default_rng(0).integers(0, 70, 10)]
    expected = [(None if n < 3 else n, n) for n in order]
    assert played(write(shots, finished=finished), order) == expected


@pytest.mark.parametrize("finished", [True, False])
def test_seeking_works_before_the_first_colour_image(write, finished):
    path = write([shot(n, jpeg=None) if n < 40 else shot(n) for n in range(45)], finished=finished)
    assert played(path, [30, 44, 5]) == [(None, 30), (44, 44), (None, 5)]


def test_missing_images_shift_nothing(write):
    shots = [shot(0), shot(1, jpeg=None), shot(2, depth=None), shot(4), shot(5)]
    assert played(write(shots)) == [(0, 0), (None, 1), (2, None), None, (4, 4), (5, 5)]


def test_depth_is_paired_after_allowing_for_its_delay(write):
    path = write([shot(n, depth_lag_us=25_000) for n in range(4)], delay_us=25_000)
    assert played(path) == [(n, n) for n in range(4)]


@pytest.mark.parametrize("period_us", [32_000, 35_000])
def test_a_drifting_clock_leaves_no_frame_empty_or_mismatched(write, period_us):
    frames = played(write([shot(n, period_us=period_us, depth_lag_us=150) for n in range(16)]))
    assert all(color == depth for color, depth in frames)
    assert (frames[0], frames[-1]) == ((0, 0), (15, 15))


def test_a_depth_only_file_is_straightened_to_a_pinhole(write):
    with MkvReplay(write([shot(7, color=None, usec=0)], color=None)) as replay:
        reading = replay.read(0)
    assert numbers(reading) == (None, 7)
    assert reading.frame.camera.fx == pytest.approx(0.49 * 512)
    assert reading.frame.shape[1] > 320  # barrel distortion had squeezed the edges


def test_a_tag_that_is_not_utf8_does_no_harm(write):
    path = write([shot(0)])
    path.write_bytes(path.read_bytes().replace(b"MJPG_720P", b"MJPG_720\xe9"))
    assert played(path) == [(0, 0)]


def test_a_colour_only_file_plays(write):
    path = write([shot(n, depth=None) for n in range(2)], depth=None)
    assert played(path) == [(0, None), (1, None)]


def test_without_calibration_the_colour_plays_and_the_user_is_told(write):
    with MkvReplay(write([shot(0)], calibration=None)) as replay:
        assert numbers(replay.read(0)) == (0, None)
        assert "no calibration" in replay.notes[0]


def test_a_modality_left_out_is_not_decoded_and_a_bad_jpeg_costs_one_frame(write):
    too_large = shot(0, color="1080p").jpeg
    bad = [too_large, b"\xff\xd8 damaged", shot(2).jpeg[:5000]]
    path = write([*(shot(n, jpeg=image) for n, image in enumerate(bad)), shot(3)])
    with MkvReplay(path) as replay:
        assert numbers(replay.read(0, Use.DEPTH)) == (None, 0)
        assert all("damaged JPEG" in replay.read(n).error for n in range(3))
        assert numbers(replay.read(3, Use.RGB)) == (3, None)


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_a_file_cut_anywhere_plays_up_to_its_last_whole_frame(write, finished, seed):
    path = write([shot(n, period_us=200_000) for n in range(16)], fps=5, finished=finished)
    with av.open(f"file:{path}") as container:
        ends = [packet.pos + 4 + packet.size for packet in container.demux(video=1) if packet.size]
    cut = np.random.default_rng(seed).integers(ends[0], ends[7])
    path.write_bytes(path.read_bytes()[:cut])
    assert played(path) == [(n, n) for n, end in enumerate(ends) if end <= cut]
    assert "cut off" in MkvReplay(path).notes[0]


@pytest.mark.parametrize("seed", range(20))
def test_damage_to_the_header_gives_a_message_or_frames_but_no_crash(write, seed):
    path, rng = write([shot(n) for n in range(2)]), np.random.default_rng(seed)
    content = np.fromfile(path, np.uint8)
    content[rng.integers(4, 2000, 3)] = rng.integers(0, 256, 3)
    content.tofile(path)
    try:
        replay = MkvReplay(path)
    except SourceError as error:
        assert path.name in str(error)
    else:
        with replay:
            reading = replay.read(0)
        assert reading.frame or reading.error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not an Azure Kinect recording"),
        (b"#EXTM3U\nother.ts\n", "is not an Azure Kinect recording"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"\x1a\x45\xdf\xa3" + bytes(96), "damaged"),
    ],
)
def test_what_is_not_a_recording_is_named_as_such(tmp_path, content, cause):
    (tmp_path / "x.mkv").write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        MkvReplay(tmp_path / "x.mkv")


def test_a_recording_that_ended_before_its_first_frame_is_refused(write):
    with pytest.raises(SourceError, match=r"no whole frame|before its first frame"):
        MkvReplay(write([], finished=False))


@pytest.mark.skipif(sys.platform != "linux", reason="counts bytes as Linux does")
@pytest.mark.parametrize("finished", [True, False])
def test_opening_a_long_recording_reads_little_of_it(write, finished):
    def bytes_read():
        return psutil.Process().io_counters().read_chars

    played(write([shot(0)]))  # loads the compiled registration
    one = shot(0)
    path = write((one._replace(usec=n * 100_000 // 3) for n in range(500)), finished=finished)
    before = bytes_read()
    with MkvReplay(path) as replay:
        assert len(replay) == 500
        if not finished:  # it has no index, so the first seek reads up to its goal
            assert bytes_read() - before < path.stat().st_size / 20
            replay.read(499)
            before = bytes_read()
        assert all(replay.read(index).frame for index in (400, 0, 499))
    assert bytes_read() - before < path.stat().st_size / 10
    path.unlink()
