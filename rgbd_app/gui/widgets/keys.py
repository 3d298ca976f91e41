"""Pictures of depth and of normals, each with a legend for its colours."""

from functools import cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from rgbd_app.gui.widgets.image_view import ImageView, to_qimage
from rgbd_app.gui.widgets.text import tooltip
from rgbd_app.imaging import pictures

_SHADE = QColor(0, 0, 0, 150)


class DepthView(ImageView):
    """A depth picture with a scale in millimetres beneath it, whenever `range_mm` is set."""

    range_mm: tuple[float, float] | None = None

    def picture_area(self) -> QRectF:
        strip = self.fontMetrics().height() if self.range_mm else 0
        return QRectF(self.rect()).adjusted(0, 0, 0, -strip)

    def paint_overlay(self, painter: QPainter) -> None:
        if self.range_mm is None:
            return
        _use_small_font(painter)
        top, width = self.image_rect().bottom(), min(self.width() - 8, 240)
        strip = QRectF((self.width() - width) / 2, top, width, self.fontMetrics().height())
        near, far = f"{self.range_mm[0]:.0f}", f"{self.range_mm[1]:.0f} mm"
        left, right = (painter.fontMetrics().horizontalAdvance(end) + 4 for end in (near, far))
        ramp = QRectF(strip.left() + left, strip.center().y() - 2, max(width - left - right, 0), 5)
        painter.drawImage(ramp, _ramp())
        painter.setPen(QColor("white"))
        painter.drawText(strip, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, near)
        painter.drawText(strip, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, far)


class NormalsView(ImageView):
    """A picture of normals, with a ball in the same colours as its legend."""

    def __init__(self, caption: str = "Normals") -> None:
        super().__init__(caption)
        self.setToolTip(
            tooltip("A surface has the same colour as the part of the ball that faces the same way")
        )

    def paint_overlay(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        side = min(self.height() // 5, 30)
        ball = QRectF(self.width() - side - 6, self.height() - side - 6, side, side)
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
