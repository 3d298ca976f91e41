"""Ordinary video files, read through PyAV as colour."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import av

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.files.checks import MAX_PIXELS, check_size
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.base import Reading, Replay, median_step
from rgbd_app.sources.recordings.mkv import ANY_TAGS
from rgbd_app.sources.recordings.video_display import Display
from rgbd_app.sources.recordings.video_index import JOINABLE_FORMATS, index_video

# No playlist is among these, so a file cannot make FFmpeg open anything but itself.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,mjpeg,jpeg_pipe",
    "protocol_whitelist": "file",
}
_SLACK_S = 0.25  # a complete file's stated length may pass its last frame by this much
_SEEK_BEYOND = 30  # frames; for a shorter jump forward, decoding on is quicker than seeking
# How many keyframes early each attempt to seek aims. A seek may land late, and the decoder may
# need several frames before it gives a picture.
_SEEK_BACK = (0, 1, 8)


class VideoReplay(Replay):
    """Plays a video file as colour frames.

    Frames are numbered in the order shown and not by time, so a phone's variable frame rate neither
    loses nor repeats any.
    """

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, path
        self._container: Any = None
        self._pictures: Iterator[Any] = iter(())
        self._current: Any = None  # the last decoded picture, whose `pts` is its frame number
        self._position = -1  # the frame that was last asked for
        try:
            with _open(path) as container:
                self._index_file(container)
        except (av.FFmpegError, OSError) as error:
            raise SourceError(
                f"{path} is not a video that can be read; check that it was copied whole."
            ) from error

    def _index_file(self, container: Any) -> None:
        if (stream := container.streams.best("video")) is None or stream.codec_context is None:
            raise SourceError(f"{self._path} has no video that can be decoded; save it as H.264.")
        decoder = stream.codec_context
        check_size(self._path, decoder.width, decoder.height)
        if decoder.format and decoder.format.name.startswith(("gray16", "grayf")):
            raise SourceError(
                f"{self._path} holds 16-bit grey, as depth does; save its frames as PNG files "
                "in a folder named depth or infrared, and open the folder above that."
            )
        aspect = float(stream.sample_aspect_ratio or 1)
        shown = max(aspect, 1) * decoder.width, decoder.height / min(aspect, 1)
        check_size(self._path, *map(round, shown))
        is_overruled = stream.sample_aspect_ratio != decoder.sample_aspect_ratio
        self._display = Display(aspect if is_overruled else None)
        self._stream_index, self._index = stream.index, index_video(self._path, stream)
        rate = float(stream.average_rate or stream.guessed_rate or self.fps)
        self.fps = 1 / median_step(self._index.times, 1 / rate)
        if self._is_cut_off(container, stream):
            self.notes += (f"{self.name} was cut off; playing the {len(self)} frames that it has.",)
        if len(container.streams.video) > 1:
            self.notes += (f"{self.name} has several video tracks; only the main one is played.",)

    def _is_cut_off(self, container: Any, stream: Any) -> bool:
        if container.format.name == "avi":  # its stated length may end in skipped frames
            return _is_short_avi(self._path)
        # Joinable formats state no length, and a whole file's last frame may be held for long.
        if container.format.name in JOINABLE_FORMATS or stream.frames == len(self._index.frame_of):
            return False
        is_shared = container.format.name == "asf"  # it gives every stream the whole file's length
        stated_s = 0.0 if is_shared else float((stream.duration or 0) * stream.time_base)
        if not stated_s and len(container.streams) == 1:  # sound may go on for longer
            stated_s = ((container.duration or 0) - (container.start_time or 0)) / av.time_base
        return stated_s > self._index.times[-1] + 1 / self.fps + _SLACK_S

    def __len__(self) -> int:
        return len(self._index.times)

    def labels(self, index: int) -> Labels:
        return Labels(file=self.name)

    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        if not 0 <= index < len(self):
            raise IndexError(index)
        try:
            if not use.has_color:
                raise InputError(f"{self.name} has no {use.label}; use its colour instead.")
            color = self._display.rgb(self._picture(index))
            check_size(self._path, color.shape[1], color.shape[0])
            frame = Frame(color, timestamp=self._index.times[index])
            return Reading(index, frame, self.labels(index))
        except InputError as error:
            return Reading(index, None, self.labels(index), str(error))
        except (av.FFmpegError, OSError) as error:
            self.close()
            problem = f"{self._path} cannot be read here ({error.strerror})."
            return Reading(index, None, self.labels(index), problem)

    def close(self) -> None:
        if self._container:
            self._container.close()
        self._container, self._pictures, self._current = None, iter(()), None

    def _picture(self, index: int) -> Any:
        ahead = index - self._position
        is_far = ahead > _SEEK_BEYOND and self._keyframe(index) > self._keyframe(self._position)
        if not self._container or ahead < 0 or is_far:
            self._seek(index)
        self._position = index
        while self._current is not None and self._current.pts < index:
            self._current = next(self._pictures, None)
        if self._current is None or self._current.pts != index:
            raise InputError(f"This frame of {self.name} is damaged or cut short.")
        return self._current

    def _keyframe(self, index: int) -> int:
        """Return the number of the last keyframe at or before frame `index`, or -1 if none is."""
        frame_of = self._index.frame_of
        return bisect_right(self._index.keyframes, index, key=lambda k: frame_of[k.packet] or 0) - 1

    def _seek(self, index: int) -> None:
        """Restart decoding so that the current picture is frame `index` or an earlier one."""
        for back in _SEEK_BACK:
            if (keyframe := self._keyframe(index) - back) > 0:
                with suppress(av.FFmpegError):
                    self._start(self._packets_from(keyframe))
                    if self._current is not None and self._current.pts <= index:
                        return
        self.close()
        self._start(enumerate(self._packets()))

    def _stream(self) -> Any:
        self._container = self._container or _open(self._path)
        return self._container.streams[self._stream_index]

    def _packets(self) -> Iterator[Any]:
        stream = self._stream()
        return (packet for packet in self._container.demux(stream) if packet.size)

    def _packets_from(self, keyframe: int) -> Iterator[tuple[int, Any]]:
        """Return the numbered packets from a keyframe on, or none if seeking there fails."""
        stream, wanted = self._stream(), self._index.keyframes[keyframe]
        by_bytes = self._container.format.name in JOINABLE_FORMATS  # their times may repeat
        for landing in reversed(self._index.keyframes[keyframe - 1 : keyframe + 1]):
            offset = landing.position if by_bytes else landing.stamp
            self._container.seek(offset, stream=stream, unsupported_byte_offset=by_bytes)
            packets = self._packets()
            for packet in packets:
                if (packet.pos, packet.size) == (wanted.position, wanted.size):
                    return enumerate(chain([packet], packets), wanted.packet)
                if (packet.pos or 0) > wanted.position:
                    break
        return iter(())

    def _start(self, packets: Iterator[tuple[int, Any]]) -> None:
        self._pictures = self._numbered(self._decoded(packets))
        self._current = next(self._pictures, None)

    def _numbered(self, pictures: Iterator[Any]) -> Iterator[Any]:
        for count, picture in enumerate(pictures):
            if self._index.is_counted:
                picture.pts = count
            if picture.pts is not None:
                yield picture

    def _decoded(self, packets: Iterator[tuple[int, Any]]) -> Iterator[Any]:
        decoder, frame_of = self._stream().codec_context, self._index.frame_of
        for number, packet in packets:
            if number >= len(frame_of):  # the file has grown since it was opened
                break
            if number and number in self._index.clip_starts:
                yield from _pictures_of(decoder, None)
                decoder.flush_buffers()
            packet.pts = frame_of[number]
            yield from _pictures_of(decoder, packet)
        yield from _pictures_of(decoder, None)


def _pictures_of(decoder: Any, packet: Any) -> list[Any]:
    """Decode a packet. If it is None, return the pictures that the decoder was holding back."""
    try:
        return decoder.decode(packet)
    except av.InvalidDataError:  # that frame is then missed, and reported
        return []


def _is_short_avi(path: Path) -> bool:
    """Whether an AVI file ends before the size that its RIFF chunks state, or states no size."""
    end = 0
    with path.open("rb") as file:
        while (header := file.read(8)).startswith(b"RIFF"):
            if not (size := int.from_bytes(header[4:], "little")):
                return True
            end = file.seek(end + len(header) + size)
    return end > path.stat().st_size


def _open(path: Path) -> Any:
    """Open a video. The prefix `file:` stops FFmpeg from taking a path for a URL."""
    container = av.open(f"file:{path}", "r", container_options=_OPTIONS, **ANY_TAGS)
    for stream in container.streams.video:
        if stream.codec_context:
            stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    return container
