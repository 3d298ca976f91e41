"""The largest face beside its best match, and how the candidates stand against the threshold."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.face.quality import Flaw
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import Card, column
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.gui.widgets.text import ElidedLabel, Label, tooltip
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.explanation import modalities
from rgbd_app.live.frame_recognition import FrameRecognition, LiveSettings
from rgbd_app.live.loop import Update
from rgbd_app.live.wording import headline, only_ranks
from rgbd_app.recognition.result import Candidate, FaceResult, Liveness, Status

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
        self._answers: FrameRecognition | None = None
        self.show_update(None)

    def show_update(self, update: Update | None) -> None:
        """The words and scores are the present frame's. Portraits come when the face is judged."""
        answers = update.chosen_answers if update else None
        result = update.results[0] if update and update.results else None
        self.bars.show_result(result)
        self.threshold.setText(_threshold(update.settings, result) if update and result else "")
        frame = update.frame if update and update.settings.model else None
        self.liveness.setText(_liveness(frame, result) if frame else "")
        self.liveness.setVisible(bool(self.liveness.text()))
        self.warning.setText((update and update.answers and update.answers.warning) or "")
        self.warning.setVisible(bool(self.warning.text()))
        if not update or not update.frame:
            answer, reason = "No picture", "The name of whoever is in view appears here."
        elif update.error or not update.settings.model:
            answer, reason = "No answer", update.error or "Choose a model under Models."
        elif result:
            hindrance = answers.hindrance if answers else None
            answer, reason = headline(result)[0], _explanation(result, hindrance)
        else:
            answer, reason = "No face", "Face the camera from about an arm's length."
        self.answer.setText(answer)
        self.reason.setText(reason)
        if answers is not self._answers:
            self._answers = answers
            self.faces.show_faces(*((answers.probe, answers.match) if answers else (None, None)))


def _threshold(settings: LiveSettings, result: FaceResult) -> str:
    if not result.candidates or (threshold := result.candidates[0].threshold) is None:
        return ""
    return f"Threshold {threshold:.2f}, for {100 * settings.false_accept_rate:g}% false accepts"


def _liveness(frame: Frame, result: FaceResult | None) -> str:
    if frame.depth_mm is None and not frame.depth_dropped:
        return "No depth: there is no liveness check, and the face's shape is estimated."
    if result and not result.is_pending and result.liveness is Liveness.NOT_CHECKED:
        return "Liveness was not checked, so this could be a picture."
    return ""


def _explanation(result: FaceResult, hindrance: Flaw | None) -> str:
    if result.is_pending:
        return ""
    if result.is_enrolled_capture:
        return "This is the very capture that was enrolled, so a match proves nothing."
    if result.name is not None:
        probe, enrolled = result.face.use, result.candidates[0].use
        seen, kept = modalities(probe), modalities(enrolled)
        return (
            f"Recognised from {seen}."
            if probe is enrolled
            else (f"Recognised from {seen}, against a capture of {kept}.")
        )
    if hindrance and not only_ranks(result):
        return f"The view may be the cause. {hindrance.advice}"
    if result.status is Status.UNKNOWN and not only_ranks(result):
        return f"{result.reason or ''} Click Enrol to add this person.".lstrip()
    return result.reason or ""
