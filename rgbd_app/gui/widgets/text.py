"""Labels and tooltips that show a name as plain text, even if it looks like markup."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget


def tooltip(text: str) -> str:
    """Escape text for a tooltip, in which Qt would otherwise interpret HTML."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """Escape text for a button, tab or menu item, where "&" would mark a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")


def set_role(widget: QWidget, role: str, key: str = "role") -> None:
    """Set the property by which the style sheet styles a widget, and restyle it."""
    if widget.property(key) != role:
        widget.setProperty(key, role)
        widget.style().polish(widget)
        widget.update()


class Label(QLabel):
    """A label of plain text. Its role may be title, heading, muted, good, warning, bad or badge."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        self.setProperty("role", role)


class ElidedLabel(Label):
    """One line of plain text that ends in "…" rather than widen its window."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, area.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, text)
