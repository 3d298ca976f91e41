"""A picture fitted to its widget, with a caption."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from rgbd_app.gui.widgets import theme

_SMALL = 120  # pixels of height, under which a caption of the usual size would hide a face


def to_qimage(pixels: np.ndarray) -> QImage:
    """Copy uint8 grey (h, w), RGB (h, w, 3) or RGBA (h, w, 4) pixels, on any thread."""
    pixels = np.ascontiguousarray(pixels)
    given, fast = {
        (): (QImage.Format.Format_Grayscale8, QImage.Format.Format_RGB32),
        (3,): (QImage.Format.Format_RGB888, QImage.Format.Format_RGB32),
        (4,): (QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32_Premultiplied),
    }[pixels.shape[2:]]
    height, width = pixels.shape[:2]
    return QImage(pixels.data, width, height, pixels.strides[0], given).convertToFormat(fast)


def to_pixmap(pixels: np.ndarray) -> QPixmap:
    return QPixmap.fromImage(to_qimage(pixels))


def draw_tag(painter: QPainter, corner: QPointF, text: str, fill: QColor, ink: QColor) -> QRectF:
    """Draw plain text on a rounded patch whose top left is `corner`, and return the patch."""
    patch = QRectF(corner, tag_size(painter, text))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(patch, 4, 4)
    painter.setPen(ink)
    painter.drawText(patch, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
    return patch


def tag_size(painter: QPainter, text: str) -> QSizeF:
    metrics = painter.fontMetrics()
    return QSizeF(metrics.horizontalAdvance(text) + 12, metrics.height() + 4)


class ImageView(QWidget):
    """Shows a picture or a placeholder text. Subclasses draw over it in `paint_overlay`."""

    def __init__(self, caption: str = "", placeholder: str = "") -> None:
        super().__init__()
        self.caption, self.placeholder = caption, placeholder
        self.image: QImage | None = None
        self.mirrored = False
        self.setAccessibleName(caption)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(48, 48)

    def sizeHint(self) -> QSize:
        return QSize(160, 160)

    def set_image(self, pixels: np.ndarray | None, placeholder: str | None = None) -> None:
        """Show `pixels` or, if it is None, the placeholder, which says why there is no picture."""
        self.image = None if pixels is None else to_qimage(pixels)
        if placeholder is not None:
            self.placeholder = placeholder
        self.update()

    def image_rect(self) -> QRectF:
        """Where the picture lies in the widget."""
        area = self.picture_area()
        if self.image is None:
            return area
        size = QSizeF(self.image.size()).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
        fitted = QRectF(QPointF(), size)
        fitted.moveCenter(area.center())
        return fitted

    def picture_area(self) -> QRectF:
        """The area that the picture is fitted into."""
        return QRectF(self.rect())

    def caption_area(self) -> QRectF:
        """The area in whose corners the caption and any legend are drawn."""
        return QRectF(self.rect())

    def paint_overlay(self, painter: QPainter) -> None:
        """Draw over the picture, in the widget's coordinates."""

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.canvas))
            painter.drawRoundedRect(self.rect(), 4, 4)
            if self.image is None:
                painter.setPen(QColor(colors.on_canvas))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(8, 8, -8, -8), flags, self.placeholder)
            else:
                self._draw_picture(painter, self.image)
                self.paint_overlay(painter)
            if self.caption:
                self._draw_caption(painter)

    def _draw_caption(self, painter: QPainter) -> None:
        font, inset = self.font(), 6
        if self.height() < _SMALL:
            font.setPointSizeF(font.pointSizeF() * 0.75)
            inset = 0
        painter.setFont(font)
        corner = self.caption_area().topLeft() + QPointF(inset, inset)
        room = self.width() - round(corner.x()) - 12
        text = painter.fontMetrics().elidedText(self.caption, Qt.TextElideMode.ElideRight, room)
        draw_tag(painter, corner, text, QColor(0, 0, 0, 150), QColor("white"))

    def _draw_picture(self, painter: QPainter, image: QImage) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if self.mirrored:
            painter.translate(self.width(), 0)
            painter.scale(-1, 1)
        painter.drawImage(self.image_rect(), image)
        painter.restore()
