"""Ordinary video files, read through PyAV as colour."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import av
import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.files import MAX_PIXELS, check_size
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.base import Reading, Replay
from rgbd_app.sources.recordings.mkv import ANY_TAGS

MAX_FRAMES = 1_000_000
# No playlist is among these, so a file cannot make FFmpeg open anything but itself.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,mjpeg,jpeg_pipe",
    "protocol_whitelist": "file",
}
_SLACK_S = 0.25  # by which a whole file's stated length may pass its last frame
_SEEK_BEYOND = 30  # frames; a shorter way forward is quicker to decode through
_SEEK_BACK = (0, 60, 600)  # frames: some formats land after the time that is asked for


class VideoReplay(Replay):
    """Frames are numbered in the order shown, so a phone's uneven rate loses and repeats none."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, path
        self._container: Any = None
        self._pictures: Iterator[Any] = iter(())
        self._held: Any = None
        self._position = -1  # the frame that was last asked for
        try:
            with _open(path) as container:
                self._index(container)
        except (av.FFmpegError, OSError) as error:
            raise SourceError(
                f"{path} is not a video that can be read; check that it was copied whole."
            ) from error

    def _index(self, container: Any) -> None:
        """Go through the packets, which decodes none."""
        if (stream := container.streams.best("video")) is None or stream.codec_context is None:
            raise SourceError(f"{self._path} has no video that can be decoded; save it as H.264.")
        decoder = stream.codec_context
        check_size(self._path, decoder.width, decoder.height)
        if decoder.format and decoder.format.name.startswith(("gray16", "grayf")):
            raise SourceError(
                f"{self._path} holds 16-bit grey, as depth does; save its frames as PNG files "
                "in a folder named depth or infrared, and open the folder above that."
            )
        stamps = []
        with suppress(av.FFmpegError):  # at the end of a file that was cut off
            for packet in container.demux(stream):
                if packet.size and not packet.is_discard:
                    stamps.append(packet.pts)
                if len(stamps) > MAX_FRAMES:
                    raise SourceError(f"{self._path} has over {MAX_FRAMES:,} frames; split it.")
        if not stamps:
            raise SourceError(f"{self._path} holds no whole frame; check that it was copied whole.")
        # An .avi keeps only the order of decoding, so its frames are counted as they come.
        self._is_counted = None in stamps or container.format.name == "avi"
        self._stamps = list(range(len(stamps))) if self._is_counted else sorted(set(stamps))
        rate = float(stream.average_rate or stream.guessed_rate or self.fps)
        self._tick_s = 1 / rate if self._is_counted else float(stream.time_base)
        steps = [later - earlier for earlier, later in pairwise(self._stamps)]
        self.fps = 1 / (median(steps) * self._tick_s) if steps else rate
        self._stream_index = stream.index
        played_s = (self._stamps[-1] - self._stamps[0]) * self._tick_s + 1 / self.fps
        stated_s = float((stream.duration or 0) * stream.time_base)
        if not stated_s and len(container.streams) == 1:  # sound may go on for longer
            stated_s = (container.duration or 0) / av.time_base
        if stated_s > played_s + _SLACK_S:
            self.notes += (f"{self.name} was cut off; playing the {len(self)} frames that it has.",)
        if len(container.streams.video) > 1:
            self.notes += (f"{self.name} has several video tracks; only the main one is played.",)

    def __len__(self) -> int:
        return len(self._stamps)

    def labels(self, index: int) -> Labels:
        return Labels(file=self.name)

    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        if not 0 <= index < len(self):
            raise IndexError(index)
        try:
            if not use.has_color:
                raise InputError(f"{self.name} has no {use.label}; use its colour instead.")
            picture = self._picture(index)
            color = np.rot90(picture.to_ndarray(format="rgb24"), round(picture.rotation / 90))
            seconds = (self._stamps[index] - self._stamps[0]) * self._tick_s
            return Reading(index, Frame(color, timestamp=seconds), self.labels(index))
        except InputError as error:
            return Reading(index, None, self.labels(index), str(error))
        except (av.FFmpegError, OSError) as error:
            self.close()
            problem = f"{self._path} cannot be read here ({error.strerror})."
            return Reading(index, None, self.labels(index), problem)

    def close(self) -> None:
        if self._container:
            self._container.close()
        self._container, self._pictures, self._held = None, iter(()), None

    def _picture(self, index: int) -> Any:
        ahead = index - self._position
        if not self._container or ahead < 0 or (ahead > _SEEK_BEYOND and not self._is_counted):
            self._seek(index)
        self._position, stamp = index, self._stamps[index]
        while self._held is not None and self._held.pts < stamp:
            self._held = next(self._pictures, None)
        if self._held is None or self._held.pts != stamp:
            raise InputError(f"This frame of {self.name} is damaged or cut short.")
        return self._held

    def _seek(self, index: int) -> None:
        """Hold a picture that is frame `index` or comes before it."""
        for back in () if self._is_counted or not self._container else _SEEK_BACK:
            with suppress(av.FFmpegError):
                stream = self._container.streams[self._stream_index]
                self._container.seek(self._stamps[max(index - back, 0)], stream=stream)
                self._start()
                if self._held is not None and self._held.pts <= self._stamps[index]:
                    return
        is_first_opening = not self._container
        self.close()
        self._container = _open(self._path)
        self._start()
        if is_first_opening and index > _SEEK_BEYOND and not self._is_counted:
            self._seek(index)

    def _start(self) -> None:
        self._pictures = self._decoded()
        self._held = next(self._pictures, None)

    def _decoded(self) -> Iterator[Any]:
        stream, count = self._container.streams[self._stream_index], 0
        if not stream.codec_context.is_open:
            stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        for packet in self._container.demux(stream):
            with suppress(av.InvalidDataError):  # that frame is then missed, and reported
                for picture in packet.decode():
                    picture.pts, count = count if self._is_counted else picture.pts, count + 1
                    if picture.pts is not None:
                        yield picture


def _open(path: Path) -> Any:
    """A path cannot be taken for an address."""
    return av.open(f"file:{path}", "r", container_options=_OPTIONS, **ANY_TAGS)
