"""Image files that hold many frames: animations, and the pages of a TIFF."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import ImageFile, ImageOps

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.files.checks import check_size, reading
from rgbd_app.imaging.files.color import color_of
from rgbd_app.imaging.files.opening import list_frames, open_image
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.base import Reading, Replay, median_step
from rgbd_app.sources.recordings.dataset_replay import STILLS_PER_SECOND

# Browsers show a frame for 100 ms if it states 10 ms or less, and files are made to suit them.
_UNSTATED_MS, _DEFAULT_MS = 10, 100
_PACE_FRAMES = 9  # a frame's duration is known only once it is decoded, so only a few are read


def open_frames(path: Path) -> Replay | None:
    """Open an image file that holds several frames, or return None if it is a still."""
    with open_image(path) as image:
        if len(frames := list_frames(image)) == 1:
            return None
        if image.mode[0] in "IF":
            raise SourceError(
                f"{path} holds grey of 16 bits or more, as depth does; save each frame as a file "
                "in a folder named depth or infrared, and open the folder above that."
            )
    return _Pages(path, frames) if image.format == "TIFF" else _Animation(path, frames)


class _ImageReplay(Replay):
    def __init__(self, path: Path, frames: Sequence[int]) -> None:
        self.name, self._path, self._frames = path.name, path, frames
        self._files = ExitStack()
        self._image: ImageFile.ImageFile | None = None

    @abstractmethod
    def _frame(self, index: int) -> Frame: ...

    def __len__(self) -> int:
        return len(self._frames)

    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        if not 0 <= index < len(self):
            raise IndexError(index)
        try:
            if not use.has_color:
                raise InputError(f"{self.name} has no {use.label}; use its colour instead.")
            with reading(self._path):
                return Reading(index, self._frame(index), self.labels(index))
        except InputError as error:
            self.close()
            return Reading(index, None, self.labels(index), str(error))

    def close(self) -> None:
        self._files.close()
        self._image = None

    def _opened(self) -> ImageFile.ImageFile:
        if self._image is None:
            self._image = self._files.enter_context(open_image(self._path))
        return self._image


class _Pages(_ImageReplay):
    """The pages of a TIFF. They may show different people, so they are stills and not video."""

    is_video, fps = False, STILLS_PER_SECOND

    def labels(self, index: int) -> Labels:
        return Labels(file=f"{self.name} page {index + 1}")

    def _frame(self, index: int) -> Frame:
        image = self._opened()
        image.seek(self._frames[index])
        return Frame(color_of(self._path, image))


class _Animation(_ImageReplay):
    """An animated GIF, PNG or the like.

    Each frame is drawn over those before it, so seeking backwards decodes from the start again.
    """

    def __init__(self, path: Path, frames: Sequence[int]) -> None:
        super().__init__(path, frames)
        self._position = -1
        self._starts_ms = [0.0]  # when each decoded frame starts, and then the next frame
        self._whole = len(frames)  # how many frames come before any damage
        self.read(min(len(frames), _PACE_FRAMES) - 1)
        self.close()
        self.fps = 1000 / median_step(self._starts_ms, _DEFAULT_MS)

    def labels(self, index: int) -> Labels:
        return Labels(file=self.name)

    def _frame(self, index: int) -> Frame:
        if index >= self._whole:
            raise InputError(f"This frame of {self.name} is damaged or cut short.")
        if self._image is None or index < self._position:
            self.close()
            self._position = -1
        image = self._opened()
        for number in range(self._position + 1, index + 1):
            # If decoding raises, this frame and all later ones stay marked as damaged.
            whole, self._whole = self._whole, number
            image.seek(self._frames[number])
            check_size(self._path, *image.size)
            image.load()
            self._whole, self._position = whole, number
            if number + 1 == len(self._starts_ms):
                stated_ms = image.info.get("duration", 0)
                shown_ms = stated_ms if stated_ms > _UNSTATED_MS else _DEFAULT_MS
                self._starts_ms.append(self._starts_ms[-1] + shown_ms)
        # A copy is turned upright, since the next frame is drawn over this one as it is stored.
        color = np.array(ImageOps.exif_transpose(image).convert("RGB"))
        return Frame(color, timestamp=self._starts_ms[index] / 1000)
