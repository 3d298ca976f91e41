"""Numbered frames from a recording that holds only timed images."""

from abc import abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import Reading, Replay
from rgbd_app.sources.decoding import decode
from rgbd_app.sources.raw import RawCapture, RawImage, Rig, StreamKind

# In frame periods. Over a half, so that a drifting clock leaves no frame empty; under one, so that
# a dropped frame is not filled by its neighbour.
_REACH = 0.75
_DISORDER_S = 0.5  # how far apart in a file the images of one moment may lie
_SEEK_BEYOND_S = 1.5  # a shorter way forward is quicker to read through
_LFS_POINTER = b"version https://git-lfs"


class TimelineReplay(Replay):
    """Frame n is the capture n periods after the first, so opening reads only the two ends.

    pairing: the most frame periods by which a colour image may miss its depth image.
    """

    pairing: float

    def __init__(
        self, path: Path, rig: Rig, first: Sequence[RawImage], last: Sequence[RawImage]
    ) -> None:
        if not first:
            raise SourceError(f"{path} holds no whole frame; the recording ended as it began.")
        self._tracks = {image.track for image in (*first, *last)}
        self.name, self.fps = path.name, rig.fps
        self._rig = replace(rig, has_depth=StreamKind.DEPTH in self._tracks)
        self._start_s, self._end_s = min(_beats(first)), max(_beats([*first, *last]))
        self._images: Generator[RawImage, None, None] | None = None
        self._held: list[RawImage] = []
        self._position_s = 0.0

    @abstractmethod
    def _images_from(self, seconds: float) -> Generator[RawImage, None, None]:
        """Every image stamped `seconds` or later, in file order. Earlier ones may come first."""

    def __len__(self) -> int:
        return round((self._end_s - self._start_s) * self.fps) + 1

    def labels(self, index: int) -> Labels:
        return Labels(file=self.name)

    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        if not 0 <= index < len(self):
            raise IndexError(index)
        try:
            capture = self._capture_at(self._start_s + index / self.fps)
            capture = replace(capture, timestamp=capture.timestamp - self._start_s)
            return Reading(index, decode(capture, self._rig, use), self.labels(index))
        except InputError as error:
            return Reading(index, None, self.labels(index), str(error))
        except SourceError as error:
            self._rewind()
            return Reading(index, None, self.labels(index), str(error))

    def close(self) -> None:
        self._rewind()

    def _rewind(self) -> None:
        if self._images:
            self._images.close()
        self._images, self._held = None, []

    def _capture_at(self, seconds: float) -> RawCapture:
        reach_s, pairing_s = _REACH / self.fps, self.pairing / self.fps
        self._hold(seconds - reach_s - pairing_s, seconds + reach_s)
        depth = self._nearest(StreamKind.DEPTH, seconds, reach_s)
        around = (depth.timestamp, pairing_s) if depth else (seconds, reach_s)
        color = self._nearest(StreamKind.COLOR, *around)
        if not (image := depth or color):
            raise InputError("The recording has no image at this moment: the frame was dropped.")
        infrared = self._nearest(StreamKind.INFRARED, image.timestamp, 0.5 / self.fps)
        return RawCapture(image.timestamp, color, depth, infrared)

    def _nearest(self, track: StreamKind, seconds: float, within_s: float) -> RawImage | None:
        near = [
            i for i in self._held if i.track is track and abs(i.timestamp - seconds) <= within_s
        ]
        return min(near, key=lambda image: abs(image.timestamp - seconds), default=None)

    def _hold(self, from_s: float, to_s: float) -> None:
        """Have in hand every image between the two times, and the next one of each track."""
        if self._images is None or not 0 <= from_s - self._position_s < _SEEK_BEYOND_S:
            self._rewind()
            self._images = self._images_from(from_s)
        self._position_s = from_s
        self._held = [image for image in self._held if image.timestamp >= from_s]
        while not self._has_passed(to_s) and (image := next(self._images, None)):
            if image.timestamp >= from_s:
                self._held.append(image)

    def _has_passed(self, seconds: float) -> bool:
        later = [image for image in self._held if image.timestamp >= seconds]
        return {image.track for image in later} >= self._tracks or any(
            image.timestamp > seconds + _DISORDER_S for image in later
        )


def check_signature(path: Path, signatures: tuple[bytes, ...], kind: str) -> None:
    """Refuse a file that does not begin as `kind` does, before a parser sees it."""
    try:
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
    except OSError as error:
        raise SourceError(f"{path} cannot be read ({error.strerror}).") from None
    if start == _LFS_POINTER:
        raise SourceError(f"{path} is only a Git LFS pointer; fetch the file with `git lfs pull`.")
    if not start.startswith(signatures):
        raise SourceError(f"{path} is not {kind}; check that it was copied whole.")


def _beats(images: Sequence[RawImage]) -> list[float]:
    """The times that frames are counted by: depth's, where there is any."""
    return [i.timestamp for i in images if i.track is StreamKind.DEPTH] or [
        i.timestamp for i in images
    ]
