"""The chosen face beside its best match, and the candidates' scores against the threshold."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import Card, column
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.gui.widgets.text import ElidedLabel, Label, tooltip
from rgbd_app.live.frame_recognition import FrameRecognition
from rgbd_app.live.loop import Update
from rgbd_app.live.match_text import match_text
from rgbd_app.recognition.result import Candidate, FaceResult

_ROWS = 5
_THUMBNAIL = 72


class CandidateBars(QWidget):
    """A bar from 0 to 1 for each candidate's score, crossed by a line at its threshold."""

    def __init__(self) -> None:
        super().__init__()
        self.candidates: Sequence[Candidate] = ()
        self._named: str | None = None
        self.setAccessibleName("Candidates")
        self.setToolTip(
            tooltip(
                "Scores are similarities, not probabilities. The upright line is the threshold."
            )
        )
        self.setFixedHeight(_ROWS * (self.fontMetrics().height() + 5))

    def show_result(self, result: FaceResult | None) -> None:
        shown = (result.candidates[:_ROWS], result.name) if result else ((), None)
        if shown == (self.candidates, self._named):
            return
        self.candidates, self._named = shown
        self.setAccessibleDescription(", ".join(f"{c.name} {c.score:.2f}" for c in self.candidates))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, metrics = theme.colors(), self.fontMetrics()
        height, names = self.height() / _ROWS, self.width() // 3
        length = self.width() - names - metrics.horizontalAdvance("-0.00") - 12
        middle = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for rank, candidate in enumerate(self.candidates):
                line = QRectF(0, rank * height, self.width(), height)
                named = candidate.name == self._named
                painter.setPen(QColor(colors.text if named else colors.muted))
                name = metrics.elidedText(candidate.name, Qt.TextElideMode.ElideRight, names)
                painter.drawText(line, middle, name)
                painter.drawText(
                    line, middle | Qt.AlignmentFlag.AlignRight, f"{candidate.score:.2f}"
                )
                bar = QRectF(names + 6, line.center().y() - 4, length, 8)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colors.hover))
                painter.drawRoundedRect(bar, 3, 3)
                bar.setWidth(length * min(max(candidate.score, 0), 1))
                painter.setBrush(QColor(colors.good if named else colors.disabled))
                painter.drawRoundedRect(bar, 3, 3)
                if candidate.threshold is not None:
                    x = bar.left() + length * min(max(candidate.threshold, 0), 1)
                    painter.fillRect(
                        QRectF(round(x) - 1, bar.top() - 4, 2, 16), QColor(colors.text)
                    )


class MatchPanel(Card):
    def __init__(self) -> None:
        super().__init__()
        self.answer = ElidedLabel(role="title")
        self.reason = Label(role="muted", wrap=True)
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.reason.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.warning = Label(role="warning", wrap=True)
        self.liveness, self.threshold = Label(role="warning", wrap=True), ElidedLabel(role="muted")
        self.faces = FacePair("In view", "Best match", _THUMBNAIL)
        self.bars = CandidateBars()
        self.body.addLayout(column(self.answer, self.reason, self.liveness, gap=2))
        self.body.addLayout(column(self.faces, self.threshold, self.bars, self.warning, gap=4))
        self._recognition: FrameRecognition | None = None
        self.show_update(None)

    def show_update(self, update: Update | None) -> None:
        """Show the present frame's words and scores, and the portraits of the last recognition."""
        text = match_text(update)
        self.answer.setText(text.answer)
        self.reason.setText(text.reason)
        self.threshold.setText(text.threshold)
        for label, line in ((self.liveness, text.liveness), (self.warning, text.warning)):
            label.setText(line)
            label.setVisible(bool(line))
        self.bars.show_result(update.results[0] if update and update.results else None)
        recognition = update.chosen_recognition if update else None
        if recognition is not self._recognition:
            self._recognition = recognition
            portraits = (recognition.probe, recognition.match) if recognition else (None, None)
            self.faces.show_faces(*portraits)
