"""The large picture, with a box and a name on each face."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from rgbd_app.gui import theme
from rgbd_app.gui.live.wording import headline
from rgbd_app.gui.widgets.image_view import draw_tag, tag_size
from rgbd_app.gui.widgets.keys import DepthView
from rgbd_app.imaging.frame import Box
from rgbd_app.recognition.result import FaceResult

_LONGEST_TAG = 320  # pixels


class SceneView(DepthView):
    """`guidance` is for the person in front of the camera, so it is large."""

    def __init__(self) -> None:
        super().__init__("Colour")
        self.setAccessibleName("Camera view")
        self.frame_width = 1
        self.tags: list[tuple[Box, str, str]] = []
        self.guidance = ""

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
