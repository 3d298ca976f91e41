"""The large picture, with a box and a name on each face."""

from collections.abc import Sequence

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent

from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.image_view import draw_tag, tag_size
from rgbd_app.gui.widgets.keys import DepthView
from rgbd_app.imaging.frame import Box
from rgbd_app.live.wording import headline
from rgbd_app.recognition.result import FaceResult

_LONGEST_TAG = 320  # pixels
_KEEP_SHAPE = Qt.AspectRatioMode.KeepAspectRatio


class SceneView(DepthView):
    """Draws a frame with its faces, and `guidance` in large letters for the person in view."""

    def __init__(self) -> None:
        super().__init__("Colour")
        self.setAccessibleName("Camera view")
        self._pixels: np.ndarray | None = None
        self.frame_width = 1
        self.tags: list[tuple[Box, str, str]] = []
        self.guidance = ""
        self.depth_mm: np.ndarray | None = None  # for the distance under the pointer
        self._pointer: QPointF | None = None
        self.setMouseTracking(True)

    def set_image(self, pixels: np.ndarray | None, placeholder: str | None = None) -> None:
        """Show a picture. A large one is shrunk here, which takes half as long as Qt would."""
        self._pixels = pixels
        if pixels is not None:
            size = QSize(pixels.shape[1], pixels.shape[0])
            fitted = size.scaled(
                self.picture_area().size().toSize() * self.devicePixelRatio(), _KEEP_SHAPE
            )
            if not fitted.isEmpty() and fitted.width() < size.width():
                pixels = cv2.resize(pixels, (fitted.width(), fitted.height()))
        super().set_image(pixels, placeholder)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_image(self._pixels)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    @property
    def pointed_at(self) -> str:
        """The depth under the pointer, in words."""
        picture = self.image_rect()
        if self.depth_mm is None or self._pointer is None or not picture.contains(self._pointer):
            return ""
        height, width = self.depth_mm.shape
        spot = (self._pointer - picture.topLeft()) * (width / picture.width())
        x, y = min(int(spot.x()), width - 1), min(int(spot.y()), height - 1)
        depth = self.depth_mm[y, width - 1 - x if self.mirrored else x]
        return f"{depth:,.0f} mm" if depth else "No reading"

    def image_rect(self) -> QRectF:
        """Round to whole pixels, so that a picture of the right size is copied, not resampled."""
        fitted = super().image_rect()
        return QRectF(QPointF(fitted.topLeft().toPoint()), fitted.size())

    def show_faces(self, results: Sequence[FaceResult], frame_width: int) -> None:
        self.frame_width = frame_width
        self.tags = [(result.face.box, *headline(result)) for result in results]
        self.setAccessibleDescription(", ".join(text for _, text, _ in self.tags))
        self.update()

    def caption_area(self) -> QRectF:
        return self.image_rect()

    def paint_overlay(self, painter: QPainter) -> None:
        painter.save()
        super().paint_overlay(painter)
        painter.restore()
        if self._pointer is not None and (text := self.pointed_at):
            size = tag_size(painter, text)
            x = min(self._pointer.x() + 10, self.width() - size.width())
            corner = QPointF(x, max(self._pointer.y() - size.height() - 4, 0))
            draw_tag(painter, corner, text, QColor(0, 0, 0, 190), QColor("white"))
        font = self.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * 1.2)
        painter.setFont(font)
        for box, text, tone in self.tags:
            color = QColor("#e8ebf0" if tone == "muted" else getattr(theme.DARK, tone))
            self._draw_face(painter, self._placed(box.grown(1.1)), text, color)
        if self.guidance:
            self._draw_guidance(painter)

    def _placed(self, box: Box) -> QRectF:
        picture = self.image_rect()
        scale = picture.width() / self.frame_width
        left = self.frame_width - box.x - box.width if self.mirrored else box.x
        placed = QRectF(left * scale, box.y * scale, box.width * scale, box.height * scale)
        return placed.translated(picture.topLeft())

    def _draw_face(self, painter: QPainter, box: QRectF, text: str, color: QColor) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(QColor(0, 0, 0, 70), 4), QPen(color, 2)):
            painter.setPen(pen)
            painter.drawRoundedRect(box, 8, 8)
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _LONGEST_TAG)
        size = tag_size(painter, text)
        x = max(min(box.center().x() - size.width() / 2, self.width() - size.width()), 0)
        y = min(box.bottom() + 6, self.height() - size.height() - 4)
        draw_tag(painter, QPointF(x, y), text, color, QColor(theme.DARK.canvas))

    def _draw_guidance(self, painter: QPainter) -> None:
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        text = painter.boundingRect(
            QRectF(self.rect()).adjusted(30, 44, -30, 0), flags, self.guidance
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.DARK.accent))
        painter.drawRoundedRect(text.adjusted(-14, -8, 14, 8), 8, 8)
        painter.setPen(QColor("white"))
        painter.drawText(text, flags, self.guidance)
