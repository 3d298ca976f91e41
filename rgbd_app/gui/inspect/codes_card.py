"""The sparse codes of a face, one bar for each atom."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import Card
from rgbd_app.gui.widgets.text import Label, tooltip

_EXPLANATION = (
    "A code gives the face as a weighted sum of the model's atoms. Click a bar to see its atom."
)


class CodeBars(QWidget):
    """A bar chart of one code, scaled to its largest weight. The tooltip gives a bar's value."""

    chosen = Signal(int)  # the atom whose bar was clicked

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self.code: np.ndarray | None = None
        self._note = ""
        self.setAccessibleName(title)
        self.setMouseTracking(True)
        self.setMinimumHeight(40)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_code(self, code: np.ndarray | None, note: str) -> None:
        self.code, self._note = code, note
        self.setToolTip("")
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.code is not None and (atom := self._atom_under(event)) is not None:
            self.setToolTip(tooltip(f"Atom {atom + 1}: {self.code[atom]:+.4f}"))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (atom := self._atom_under(event)) is not None:
            self.chosen.emit(atom)

    def _atom_under(self, event: QMouseEvent) -> int | None:
        if self.code is None or not 0 <= event.position().x() < self.width():
            return None
        return int(event.position().x() / self.width() * len(self.code))

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, code, line = theme.colors(), self.code, self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setPen(QColor(colors.text))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignLeft, self.title)
            painter.setPen(QColor(colors.muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight, self._note)
            reach = (self.height() - line - 2) / 2
            zero = self.height() - reach
            painter.fillRect(QRectF(0, zero, self.width(), 1), QColor(colors.border))
            if code is None or not code.any():
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            width = self.width() / len(code)
            for atom, height in enumerate(code / abs(code).max() * reach):
                bar = QRectF(atom * width, zero, max(width - 1, 1), -height).normalized()
                painter.fillRect(bar, QColor(colors.accent if height > 0 else colors.warning))


class CodesCard(Card):
    def __init__(self) -> None:
        self.bars = [CodeBars(title) for title in ("Λi  colour", "Λz  depth", "Λc  canonical")]
        self.agreement = CodeBars("Agreement")
        self.summary = Label("", "muted", wrap=True)
        explanation = Label(_EXPLANATION, "muted", wrap=True)
        super().__init__("Sparse codes", explanation, *self.bars, self.agreement, self.summary)

    def show_inspection(self, inspection: Inspection | None) -> None:
        codes = inspection.codes if inspection else None
        absence = "not in this capture" if codes else "no model"
        for bars, code in zip(self.bars, codes or (None,) * 3, strict=True):
            used = absence if code is None else f"{np.count_nonzero(code)} of {len(code)} atoms"
            bars.set_code(code, used)
        self.summary.clear()
        in_infrared = inspection and inspection.canonical.face.in_infrared
        self.bars[0].title = "Λi  infrared" if in_infrared else "Λi  colour"
        shares = inspection.agreement if inspection else None
        if shares is None:
            self.agreement.set_code(None, "needs colour and depth" if codes else absence)
            return
        self.agreement.set_code(shares, f"cosine {shares.sum():+.2f}")
        self.summary.setText(
            f"Mapped to the canonical atoms, colour and depth agree in sign (bars up) on "
            f"{np.count_nonzero(shares > 0)} of {len(shares)} atoms."
        )
