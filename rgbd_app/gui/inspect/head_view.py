"""A picture of a head, whose plain backdrop extends to the edges of the widget."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath

from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.imaging.pictures import BACKDROP


class HeadView(ImageView):
    def image_rect(self) -> QRectF:
        fitted = super().image_rect()
        fitted.moveBottom(self.picture_area().bottom())  # so the shoulders end at the edge
        return fitted

    def paint_overlay(self, painter: QPainter) -> None:
        whole, picture = QPainterPath(), QPainterPath()
        whole.addRoundedRect(QRectF(self.rect()), 4, 4)
        picture.addRect(self.image_rect().adjusted(1, 1, -1, 0))
        painter.fillPath(whole - picture, QColor(*BACKDROP))
        super().paint_overlay(painter)
