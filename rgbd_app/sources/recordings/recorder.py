"""Recording frames to a manifest folder, which stays readable whenever the writing stops."""

import shutil
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from rgbd_app.atomic import private_file, private_folder
from rgbd_app.datasets.manifest import MANIFEST_HEADER, MANIFEST_NAME, manifest_line
from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import SourceError
from rgbd_app.imaging.files.color import write_color
from rgbd_app.imaging.files.depth import write_depth
from rgbd_app.imaging.files.infrared import write_infrared
from rgbd_app.imaging.frame import Frame
from rgbd_app.sources.base import Reading
from rgbd_app.text import counted

RESERVE_MB = 100  # left free, so that a recording cannot starve the gallery or the system
_BACKLOG_PIXELS = 30 * 1280 * 720  # a second of 720p, about 200 MB
_LIVE_PNG_PIXELS = 640 * 480  # larger colour images cannot be compressed losslessly at sensor rate


class Recorder:
    """Writes frames into a new folder, on a thread of its own.

    Depth, infrared and a sensor's own JPEG are stored without loss. If `subject`, `session` or
    `condition` is given, it replaces that label of every frame. `limit` is the most frames to
    record.

    written, dropped: the numbers of frames that were written and lost.
    error: why the recording stopped early, or None.
    """

    def __init__(
        self,
        folder: Path,
        *,
        subject: str | None = None,
        session: str | None = None,
        condition: str | None = None,
        limit: int | None = None,
    ) -> None:
        self.folder, self._limit = Path(folder), limit
        given = {"subject": subject, "session": session, "condition": condition}
        self._labels: dict[str, Any] = {name: text for name, text in given.items() if text}
        self.written = self.dropped = self._queued = 0
        self.error: str | None = None
        try:
            private_folder(self.folder)
            if any(self.folder.iterdir()):
                raise SourceError(f"{folder} is not empty; record into a new or empty folder.")
            if self._is_nearly_full():
                raise SourceError(f"The disk of {folder} is full; free some space or use another.")
            manifest = private_file(self.folder / MANIFEST_NAME)
            self._manifest = manifest.open("w", encoding="utf-8", newline="")
        except OSError as error:
            raise SourceError(
                f"{folder} cannot be written to ({error.strerror}); choose another folder."
            ) from None
        self._changed = threading.Condition()
        self._backlog: deque[tuple[Frame, Labels, bool]] = deque()
        self._next_live_index: int | None = None
        self._closed = False
        self._encoders = ThreadPoolExecutor(3, "recorder")  # one core cannot keep up with 3 images
        self._writer = threading.Thread(target=self._write_all, name="recorder", daemon=True)
        self._writer.start()

    @property
    def is_full(self) -> bool:
        return self._queued == self._limit

    def add(self, reading: Reading, *, wait: bool = False) -> None:
        """Queue a frame. If the disk is too slow, drop it, or with `wait` block until it fits."""
        frame = reading.frame
        with self._changed:
            if wait:
                self._changed.wait_for(lambda: self._has_room() or self.error)
            if self.error or self._closed or self.is_full:
                return
            if reading.received_at is not None:  # a gap in a sensor's indices is lost frames
                self.dropped += max(reading.index - (self._next_live_index or reading.index), 0)
                self._next_live_index = reading.index + 1
            if frame is None or not self._has_room():
                self.dropped += 1
                return
            labels = replace(reading.labels, **self._labels)
            self._queued += 1
            lossless = wait or _pixels(frame) <= _LIVE_PNG_PIXELS
            self._backlog.append((frame, labels, lossless))
            self._changed.notify_all()

    def close(self) -> None:
        """Write the queued frames and finish. The caller should then check `error`."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._writer.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _has_room(self) -> bool:
        return sum(_pixels(frame) for frame, _, _ in self._backlog) < _BACKLOG_PIXELS

    def _is_nearly_full(self) -> bool:
        return shutil.disk_usage(self.folder).free < RESERVE_MB * 1e6

    def _write_all(self) -> None:
        try:
            with self._manifest, self._encoders:
                self._manifest.write(MANIFEST_HEADER)
                while queued := self._take():
                    if self._is_nearly_full():
                        self._stop("the disk is full")
                    else:
                        self._write(*queued)
        except Exception as error:  # noqa: BLE001  (any failure must reach the user)
            self._stop(f"writing failed ({getattr(error, 'strerror', None) or error})")
        if not self.written:
            with suppress(OSError):  # so that the folder can be used again
                (self.folder / MANIFEST_NAME).unlink()

    def _take(self) -> tuple[Frame, Labels, bool] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._backlog or self._closed or self.error)
            self._changed.notify_all()
            return self._backlog.popleft() if self._backlog else None

    def _stop(self, cause: str) -> None:
        with self._changed:
            self.error = (
                f"Recording stopped because {cause}; {counted(self.written, 'frame')} can be "
                f"played from {self.folder}. Free some space or use another disk."
            )
            self.dropped += len(self._backlog) + 1
            self._backlog.clear()
            self._changed.notify_all()

    def _write(self, frame: Frame, labels: Labels, lossless: bool) -> None:
        """Write a frame's files and then its row, so that every row names complete files."""
        files: dict[str, str] = {}
        writes = []

        def save(
            column: str, suffix: str, write: Callable[[Path, Any], object], content: Any
        ) -> None:
            private_folder(self.folder / column)
            files[column] = f"{column}/{self.written:06d}{suffix}"
            path = private_file(self.folder / files[column])
            writes.append(self._encoders.submit(write, path, content))

        if frame.color_jpeg:
            save("color", ".jpg", Path.write_bytes, frame.color_jpeg)
        elif frame.color is not None:
            save("color", ".png" if lossless else ".jpg", write_color, frame.color)
        if (depth := frame.depth_mm) is not None:
            save("depth", ".png" if _fits_png(depth) else ".npy", write_depth, depth)
        if frame.infrared is not None:
            save("infrared", ".png", write_infrared, frame.infrared)
        if frame.landmarks is not None:
            save("landmarks", ".txt", partial(np.savetxt, fmt="%.17g"), frame.landmarks)
        for write in writes:
            write.result()
        row = manifest_line(labels, camera=frame.camera, timestamp=frame.timestamp, **files)
        self._manifest.write(row)
        self._manifest.flush()
        self.written += 1


def _pixels(frame: Frame) -> int:
    return frame.shape[0] * frame.shape[1]


def _fits_png(depth_mm: np.ndarray) -> bool:
    return bool(depth_mm.max() < 65535) and np.array_equal(depth_mm, np.rint(depth_mm))
