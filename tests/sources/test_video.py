import av
import numpy as np
import pytest

from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.turning import turned
from rgbd_app.sources.base import SourceOptions
from rgbd_app.sources.opening import open_source

COUNT = 80


def write_video(path, codec="libx264", title=None, degrees=0, size=(64, 48), count=COUNT):
    """Frame n has the grey level 3n, and a white top left corner."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, 25, options={"g": "12"})
        (stream.width, stream.height), stream.pix_fmt = size, "yuv420p"
        if title:
            stream.metadata["title"] = title
        if degrees:
            stream.set_display_rotation(degrees)
        for number in range(count):
            picture = np.full((*size[::-1], 3), 3 * number, np.uint8)
            picture[:16, :16] = 255
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.mkv", "a.avi", "a.ts"])
def test_video_is_read_in_any_order(tmp_path, name):
    with open_source(write_video(tmp_path / name)) as source:
        assert (len(source), source.is_video, source.notes) == (COUNT, True, ())
        assert source.fps == pytest.approx(25)
        for index in (70, 0, 1, 1, 40, 13, COUNT - 1):
            frame = source.read(index).frame
            assert frame.color[40, 40, 1] == pytest.approx(3 * index, abs=2)
            assert frame.timestamp == pytest.approx(index / 25)
        assert "has no depth" in source.read(0, Use.DEPTH).error


def test_a_kinect_recording_compressed_to_h264_plays_as_colour(tmp_path):
    path = write_video(tmp_path / "kinect.mkv", title="COLOR", size=(1280, 720), count=3)
    with open_source(path) as source:
        assert [reading.frame.shape for reading in source] == [(720, 1280)] * 3


def test_a_phones_rotation_is_applied_and_rotate_adds_to_it(tmp_path):
    path = write_video(tmp_path / "phone.mp4", degrees=-90, count=2)
    with open_source(path) as source, open_source(path, SourceOptions(rotate=270)) as undone:
        assert source.read(0).frame.color[4, -4, 1] > 240
        assert (source.read(0).frame.shape, undone.read(0).frame.shape) == ((64, 48), (48, 64))
        assert undone.read(0).frame.color[4, 4, 1] > 240


def test_a_video_that_was_cut_off_says_so(tmp_path):
    path = write_video(tmp_path / "a.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with open_source(path) as source:
        assert "cut off" in source.notes[0]
        assert source.read(0).frame


@pytest.mark.parametrize("content", [b"", b"not a video", b"ffconcat version 1.0\nfile a.mp4\n"])
def test_what_is_no_video_is_refused(tmp_path, content):
    write_video(tmp_path / "a.mp4", count=2)
    (tmp_path / "b.mp4").write_bytes(content)
    with pytest.raises(SourceError, match=r"b\.mp4 is not a video"):
        open_source(tmp_path / "b.mp4")


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_frame_keeps_its_camera_and_landmarks_on_the_same_things(degrees):
    depth = np.arange(1, 49, dtype=np.uint16).reshape(6, 8)
    frame = Frame(None, depth, Pinhole(30, 40, 2, 1), landmarks=np.array([[5, 4]]), infrared=depth)
    after = turned(frame, degrees)
    ((x, y),) = after.landmarks
    assert after.depth_mm[y, x] == after.infrared[y, x] == depth[4, 5]
    points = frame.camera.unproject(5, 4, 100), after.camera.unproject(x, y, 100)
    before, now = (complex(*point[:2]) for point in points)
    assert now == pytest.approx(before * 1j ** (degrees // 90))


def test_sound_that_outlasts_the_picture_is_not_a_cut(tmp_path):
    with av.open(str(tmp_path / "a.wmv"), "w") as file:
        video = file.add_stream("wmv2", 25, width=64, height=48)
        sound = file.add_stream("pcm_s16le", 8000, layout="mono")
        for _ in range(5):
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.int16), layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        file.mux(sound.encode(silence))
    with open_source(tmp_path / "a.wmv") as source:
        assert (len(source), source.notes) == (5, ())
