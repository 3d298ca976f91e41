"""Small pictures that are read in the background, as they are scrolled into view."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPixmap

from rgbd_app.errors import RgbdError
from rgbd_app.gui.widgets.image_view import to_pixmap
from rgbd_app.gui.work.tasks import Latest, Tasks

_KEPT = 1000  # a few screens of a large monitor, in under 60 MB
_BATCH = 8


class PictureCache(QObject):
    """Keeps the pictures that `read(key)` gives, as RGB pixels or None, off the Qt thread.

    The picture that was asked for last is read first, because it is the most likely to be on
    screen.
    """

    arrived = Signal()

    def __init__(self, tasks: Tasks, read: Callable[[Any], np.ndarray | None]) -> None:
        super().__init__()
        self._read, self._reading = read, Latest(tasks)
        self._kept: dict[Hashable, QPixmap | None] = {}
        self._wanted: dict[Hashable, None] = {}  # an ordered set, with the newest last

    def get(self, key: Hashable) -> QPixmap | None:
        """Return the picture if it has been read. Otherwise return None, and begin to read it."""
        if key not in self._kept:
            self._wanted.pop(key, None)
            self._wanted[key] = None
            self._read_some()
        return self._kept.get(key)

    def clear(self) -> None:
        self._reading.cancel()
        self._kept.clear()
        self._wanted.clear()

    def _read_some(self) -> None:
        if self._wanted and not self._reading.task:
            batch = list(self._wanted)[-_BATCH:]
            self._reading.start(
                lambda _: {key: self._read_or_none(key) for key in batch}, done=self._keep
            )

    def _read_or_none(self, key: Hashable) -> np.ndarray | None:
        try:
            return self._read(key)
        except RgbdError:  # one damaged picture must not hide the others
            return None

    def _keep(self, pictures: dict[Hashable, np.ndarray | None]) -> None:
        for key, pixels in pictures.items():
            del self._wanted[key]
            self._kept[key] = None if pixels is None else to_pixmap(pixels)
        while len(self._kept) > _KEPT:
            del self._kept[next(iter(self._kept))]
        self._read_some()
        self.arrived.emit()
