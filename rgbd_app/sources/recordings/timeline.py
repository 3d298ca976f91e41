"""Numbers the frames of a recording that holds only separate images with timestamps."""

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

# How far an image may be from its frame's time, in frame periods. Over a half, so that a drifting
# clock leaves no frame empty, and under one, so that a neighbour does not fill a dropped frame.
_TOLERANCE = 0.75
_DISORDER_S = 0.5  # how far apart in a file the images of one moment may lie
_SEEK_BEYOND_S = 1.5  # for a shorter jump forward, reading on is quicker than seeking
_LFS_POINTER = b"version https://git-lfs"


class TimelineReplay(Replay):
    """A replay whose frame n is made of the images nearest to n frame periods after the first.

    Opening it therefore needs only the `first` and `last` few images of the recording.

    max_pairing_gap: the most frame periods between a depth image and its colour image.
    """

    max_pairing_gap: float

    def __init__(
        self, path: Path, rig: Rig, first: Sequence[RawImage], last: Sequence[RawImage]
    ) -> None:
        if not first:
            raise SourceError(f"{path} holds no whole frame; the recording ended as it began.")
        self._kinds = {image.kind for image in (*first, *last)}
        self.name, self.fps = path.name, rig.fps
        self._rig = replace(rig, has_depth=StreamKind.DEPTH in self._kinds)
        self._start_s, self._end_s = min(_frame_times(first)), max(_frame_times([*first, *last]))
        self._images: Generator[RawImage, None, None] | None = None
        self._buffer: list[RawImage] = []
        self._position_s = 0.0

    @abstractmethod
    def _images_from(self, seconds: float) -> Generator[RawImage, None, None]:
        """Yield every image from `seconds` on, in file order. Earlier images may come first."""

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
        self._images, self._buffer = None, []

    def _capture_at(self, seconds: float) -> RawCapture:
        tolerance_s, pairing_s = _TOLERANCE / self.fps, self.max_pairing_gap / self.fps
        self._fill_buffer(seconds - tolerance_s - pairing_s, seconds + tolerance_s)
        depth = self._nearest(StreamKind.DEPTH, seconds, tolerance_s)
        if depth:
            color = self._nearest(StreamKind.COLOR, depth.timestamp, pairing_s)
        else:
            color = self._nearest(StreamKind.COLOR, seconds, tolerance_s)
        image = depth or color
        if image is None:
            raise InputError("The recording has no image at this moment: the frame was dropped.")
        infrared = self._nearest(StreamKind.INFRARED, image.timestamp, 0.5 / self.fps)
        return RawCapture(image.timestamp, color, depth, infrared)

    def _nearest(self, kind: StreamKind, seconds: float, within_s: float) -> RawImage | None:
        near = [
            i for i in self._buffer if i.kind is kind and abs(i.timestamp - seconds) <= within_s
        ]
        return min(near, key=lambda image: abs(image.timestamp - seconds), default=None)

    def _fill_buffer(self, from_s: float, to_s: float) -> None:
        """Buffer every image between the two times, and the next image of each stream."""
        if self._images is None or not 0 <= from_s - self._position_s < _SEEK_BEYOND_S:
            self._rewind()
            self._images = self._images_from(from_s)
        self._position_s = from_s
        self._buffer = [image for image in self._buffer if image.timestamp >= from_s]
        while not self._has_passed(to_s) and (image := next(self._images, None)):
            if image.timestamp >= from_s:
                self._buffer.append(image)

    def _has_passed(self, seconds: float) -> bool:
        later = [image for image in self._buffer if image.timestamp >= seconds]
        return {image.kind for image in later} >= self._kinds or any(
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


def _frame_times(images: Sequence[RawImage]) -> list[float]:
    """Return the timestamps of the depth images, or of all the images if there is no depth."""
    depth_images = [image for image in images if image.kind is StreamKind.DEPTH]
    return [image.timestamp for image in depth_images or images]
