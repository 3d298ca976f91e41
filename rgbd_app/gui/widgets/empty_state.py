"""What a view shows when it has nothing to show: why, and what to do next."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QLabel, QWidget

from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.text import Label


class EmptyState(QWidget):
    def __init__(self, icon: str, title: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        self._icon, self._picture = icon, QLabel()
        self.title, self.text = Label(title, "title", wrap=True), Label(text, "muted", wrap=True)
        for label in (self._picture, self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = QWidget()
        middle.setMaximumWidth(520)
        actions = row(None, *buttons, None, margin=6)
        middle.setLayout(column(None, self._picture, self.title, self.text, actions, None))
        self.setLayout(row(middle, margin=16))
        self._draw_icon()

    def say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._draw_icon()

    def _draw_icon(self) -> None:
        pixmap = theme.glyph_pixmap(self._icon, theme.colors().disabled, 112)
        pixmap.setDevicePixelRatio(2)
        self._picture.setPixmap(pixmap)
