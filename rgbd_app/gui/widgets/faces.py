"""Faces side by side, for the user to judge whether they are one person's."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.widgets.text import ElidedLabel


class Portrait(ImageView):
    """A thumbnail, or the outline of a face where there is none."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.setFixedSize(side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image is not None:
            super().paintEvent(event)
            return
        colors, margin = theme.colors(), self.width() * 3 // 10
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.control))
            painter.drawRoundedRect(self.rect(), 4, 4)
            inside = self.rect().adjusted(margin, margin, -margin, -margin)
            painter.drawPixmap(inside, theme.glyph_pixmap("face", colors.disabled))


class FacePair(QWidget):
    """Two portraits, each over its caption."""

    def __init__(self, left: str, right: str, side: int = 112) -> None:
        super().__init__()
        self.portraits = Portrait(side), Portrait(side)
        self._captions = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        for caption in self._captions:
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
            caption.setFixedWidth(side)
        halves = (column(*half, gap=2) for half in zip(self.portraits, self._captions, strict=True))
        self.setLayout(row(None, *halves, None, gap=16))
        self.name(left, right)

    def name(self, *captions: str) -> None:
        for portrait, label, caption in zip(self.portraits, self._captions, captions, strict=True):
            label.setText(caption)
            portrait.setAccessibleName(caption)

    def show_faces(self, *pictures: np.ndarray | None) -> None:
        for portrait, picture in zip(self.portraits, pictures, strict=True):
            portrait.set_image(picture)
