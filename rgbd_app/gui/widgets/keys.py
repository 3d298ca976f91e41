"""Pictures of depth and of normals, each with the key to its colours."""

from functools import cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from rgbd_app.gui.widgets.image_view import ImageView, to_qimage
from rgbd_app.gui.widgets.text import tooltip
from rgbd_app.imaging import pictures

_SHADE = QColor(0, 0, 0, 150)


class DepthView(ImageView):
    """Has a scale in millimetres whenever `range_mm` is set."""

    range_mm: tuple[float, float] | None = None

    def paint_overlay(self, painter: QPainter) -> None:
        if self.range_mm is None:
            return
        _use_small_font(painter)
        line = painter.fontMetrics().height()
        area = self.caption_area().adjusted(6, 0, -6, -6)
        patch = QRectF(area.left(), area.bottom() - line - 12, min(area.width(), 200), line + 12)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_SHADE)
        painter.drawRoundedRect(patch, 4, 4)
        text = patch.adjusted(5, 1, -5, 0)
        painter.drawImage(QRectF(text.left(), patch.bottom() - 9, text.width(), 5), _ramp())
        painter.setPen(QColor("white"))
        painter.drawText(text, Qt.AlignmentFlag.AlignLeft, f"{self.range_mm[0]:.0f}")
        painter.drawText(text, Qt.AlignmentFlag.AlignRight, f"{self.range_mm[1]:.0f} mm")


class NormalsView(ImageView):
    """Has a ball in its corner, coloured as the picture is."""

    def __init__(self, caption: str = "Normals") -> None:
        super().__init__(caption)
        self.setToolTip(
            tooltip("A surface has the colour of the part of the ball that faces its way")
        )

    def paint_overlay(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        ball = QRectF(self.width() - 38, self.height() - 38, 30, 30)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_SHADE)
        painter.drawEllipse(ball.adjusted(-3, -3, 3, 3))
        painter.drawImage(ball, _ball(self.mirrored))


def _use_small_font(painter: QPainter) -> None:
    font = painter.font()
    font.setPointSizeF(font.pointSizeF() * 0.85)
    painter.setFont(font)


@cache
def _ramp() -> QImage:
    return to_qimage(pictures.depth_picture(np.linspace(1, 2, 128, dtype=np.float32)[None], 1, 2))


@cache
def _ball(mirrored: bool) -> QImage:
    normals, coverage = pictures.sphere_normals(64)
    ball = np.dstack([pictures.normals_picture(normals), (255 * coverage).astype(np.uint8)])
    return to_qimage(ball[:, ::-1] if mirrored else ball)
