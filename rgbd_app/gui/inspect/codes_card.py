"""The sparse codes of a face, one bar for each atom."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rgbd_app.gui.inspect.study import Study
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import Card
from rgbd_app.gui.widgets.text import tooltip


class CodeBars(QWidget):
    """Each code has its own scale. The atom under the pointer is read out."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self.code: np.ndarray | None = None
        self._absence = ""
        self.setAccessibleName(title)
        self.setMouseTracking(True)
        self.setMinimumHeight(44)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_code(self, code: np.ndarray | None, absence: str) -> None:
        self.code, self._absence = code, absence
        self.setToolTip("")
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.code is not None and 0 <= event.position().x() < self.width():
            atom = int(event.position().x() / self.width() * len(self.code))
            self.setToolTip(tooltip(f"Atom {atom + 1}: {self.code[atom]:+.4f}"))

    def paintEvent(self, event: QPaintEvent) -> None:
        look, code, line = theme.colors(), self.code, self.fontMetrics().height()
        note = self._absence if code is None else f"{np.count_nonzero(code)} of {len(code)} atoms"
        with QPainter(self) as painter:
            painter.setPen(QColor(look.text))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignLeft, self.title)
            painter.setPen(QColor(look.muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight, note)
            reach = (self.height() - line - 2) / 2
            zero = self.height() - reach
            painter.fillRect(QRectF(0, zero, self.width(), 1), QColor(look.border))
            if code is None or not code.any():
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            width = self.width() / len(code)
            for atom, height in enumerate(code / abs(code).max() * reach):
                bar = QRectF(atom * width, zero, max(width - 1, 1), -height).normalized()
                painter.fillRect(bar, QColor(look.accent if height > 0 else look.warning))


class CodesCard(Card):
    def __init__(self) -> None:
        self.bars = [CodeBars(title) for title in ("Λi  colour", "Λz  depth", "Λc  canonical")]
        super().__init__("Sparse codes", *self.bars)

    def show_study(self, study: Study | None) -> None:
        codes = study.codes if study else None
        for bars, code in zip(self.bars, codes or (None,) * 3, strict=True):
            bars.set_code(code, "not in this capture" if codes else "no model")
