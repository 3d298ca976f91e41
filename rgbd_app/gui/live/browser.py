"""Browsing a data set's pictures by person, session, condition and outcome."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QListView

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError
from rgbd_app.gui.live.analysis import ErrorAnalysis
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import Card, column, row
from rgbd_app.gui.widgets.text import Label, tooltip
from rgbd_app.gui.work.pictures import PictureCache
from rgbd_app.imaging.frame import Use
from rgbd_app.live.probe_results import SampleFilter
from rgbd_app.live.scene import square_picture
from rgbd_app.live.wording import tone
from rgbd_app.recognition.outcome import Outcome

Index = QModelIndex | QPersistentModelIndex

_MISTAKES = "Mistakes"
_OUTCOME_CHOICES = {
    _MISTAKES: frozenset(each for each in Outcome if each.is_mistake),
    **{each.label: frozenset([each]) for each in Outcome if each is not Outcome.NO_TEST},
}
_glyph = cache(theme.glyph_pixmap)
_SIDE = 60  # on screen; thumbnails have twice the pixels, for high-DPI screens


def label_choice(name: str, anything: str) -> QComboBox:
    """Make a list from which to pick one value of a label. Its first item is `anything`."""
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


def chosen_label(choice: QComboBox) -> str | None:
    """Return the value that is picked in a `label_choice`, or None if any value will do."""
    return choice.currentText() if choice.currentIndex() > 0 else None


class SampleList(QAbstractListModel):
    """The listed samples. Their thumbnails are read in the background as they come into view."""

    def __init__(self, session: Session, analysis: ErrorAnalysis) -> None:
        super().__init__(session)
        self._analysis = analysis
        self.samples: Sequence[Sample] = ()
        self.shown: list[int] = []
        self.pictures = PictureCache(
            session.state.tasks,
            lambda at: _thumbnail(self.samples[at], session.use),
        )
        self._use = session.use
        session.controls_changed.connect(lambda: self._follow_use(session.use))
        blank = QPixmap(2 * _SIDE, 2 * _SIDE)
        blank.fill(QColor(theme.DARK.canvas))
        self._blank = blank

    def show_samples(self, samples: Sequence[Sample], shown: list[int]) -> None:
        self.beginResetModel()
        if samples is not self.samples:
            self.pictures.clear()
        self.samples, self.shown = samples, shown
        self.endResetModel()

    def _follow_use(self, use: Use) -> None:
        if use is not self._use:
            self._use = use
            self.pictures.clear()
            self.pictures.arrived.emit()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.shown)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        position = self.shown[index.row()]
        labels, outcome = self.samples[position].labels, self._analysis.results.outcome(position)
        if role == Qt.ItemDataRole.DisplayRole:
            return labels.subject or str(position + 1)
        if role == Qt.ItemDataRole.ToolTipRole:
            parts = (labels.subject, labels.session, labels.condition, labels.file)
            return tooltip("\n".join(filter(None, (*parts, outcome and outcome.label))))
        if role != Qt.ItemDataRole.DecorationRole:
            return None
        picture = self.pictures.get(position) or self._blank
        return _untinted(_marked(picture, outcome) if outcome else picture)


def _untinted(pixmap: QPixmap) -> QIcon:
    """Make an icon that keeps its colours when selected, where Qt would turn the face blue."""
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def _thumbnail(sample: Sample, use: Use) -> np.ndarray | None:
    """Read a thumbnail. If colour and depth cannot be read together, either will do."""
    attempts = (use, Use.RGB, Use.DEPTH) if use is Use.RGBD else (use,)
    for each in attempts:
        with suppress(InputError):
            return square_picture(sample.load(each), 2 * _SIDE)
    return None


def _marked(picture: QPixmap, outcome: Outcome) -> QPixmap:
    """Return a copy of the picture with the outcome's sign in its corner."""
    glyph = "enrol"
    if outcome.is_mistake:
        glyph = "close"
    elif outcome.is_right:
        glyph = "check"
    marked, side = picture.copy(), picture.width() // 3
    corner = QRect(picture.width() - side - 2, 2, side, side)
    with QPainter(marked) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(getattr(theme.DARK, tone(outcome))))
        painter.drawEllipse(corner)
        painter.drawPixmap(corner, _glyph(glyph, theme.DARK.canvas, side))
    return marked


class Thumbnails(QListView):
    """A list that leaves Space, Left and Right to the transport, which steps through it too."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Left, Qt.Key.Key_Right):
            event.ignore()
        else:
            super().keyPressEvent(event)


class Browser(Card):
    """The filters and the list of pictures. Playing and stepping keep to the listed pictures."""

    def __init__(self, session: Session, analysis: ErrorAnalysis) -> None:
        self.list = SampleList(session, analysis)
        self.person = label_choice("Person", "Everyone")
        self.session = label_choice("Session", "Any session")
        self.condition = label_choice("Condition", "Any condition")
        self.outcome = label_choice("Outcome", "Any outcome")
        self.outcome.addItems(list(_OUTCOME_CHOICES))
        self.outcome.view().setMinimumWidth(self.outcome.view().sizeHintForColumn(0) + 30)
        self.view, self._none = Thumbnails(), Label(role="muted", wrap=True)
        labels = row(self.person, self.session, gap=4)
        choices = column(labels, row(self.condition, self.outcome, gap=4), gap=4)
        super().__init__("", choices, self._none, self.view)
        self._analysis = analysis
        self._session = session
        self.body.setContentsMargins(6, 6, 6, 6)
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
        self.setFixedWidth(4 * (_SIDE + 7) + 28)
        self._following = False
        analysis.changed.connect(self._relist)
        for choice in (self.person, self.session, self.condition, self.outcome):
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            choice.activated.connect(self._apply_filter)

    def show_samples(self, samples: Sequence[Sample]) -> None:
        fill_choice(self.person, (sample.labels.subject for sample in samples))
        fill_choice(self.condition, (sample.labels.condition for sample in samples))
        fill_choice(self.session, (sample.labels.session for sample in samples))
        self.outcome.setCurrentIndex(0)
        self.list.show_samples(samples, list(range(len(samples))))
        self._none.hide()

    def narrow(self, person: str | None, outcome: Outcome | None) -> None:
        """List only this person's pictures, if one is given, with `outcome` or else any mistake."""
        self.person.setCurrentIndex(max(self.person.findText(person or ""), 0))
        self.session.setCurrentIndex(0)
        self.condition.setCurrentIndex(0)
        self.outcome.setCurrentText(outcome.label if outcome else _MISTAKES)
        self._apply_filter()

    @property
    def filter(self) -> SampleFilter:
        person, session, condition = map(chosen_label, (self.person, self.session, self.condition))
        outcomes = _OUTCOME_CHOICES.get(self.outcome.currentText())
        return SampleFilter(person, session, condition, outcomes)

    def follow(self, position: int) -> None:
        """Select the picture that is on screen, if it is listed."""
        shown = self.list.shown
        self._following = True
        self.view.setCurrentIndex(
            self.list.index(shown.index(position) if position in shown else -1)
        )
        self._following = False

    def _apply_filter(self) -> None:
        if self.outcome.currentIndex() > 0:
            self._analysis.run()
        self._relist()
        self.view.setCurrentIndex(self.list.index(0))

    def _relist(self) -> None:
        shown = self.filter.positions(self.list.samples, self._analysis.results)
        if shown != self.list.shown and (replay := self._session.replay):
            self.list.show_samples(self.list.samples, shown)
            replay.keep_to(shown)
            self.follow(replay.position)
        self._none.setText("None so far…" if self._analysis.running else "No picture matches.")
        self._none.setVisible(not shown)
        self.view.viewport().update()

    def _go_to(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._session.set_playing(False)
            self._session.seek(self.list.shown[index.row()])
