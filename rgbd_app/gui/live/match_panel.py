"""The largest face beside its best match, and how the candidates stand against the threshold."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gui.live.wording import headline, only_ranks
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import Card, column
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.gui.widgets.text import ElidedLabel, Label, tooltip
from rgbd_app.live.answering import Answers
from rgbd_app.live.loop import Update
from rgbd_app.recognition.result import Candidate, FaceResult, Status

_ROWS = 5
_THUMBNAIL = 84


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
        self.candidates = result.candidates[:_ROWS] if result else ()
        self._named = result.name if result else None
        self.setAccessibleDescription(", ".join(f"{c.name} {c.score:.2f}" for c in self.candidates))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, metrics = theme.colors(), self.fontMetrics()
        height, names = self.height() / _ROWS, self.width() // 3
        length = self.width() - names - metrics.horizontalAdvance("-0.00") - 12
        middle = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for rank, candidate in enumerate(self.candidates):
                line = QRectF(0, rank * height, self.width(), height)
                named = candidate.name == self._named
                painter.setPen(QColor(look.text if named else look.muted))
                name = metrics.elidedText(candidate.name, Qt.TextElideMode.ElideRight, names)
                painter.drawText(line, middle, name)
                painter.drawText(
                    line, middle | Qt.AlignmentFlag.AlignRight, f"{candidate.score:.2f}"
                )
                bar = QRectF(names + 6, line.center().y() - 4, length, 8)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(look.hover))
                painter.drawRoundedRect(bar, 3, 3)
                bar.setWidth(length * min(max(candidate.score, 0), 1))
                painter.setBrush(QColor(look.good if named else look.disabled))
                painter.drawRoundedRect(bar, 3, 3)
                if candidate.threshold is not None:
                    x = bar.left() + length * min(max(candidate.threshold, 0), 1)
                    painter.fillRect(QRectF(round(x) - 1, bar.top() - 4, 2, 16), QColor(look.text))


class MatchPanel(Card):
    def __init__(self) -> None:
        super().__init__()
        self.answer = ElidedLabel(role="title")
        self.reason = Label(role="muted", wrap=True)
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.reason.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.warning = Label(role="warning", wrap=True)
        self.faces = FacePair("In view", "Best match", _THUMBNAIL)
        self.bars = CandidateBars()
        self.body.addLayout(column(self.answer, self.reason, gap=2))
        self.body.addLayout(column(self.faces, self.bars, self.warning))
        self._answers: Answers | None = None
        self.show_update(None)

    def show_update(self, update: Update | None) -> None:
        answers = update.answers if update else None
        if answers and answers is self._answers:
            return
        self._answers = answers
        result = answers.results[0] if answers and answers.results else None
        self.bars.show_result(result)
        self.warning.setText((answers and answers.warning) or "")
        self.warning.setVisible(bool(self.warning.text()))
        if not update or not update.frame:
            answer, reason = "No picture", "The name of whoever is in view appears here."
        elif update.error or not answers:
            answer, reason = "No answer", update.error or "Choose a model under Models."
        elif result:
            answer, reason = headline(result)[0], _explanation(result)
        else:
            answer, reason = "No face", "Face the camera from about an arm's length."
        self.answer.setText(answer)
        self.reason.setText(reason)
        self.faces.show_faces(
            answers.probe if answers else None, answers.match if answers else None
        )


def _explanation(result: FaceResult) -> str:
    if result.is_enrolled_capture:
        return "This is the very capture that was enrolled, so a match proves nothing."
    if result.name is not None:
        probe, enrolled = result.face.use, result.candidates[0].use
        words = {"both": "colour and depth"}
        seen, kept = (words.get(use.label, use.label) for use in (probe, enrolled))
        return (
            f"Recognised from {seen}."
            if probe is enrolled
            else (f"Recognised from {seen}, against a capture of {kept}.")
        )
    if result.status is Status.UNKNOWN and not only_ranks(result):
        return f"{result.reason or ''} Click Enrol to add this person.".lstrip()
    return result.reason or ""
