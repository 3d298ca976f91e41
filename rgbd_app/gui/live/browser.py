"""A data set's pictures, by person and condition."""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPixmap
from PySide6.QtWidgets import QComboBox, QListView

from rgbd_app.datasets.sample import Sample
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import Card
from rgbd_app.gui.widgets.text import tooltip
from rgbd_app.gui.work.pictures import PictureCache
from rgbd_app.imaging.frame import Use
from rgbd_app.imaging.pictures import depth_picture, depth_range

Index = QModelIndex | QPersistentModelIndex

_SIDE = 60  # on screen; thumbnails have twice the pixels, for high-DPI screens


def label_choice(name: str, anything: str) -> QComboBox:
    """A list to pick one value of a label from, or `anything`."""
    choice = QComboBox()
    choice.setAccessibleName(name)
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    choice.addItem(anything)
    return choice


def fill_choice(choice: QComboBox, values: Iterable[str | None]) -> None:
    choice.setCurrentIndex(0)
    choice.model().removeRows(1, choice.count() - 1)
    choice.addItems(sorted({value for value in values if value}))
    choice.setEnabled(choice.count() > 1)


def admits(choice: QComboBox) -> Callable[[str | None], bool]:
    chosen = choice.currentText() if choice.currentIndex() > 0 else None
    return lambda value: chosen is None or value == chosen


class SampleList(QAbstractListModel):
    """Thumbnails are read in the background, as they are scrolled into view."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.samples: Sequence[Sample] = ()
        self.shown: list[int] = []
        self.pictures = PictureCache(
            session.state.tasks, lambda position: _thumbnail(self.samples[position], session.use)
        )
        blank = QPixmap(_SIDE, _SIDE)
        blank.fill(QColor(theme.DARK.canvas))
        self._blank = blank

    def show_samples(self, samples: Sequence[Sample], shown: list[int]) -> None:
        self.beginResetModel()
        if samples is not self.samples:
            self.pictures.clear()
        self.samples, self.shown = samples, shown
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.shown)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        position = self.shown[index.row()]
        labels = self.samples[position].labels
        if role == Qt.ItemDataRole.DisplayRole:
            return labels.subject or str(position + 1)
        if role == Qt.ItemDataRole.ToolTipRole:
            parts = (labels.subject, labels.session, labels.condition, labels.file)
            return tooltip("\n".join(part for part in parts if part))
        if role != Qt.ItemDataRole.DecorationRole:
            return None
        return _untinted(self.pictures.get(position) or self._blank)


def _untinted(pixmap: QPixmap) -> QIcon:
    """Qt would turn a selected face blue."""
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def _thumbnail(sample: Sample, use: Use) -> np.ndarray:
    """The middle of the picture."""
    frame = sample.load(use)
    picture = frame.color
    if picture is None:
        assert frame.depth_mm is not None
        picture = depth_picture(frame.depth_mm, *depth_range(frame.depth_mm))
    side = min(frame.shape)
    top, left = ((length - side) // 2 for length in frame.shape)
    square = picture[top : top + side, left : left + side]
    return cv2.resize(square, (2 * _SIDE, 2 * _SIDE), interpolation=cv2.INTER_AREA)


class Thumbnails(QListView):
    """Leaves the transport's keys to the transport, which moves through the same list."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Left, Qt.Key.Key_Right):
            event.ignore()
        else:
            super().keyPressEvent(event)


class Browser(Card):
    """Playing and stepping keep to the pictures that it lists."""

    def __init__(self, session: Session) -> None:
        self.list = SampleList(session)
        self.person = label_choice("Person", "Everyone")
        self.condition = label_choice("Condition", "Any condition")
        self.view = Thumbnails()
        super().__init__("Data set", self.person, self.condition, self.view)
        self._session = session
        self.body.setContentsMargins(8, 10, 8, 8)
        self.body.setSpacing(6)
        self.view.setAccessibleName("Pictures in the data set")
        self.view.setViewMode(QListView.ViewMode.IconMode)
        self.view.setMovement(QListView.Movement.Static)
        self.view.setResizeMode(QListView.ResizeMode.Adjust)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setUniformItemSizes(True)
        self.view.setProperty("role", "thumbnails")
        self.view.setIconSize(QSize(_SIDE, _SIDE))
        self.view.setGridSize(QSize(_SIDE + 7, _SIDE + self.fontMetrics().height() + 10))
        self.view.setModel(self.list)
        self.list.pictures.arrived.connect(self.view.viewport().update)
        self.view.selectionModel().currentChanged.connect(self._go_to)
        self.setFixedWidth(3 * (_SIDE + 7) + 32)
        self._following = False
        for choice in (self.person, self.condition):
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            choice.activated.connect(self._filter)

    def show_samples(self, samples: Sequence[Sample]) -> None:
        fill_choice(self.person, (sample.labels.subject for sample in samples))
        fill_choice(self.condition, (sample.labels.condition for sample in samples))
        self.list.show_samples(samples, list(range(len(samples))))

    def follow(self, position: int) -> None:
        """Select the picture that is on screen, if it is listed."""
        shown = self.list.shown
        self._following = True
        self.view.setCurrentIndex(
            self.list.index(shown.index(position) if position in shown else -1)
        )
        self._following = False

    def _filter(self) -> None:
        person, condition, samples = admits(self.person), admits(self.condition), self.list.samples
        shown = [
            position
            for position, sample in enumerate(samples)
            if person(sample.labels.subject) and condition(sample.labels.condition)
        ]
        self.list.show_samples(samples, shown)
        if replay := self._session.replay:
            replay.keep_to(shown)
        self.view.setCurrentIndex(self.list.index(0))

    def _go_to(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._session.set_playing(False)
            self._session.seek(self.list.shown[index.row()])
