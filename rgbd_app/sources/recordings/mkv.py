"""Azure Kinect recordings (.mkv), read through PyAV with no SDK."""

import io
import mmap
from collections.abc import Generator, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import av

from rgbd_app.errors import SourceError
from rgbd_app.sources.raw import RawImage, Rig, StreamKind, stream_kind_of
from rgbd_app.sources.recordings.timeline import TimelineReplay, check_signature
from rgbd_app.sources.sensors.azure_calibration import (
    COLOR_MODES,
    DEPTH_MODES,
    Mode,
    read_calibration,
)

_EBML, _SEGMENT, _CLUSTER = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
_COLOR_FORMATS = {"MJPG": "MJPG", "NV12": "NV12", "YUY2": "YUY2", "BGRA": "BGRA8"}  # by FourCC
_DEPTH, _INFRARED = "Z16_BE", "Y16_BE"
# Without these options, FFmpeg decodes the first JPEG and trusts its size over the header's.
_HEADER_ONLY = {"probesize": "32", "codec_whitelist": "none"}
# A tag need not be UTF-8. PyAV 19 always allows that, and has dropped the option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_FIRST_IMAGES = 12  # enough to meet every track
_LAST_CLUSTERS = 8  # a cluster is about one capture; the very last may be cut, or hold only IMU
_LARGEST_CLUSTER = 128 << 20  # twice a 3072p BGRA capture


class NoSensorTracks(SourceError):
    """An .mkv file has no Azure Kinect tracks, so it may be an ordinary video."""


class _Stream(NamedTuple):
    format: str
    mode: Mode
    delay_s: float = 0.0


class MkvReplay(TimelineReplay):
    max_pairing_gap = 0.5  # the same as the SDK's

    def __init__(self, path: Path) -> None:
        check_signature(path, (_EBML,), "an Azure Kinect recording")
        self._path = path
        # This container stays open between seeks. A file that was cut off has no index, and FFmpeg
        # builds one as it reads.
        self._seeker: Any = None
        try:
            with _open(path) as container:
                self._by_stream = self._find_tracks(container)
                rig = self._read_rig(container)
                first = list(islice(self._demux(container), _FIRST_IMAGES))
                stated_s = container.duration and container.duration / av.time_base
            last = self._last_images()
        except (av.FFmpegError, OSError, ValueError) as error:
            raise SourceError(f"{path} is damaged before its first frame.") from error
        super().__init__(path, rig, first, last)
        if not stated_s or stated_s > self._end_s + 1 or _is_short(path):
            self.notes += (f"{path.name} was cut off; playing the {len(self)} frames that it has.",)
        # k4arecorder writes an index only for the first track that has images.
        self._indexed_stream = min(
            index
            for index, each in self._by_stream.items()
            if stream_kind_of(each.format) in self._kinds
        )

    def close(self) -> None:
        super().close()
        if self._seeker:
            self._seeker.close()
        self._seeker = None

    def _find_tracks(self, container: Any) -> dict[int, _Stream]:
        titled = {stream.metadata.get("title"): stream for stream in container.streams.video}
        color, depth = titled.get("COLOR"), titled.get("DEPTH")
        color_format = color and _COLOR_FORMATS.get(color.codec_context.codec_tag)
        if not (color_format or depth):
            raise NoSensorTracks(
                f"{self._path} has no COLOR or DEPTH track; open a recording made by k4arecorder."
            )
        if color and not color_format:
            raise SourceError(
                f"{self._path} has depth beside colour that was compressed again, which cannot be "
                "played; open the recording that k4arecorder made."
            )
        tracks = {}
        if color and color_format:
            tracks[color.index] = _Stream(color_format, self._mode(color, COLOR_MODES))
        if depth:
            delay_s = int(container.metadata.get("K4A_DEPTH_DELAY_NS", 0)) / 1e9
            mode = self._mode(depth, DEPTH_MODES)
            tracks[depth.index] = _Stream(_DEPTH, mode, delay_s)
            if infrared := titled.get("IR") or titled.get("DEPTH_IR"):
                tracks[infrared.index] = _Stream(_INFRARED, mode, delay_s)
        return tracks

    def _mode(self, stream: Any, modes: dict[str, Mode]) -> Mode:
        width, height = stream.codec_context.width, stream.codec_context.height
        for mode in modes.values():
            if mode.size == (width, height):
                return mode
        raise SourceError(
            f"{self._path} has images of {width} × {height}, which is not a mode of "
            "the Azure Kinect; record in one that is."
        )

    def _read_rig(self, container: Any) -> Rig:
        fps = round(float(container.streams[min(self._by_stream)].average_rate or 30))
        if not 1 <= fps <= 120:
            raise ValueError("no sensor's frame rate")
        modes = {stream_kind_of(each.format): each.mode for each in self._by_stream.values()}
        depth, color = modes.get(StreamKind.DEPTH), modes.get(StreamKind.COLOR)
        for attachment in container.streams.attachments:
            if attachment.name == "calibration.json":
                any_depth = depth or DEPTH_MODES["nfov"]
                try:
                    return Rig.from_registration(
                        read_calibration(attachment.data, any_depth, color), fps
                    )
                except SourceError as error:
                    raise SourceError(f"{self._path} cannot be played. {error}") from error
        if depth and color:
            self.notes += (
                f"{self._path.name} has no calibration, so its depth cannot be registered; "
                "playing the colour alone.",
            )
            self._by_stream = {i: t for i, t in self._by_stream.items() if t.mode is color}
        return Rig(fps, None)

    def _demux(self, container: Any) -> Iterator[RawImage]:
        for packet in container.demux([container.streams[index] for index in self._by_stream]):
            if packet.size and packet.pts is not None:
                track = self._by_stream[packet.stream.index]
                seconds = float(packet.pts * packet.time_base) - track.delay_s
                yield RawImage(track.format, *track.mode.size, seconds, packet)

    def _last_images(self) -> list[RawImage]:
        """Read the last few images, since a file that was cut off does not state its true length.

        The header followed by any one cluster is a valid recording, so each of the last clusters is
        read in that way.
        """
        images: list[RawImage] = []
        with (
            self._path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            header_end, end = content.find(_CLUSTER, 0, _LARGEST_CLUSTER), len(content)
            for _ in range(_LAST_CLUSTERS):
                start = content.rfind(_CLUSTER, 0, end)
                if min(start, header_end) < 0 or any(i.kind is StreamKind.DEPTH for i in images):
                    break
                piece = content[:header_end] + content[start : min(end, start + _LARGEST_CLUSTER)]
                with _open(io.BytesIO(piece)) as container:
                    images += self._demux(container)
                end = start
        return images

    def _images_from(self, seconds: float) -> Generator[RawImage, None, None]:
        try:
            if sought := self._seek(seconds):
                yield from sought
            else:
                with _open(self._path) as container:
                    yield from self._demux(container)
        except (av.FFmpegError, OSError) as error:
            raise SourceError(f"{self._path} cannot be read here ({error.strerror}).") from error

    def _seek(self, seconds: float) -> Iterator[RawImage] | None:
        """Return the images from `seconds` on, or None if the index has no entry early enough."""
        # A seek lands on an indexed image, and hides the other track's images before that one.
        earlier_s = seconds - 1 / self.fps
        if earlier_s <= self._start_s:
            return None
        self._seeker = self._seeker or _open(self._path)
        stream = self._seeker.streams[self._indexed_stream]
        try:
            self._seeker.seek(int(earlier_s / stream.time_base), stream=stream)
        except av.PermissionError:  # PyAV reports FFmpeg's general failure, -1, as this error
            return None
        images = self._demux(self._seeker)
        landed = next(images, None)
        return chain([landed], images) if landed and landed.timestamp <= seconds else None


def _is_short(path: Path) -> bool:
    """Whether the file ends before the size that its segment states."""
    with path.open("rb") as file:
        start = file.read(256)
    at = start.find(_SEGMENT) + len(_SEGMENT)
    length = 9 - start[at].bit_length()  # in EBML, each leading zero bit adds a byte
    size = int.from_bytes(start[at : at + length]) & ~(1 << 7 * length)
    return path.stat().st_size < at + length + size


def _open(source: Path | io.BytesIO) -> Any:
    """Open a file as Matroska only. The prefix `file:` stops FFmpeg taking a path for a URL."""
    name = f"file:{source}" if isinstance(source, Path) else source
    return av.open(name, "r", format="matroska", container_options=_HEADER_ONLY, **ANY_TAGS)
