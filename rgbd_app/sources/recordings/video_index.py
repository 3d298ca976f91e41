"""Which frames a video file has, when each is shown, and where decoding can begin."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av

from rgbd_app.errors import SourceError
from rgbd_app.sources.base import median_step

MAX_FRAMES = 1_000_000
JOINABLE_FORMATS = ("mpegts", "mpeg")  # one such file can be appended to another
_JUMP_S = 10  # in those formats, a longer gap before a keyframe is another clip's clock
_DISORDER_S = 1  # in a file without decoding times, times may step back this far between keyframes
_PROGRESSIVE = 1  # FFmpeg's AV_FIELD_PROGRESSIVE
_PROBED_PICTURES = 4
_SECOND_FIELD = 0.75  # of a frame's period: halfway between the next field and the next frame


class SeekPoint(NamedTuple):
    """A packet at which decoding can begin.

    packet: its number among the stream's packets.
    position, size: its place and length in the file, in bytes.
    stamp: its presentation timestamp, in ticks of the stream's time base.
    """

    packet: int
    position: int
    size: int
    stamp: int


@dataclass
class VideoIndex:
    """The frames of a video, numbered in the order shown. Packets are numbered as stored.

    times: each frame's time in seconds since the first frame.
    frame_of: for each packet, the frame that it is part of, or None if it is not shown.
    is_counted: the file has no presentation timestamps, so pictures are numbered as they are
        decoded.
    keyframes: the keyframes in the order shown. There are none if `is_counted` is true.
    clip_starts: the first packet of each clip, in a file that was joined from several.
    """

    times: list[float] = field(default_factory=list)
    frame_of: list[int | None] = field(default_factory=list)
    is_counted: bool = False
    keyframes: list[SeekPoint] = field(default_factory=list)
    clip_starts: set[int] = field(default_factory=set)


@dataclass
class _Clip:
    """A run of packets whose timestamps come from one clock.

    is_probing: whether packets are still being decoded to find the length of a frame.
    stamps: when each packet is shown, in ticks, or None if the file does not say.
    hidden: the indices in `stamps` of the packets that the file's edit list leaves out.
    probed: the stamps of the first pictures, if they are interlaced H.264 and each has one.
    """

    is_probing: bool
    stamps: list[int | None] = field(default_factory=list)
    hidden: set[int] = field(default_factory=set)
    probed: list[int] = field(default_factory=list)

    def probe(self, decoder: Any, packet: Any) -> None:
        """Decode a packet to learn a frame's length, as H.264 may have a packet for each field."""
        with suppress(av.InvalidDataError):
            for picture in decoder.decode(packet):
                if picture.pts is None or not (self.probed or picture.interlaced_frame):
                    self.probed, self.is_probing = [], False
                    return
                self.probed.append(picture.pts)
                self.is_probing = len(self.probed) < _PROBED_PICTURES


def index_video(path: Path, stream: Any) -> VideoIndex:
    """Index a video stream by reading its packets. At most a few of each clip are decoded."""
    clips, keyframes = _read_packets(path, stream)
    tick_s = float(stream.time_base)
    period_s = 1 / float(stream.average_rate or stream.guessed_rate or 30)
    decoder, format_name = stream.codec_context, stream.container.format.name
    index = VideoIndex(is_counted=format_name == "avi" and decoder.has_b_frames)
    start_s = 0.0
    for clip in clips:
        shown = [stamp for at, stamp in enumerate(clip.stamps) if at not in clip.hidden]
        # In a transport stream a second field needs no stamp, but every frame has one.
        if None in shown and not (clip.probed and format_name == "mpegts"):
            index.is_counted = True
            min_step = 0.0
            stamps = [count * period_s / tick_s for count in range(len(shown))]
        else:
            stamps = sorted({stamp for stamp in shown if stamp is not None})
            min_step = _SECOND_FIELD * min((b - a for a, b in pairwise(clip.probed)), default=0)
            if decoder.framerate:  # the first frames may be further apart than later ones
                min_step = min(min_step, _SECOND_FIELD / decoder.framerate / tick_s)
        # A stamp that follows a frame's start too closely is that frame's second field.
        starts: list[float] = []
        numbers: dict[float | None, int] = {}
        for stamp in stamps:
            if not starts or stamp - starts[-1] >= min_step:
                starts.append(stamp)
            numbers[stamp] = len(index.times) + len(starts) - 1
        index.clip_starts.add(len(index.frame_of))
        index.frame_of += map(numbers.get, clip.stamps)
        times = [start_s + (stamp - starts[0]) * tick_s for stamp in starts]
        index.times += times
        if times:
            start_s = times[-1] + median_step(times, period_s)
    if not index.times:
        raise SourceError(f"{path} holds no whole frame; check that it was copied whole.")
    if not index.is_counted:
        shown_keyframes = (key for key in keyframes if index.frame_of[key.packet] is not None)
        index.keyframes = sorted(shown_keyframes, key=lambda key: index.frame_of[key.packet] or 0)
    return index


def _read_packets(path: Path, stream: Any) -> tuple[list[_Clip], list[SeekPoint]]:
    decoder, format_name = stream.codec_context, stream.container.format.name
    is_h264 = decoder.name == "h264"
    clip = _Clip(is_probing=is_h264 and decoder.field_order != _PROGRESSIVE)
    clips = [clip]
    keyframes: list[SeekPoint] = []
    last_dts, last_position, end = None, None, 0
    with suppress(av.FFmpegError):  # raised at the end of a file that was cut off
        packets = (packet for packet in stream.container.demux(stream) if packet.size)
        for count, packet in enumerate(packets):
            if count >= MAX_FRAMES:
                raise SourceError(f"{path} has over {MAX_FRAMES:,} frames; split it.")
            if format_name in JOINABLE_FORMATS and packet.dts is not None:
                if last_dts is not None and _starts_clip(packet, packet.dts - last_dts):
                    # FFmpeg may have guessed the last frame's stamp from a later clip's clock.
                    if decoder.name.startswith("mpeg"):
                        clip.stamps = [stamp and min(stamp, end) for stamp in clip.stamps]
                    decoder.flush_buffers()
                    clip = _Clip(is_probing=is_h264)
                    clips.append(clip)
                last_dts, end = packet.dts, packet.dts + (packet.duration or 1)
            if packet.is_discard:
                clip.hidden.add(len(clip.stamps))
            # An AVI's only times are the numbers of its chunks, empty ones included.
            if format_name == "avi":
                packet.pts = packet.dts
            clip.stamps.append(packet.pts)
            if packet.is_keyframe and packet.pos not in (None, last_position):
                keyframes.append(SeekPoint(count, packet.pos, packet.size, packet.pts))
            last_position = packet.pos
            if clip.is_probing:
                clip.probe(decoder, packet)
    return clips, keyframes


def _starts_clip(packet: Any, step: int) -> bool:
    """Whether a packet that comes `step` ticks after the last one has another clip's clock."""
    if packet.is_keyframe:
        return step <= 0 or (step - (packet.duration or 0)) * packet.time_base > _JUMP_S
    return step * packet.time_base < -_DISORDER_S  # a step forward here is only a pause
