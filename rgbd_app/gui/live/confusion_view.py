"""Who is taken for whom, as a matrix of the people concerned."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.evaluation.mistakes import Confusion
from rgbd_app.gui.widgets import theme

_NAME_WIDTH = 56  # pixels, left of the rows and above the columns
_MOST = 24  # rows or columns; more could not be labelled


class ConfusionView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._confusions: Sequence[Confusion] = ()
        self.setMinimumSize(420, 280)
        self.setAccessibleName("Who is taken for whom")

    def show_confusions(self, confusions: Sequence[Confusion]) -> None:
        """Show `confusions`, which are sorted with the worst first."""
        self._confusions = confusions
        self.setVisible(bool(confusions))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        subjects = list(dict.fromkeys(each.subject for each in self._confusions))
        others = list(dict.fromkeys(each.other for each in self._confusions))
        rows, columns, colors = sorted(subjects[:_MOST]), sorted(others[:_MOST]), theme.colors()
        key = "Each row is taken for a column. Red: named. Amber: ranked first."
        key += f" Worst {_MOST}." if max(len(subjects), len(others)) > _MOST else ""
        width = min((self.width() - _NAME_WIDTH) / max(len(columns), 1), 36)
        height = min((self.height() - _NAME_WIDTH - 16) / max(len(rows), 1), 36)
        found, align = {each[:2]: each for each in self._confusions}, Qt.AlignmentFlag
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(10)
            painter.setFont(font)

            def name(box: QRectF, text: str, side: Qt.AlignmentFlag) -> None:
                fits = painter.fontMetrics().elidedText(
                    text, Qt.TextElideMode.ElideRight, _NAME_WIDTH - 4
                )
                painter.setPen(QColor(colors.text))
                painter.drawText(box, side | align.AlignVCenter, fits)

            for y, subject in enumerate(rows):
                top = _NAME_WIDTH + y * height
                name(QRectF(0, top, _NAME_WIDTH - 4, height), subject, align.AlignRight)
                painter.setPen(QColor(colors.window))
                for x, other in enumerate(columns):
                    cell = QRectF(_NAME_WIDTH + x * width, top, width - 1, height - 1)
                    each = found.get((subject, other))
                    color = (colors.bad if each.named else colors.warning) if each else colors.hover
                    painter.fillRect(cell, QColor(color))
                    if each:
                        painter.drawText(cell, align.AlignCenter, str(each.named + each.ranked))
            painter.setPen(QColor(colors.muted))
            painter.drawText(self.rect(), align.AlignBottom | align.AlignRight, key)
            painter.rotate(-90)
            for x, other in enumerate(columns):
                name(
                    QRectF(4 - _NAME_WIDTH, _NAME_WIDTH + x * width, _NAME_WIDTH, width),
                    other,
                    align.AlignLeft,
                )
