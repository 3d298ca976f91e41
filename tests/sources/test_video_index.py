import re
from fractions import Fraction

import av
import numpy as np
import pytest

from rgbd_app.sources.opening import open_source


def write_clip(path, stamps, first=0, codec="libx264", size=(64, 48), shape=1, rate=25, **options):
    """Frame n is shown at `stamps[n] / rate` seconds, and has the grey level 3 (first + n)."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate, options={"g": "6", "qmax": "3", **options})
        (stream.width, stream.height), stream.pix_fmt = size, "yuv420p"
        stream.codec_context.sample_aspect_ratio = Fraction(shape)
        for number, stamp in enumerate(stamps, first):
            grey = np.full((*size[::-1], 3), 3 * number, np.uint8)
            picture = av.VideoFrame.from_ndarray(grey, "rgb24")
            picture.pts = stamp
            file.mux(stream.encode(picture))
        file.mux(stream.encode())
    return path.read_bytes()


def played(path, times):
    """The frames, once their levels and times are found right and every seek gives the same."""
    with open_source(path) as source:
        readings = list(source)
        assert (source.notes, [each.error for each in readings]) == ((), [None] * len(times))
        frames = [each.frame for each in readings]
        assert [frame.timestamp for frame in frames] == pytest.approx(times, abs=1e-3)
        levels = [int(frame.color[8, 8, 1]) for frame in frames]
        assert levels == pytest.approx(3 * np.arange(len(times)), abs=2)
        for index in (*reversed(range(len(times))), len(times) - 1):
            assert np.array_equal(source.read(index).frame.color, frames[index].color)
    return frames


@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
def test_an_avi_with_skipped_frames_is_whole_and_keeps_its_times(tmp_path, codec):
    stamps = [*range(0, 45, 3), 60]
    write_clip(tmp_path / "a.avi", stamps, codec=codec, bf="0")
    played(tmp_path / "a.avi", np.array(stamps) / 25)


def test_an_avi_that_was_cut_off_says_so(tmp_path):
    content = write_clip(path := tmp_path / "a.avi", range(40), codec="mpeg4")
    path.write_bytes(content[: content.index(b"idx1") - 200])
    with open_source(path) as source:
        assert "cut off" in source.notes[0]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.ts", "libx264"), ("a.ts", "mpeg2video"), ("a.mpg", "mpeg2video")]
)
def test_joined_clips_play_one_after_another_each_in_its_own_size(tmp_path, name, codec):
    path, same = tmp_path / name, {"codec": codec, "bf": "2"}
    clips = [
        write_clip(path, range(14), 0, **same),
        write_clip(path, range(14), 14, size=(96, 64), **same),
        write_clip(path, range(9000, 9014), 28, shape=Fraction(4, 3), **same),
    ]
    path.write_bytes(b"".join(clips))
    frames = played(path, np.arange(42) / 25)
    assert [frame.shape for frame in frames] == [(48, 64)] * 14 + [(64, 96)] * 14 + [(48, 85)] * 14


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("options", ["open-gop=1:scenecut=0:b-adapt=0", "intra-refresh=1"])
def test_a_seek_is_right_where_a_keyframe_is_no_fresh_start(tmp_path, name, options):
    write_clip(tmp_path / name, range(20), x264opts=options)
    played(tmp_path / name, np.arange(20) / 25)


def unit(header, *parts):
    """An H.264 NAL unit. A number is in Exp-Golomb code, text is bits, and bytes are aligned."""
    bits = ""
    for part in (*parts, "1", b""):
        if isinstance(part, bytes):
            bits += "0" * (-len(bits) % 8) + "".join(f"{byte:08b}" for byte in part)
        else:
            bits += (
                part if isinstance(part, str) else f"{part + 1:0{2 * (part + 1).bit_length() - 1}b}"
            )
    payload = int(bits, 2).to_bytes(len(bits) // 8)
    return b"\0\0\0\1" + bytes([header]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def field_coded(number):
    """A 32 × 32 frame as two uncompressed field pictures, which no encoder in FFmpeg writes."""
    sequence = unit(0x67, bytes([77, 0, 30]), 0, 0, 2, 2, "0", 1, 0, "00100")
    parameters = unit(0x68, 0, 0, "00", 0, 0, 0, "000", 0, 0, 0, "000")
    blocks = (25, bytes([16 + round(3 * number * 219 / 255)] * 256 + [128] * 128)) * 2
    top = unit(0x65, 0, 7, 0, "0000", "10", number, "00", 0, *blocks)
    return sequence + parameters + top + unit(0x61, 0, 7, 0, "0000", "11", "0", 0, *blocks)


@pytest.mark.parametrize(
    ("name", "stamped"), [("a.ts", 1), ("a.ts", 2), ("a.mp4", 2), ("a.mkv", 2)]
)
def test_h264_with_a_packet_for_each_field_has_a_frame_for_each_pair(tmp_path, name, stamped):
    """`stamped` fields of each frame are given a time."""
    (raw := tmp_path / "a.h264").write_bytes(b"".join(map(field_coded, range(12))))
    with av.open(str(raw)) as fields, av.open(str(tmp_path / name), "w") as file:
        stream = file.add_stream_from_template(fields.streams.video[0])
        packets = [packet for packet in fields.demux() if packet.size]
        assert len(packets) == 24
        if stamped == 1:
            packets = [av.Packet(field_coded(number)) for number in range(12)]
        for count, packet in enumerate(packets):
            packet.stream, packet.time_base = stream, Fraction(1, 25 * stamped)
            packet.pts, packet.dts, packet.duration = count, count, 1
            file.mux(packet)
    played(tmp_path / name, np.arange(12) / 25)


def test_interlaced_frames_that_share_a_stamp_are_all_played(tmp_path):
    """A program stream stamps only the first frame in each of its packs."""
    write_clip(tmp_path / "a.mpg", range(30), flags="+ildct", bf="0")
    played(tmp_path / "a.mpg", np.arange(30) / 25)


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
@pytest.mark.parametrize("before", [8, 9, 10])
def test_a_long_pause_between_keyframes_loses_no_frame(tmp_path, codec, before):
    stamps = [*range(before), *range(500, 510)]
    write_clip(tmp_path / "a.ts", stamps, codec=codec, bf="2", g="30", sc_threshold="1000000000")
    played(tmp_path / "a.ts", np.array(stamps) / 25)


@pytest.mark.parametrize("period_s", [4, 15])
def test_a_time_lapse_is_not_taken_for_joined_clips(tmp_path, period_s):
    write_clip(tmp_path / "a.ts", range(14), rate=Fraction(1, period_s), x264opts="b-adapt=0")
    played(tmp_path / "a.ts", np.arange(14) * period_s)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_interlaced_frames_that_begin_slowly_are_not_taken_for_fields(tmp_path, name):
    stamps = [*range(0, 20, 4), *range(20, 30)]
    write_clip(tmp_path / name, stamps, flags="+ildct")
    played(tmp_path / name, np.array(stamps) / 25)


def test_a_video_whose_clock_starts_late_is_not_cut_off(tmp_path):
    write_clip(tmp_path / "a.mkv", range(100, 110))
    played(tmp_path / "a.mkv", np.arange(10) / 25)


def test_a_last_frame_that_is_held_is_not_cut_off(tmp_path):
    """A screen recording ends so if nothing moves."""
    write_clip(tmp_path / "a.mov", range(10), bf="0")
    with av.open(str(tmp_path / "a.mov")) as clip, av.open(str(tmp_path / "a.mp4"), "w") as file:
        stream = file.add_stream_from_template(clip.streams.video[0])
        packets = [packet for packet in clip.demux() if packet.size]
        packets[-1].duration *= 50
        for packet in packets:
            packet.stream = stream
            file.mux(packet)
    played(tmp_path / "a.mp4", np.arange(10) / 25)
