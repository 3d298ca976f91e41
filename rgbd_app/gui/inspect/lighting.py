"""The Relight page: a wipe from the captured to the canonical face, and a movable lamp."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QWidget

from rgbd_app.face.canonical.relit import Step
from rgbd_app.gui.inspect.head_view import HeadView
from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.gui.inspect.light_card import direction_text
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import row
from rgbd_app.gui.widgets.image_view import draw_tag, tag_size, to_qimage
from rgbd_app.imaging import pictures, relighting

_KEY_MOVES = {"a": (-1, 0), "d": (1, 0), "w": (0, -1), "s": (0, 1)}  # arrows move the replay
_KEY_STEP = 0.05
_FARTHEST = 0.98  # the sine of the light's largest angle from the camera


class HandleView(HeadView):
    """A picture with a handle, which a drag or the keys W, A, S and D move.

    `handle` is in shares of the picture's width and height.
    """

    moved = Signal()

    def __init__(self, caption: str, handle: QPointF) -> None:
        super().__init__(caption)
        self.handle = handle
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def handle_position(self) -> QPointF:
        area, handle = self.image_rect(), self.handle
        return area.topLeft() + QPointF(handle.x() * area.width(), handle.y() * area.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area = self.image_rect()
        offset = event.position() - area.topLeft()
        self._move(offset.x() / area.width(), offset.y() / area.height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := _KEY_MOVES.get(event.text().lower()):
            self._move(self.handle.x() + _KEY_STEP * move[0], self.handle.y() + _KEY_STEP * move[1])
        else:
            super().keyPressEvent(event)

    def _move(self, x: float, y: float) -> None:
        self.handle = QPointF(min(max(x, 0), 1), min(max(y, 0), 1))
        self.moved.emit()
        self.update()


class WipeView(HandleView):
    """Shows its own picture to the left of the handle, and the picture `after` to the right."""

    def __init__(self) -> None:
        super().__init__("Captured", QPointF(0.5, 0.5))
        self.after: QImage | None = None
        self.setAccessibleName("Wipe between the captured and the canonical face")
        self.setCursor(Qt.CursorShape.SplitHCursor)

    def paint_overlay(self, painter: QPainter) -> None:
        super().paint_overlay(painter)
        if self.after is None:
            return
        area, x = self.image_rect(), self.handle_position().x()
        painter.save()
        painter.setClipRect(QRectF(x, 0, self.width(), self.height()))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, self.after)
        painter.restore()
        painter.setPen(QPen(QColor("white"), 1.5))
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        painter.setBrush(QColor(theme.colors().accent))
        painter.drawEllipse(QPointF(x, area.bottom() - 22), 8, 8)
        corner = QPointF(self.width() - tag_size(painter, "Canonical").width() - 6, 6)
        draw_tag(painter, corner, "Canonical", QColor(0, 0, 0, 150), QColor("white"))


class LampView(HandleView):
    """A face that is lit by a lamp. The handle moves the lamp on a dome over the picture."""

    def __init__(self) -> None:
        super().__init__("", QPointF(0.82, 0.28))
        self.setAccessibleName("The face under a light that you move")

    def angles(self) -> tuple[float, float]:
        """The lamp's azimuth and elevation in degrees."""
        x, y = 2 * self.handle.x() - 1, 1 - 2 * self.handle.y()
        shrink = _FARTHEST / max(math.hypot(x, y), _FARTHEST)
        x, y = x * shrink, y * shrink
        z = math.sqrt(1 - x * x - y * y)
        return math.degrees(math.atan2(x, z)), math.degrees(math.asin(y))

    def paint_overlay(self, painter: QPainter) -> None:
        super().paint_overlay(painter)
        painter.setPen(Qt.PenStyle.NoPen)
        for radius, opacity in ((17, 40), (12, 90), (7, 255)):
            painter.setBrush(QColor(255, 214, 110, opacity))
            painter.drawEllipse(self.handle_position(), radius, radius)


class LightingPage(QWidget):
    hint = "Drag the divider to compare, and the lamp to move the light. W, A, S and D do the same."

    def __init__(self) -> None:
        super().__init__()
        self._inspection: Inspection | None = None
        self.wipe, self.lamp = WipeView(), LampView()
        self.lamp.moved.connect(self._relight)
        self.setLayout(row(self.wipe, self.lamp, gap=4))

    def show_inspection(self, inspection: Inspection | None) -> None:
        self._inspection = inspection
        after = inspection.pictures.get(Step.CANONICAL) if inspection else None
        before = inspection.pictures[Step.COLOR] if inspection and after is not None else None
        self.wipe.after = None if after is None else to_qimage(after)
        self.wipe.set_image(before, inspection.why_missing if inspection else "")
        self._relight()

    def _relight(self) -> None:
        self.lamp.caption = f"Light {direction_text(*self.lamp.angles())}"
        if self._inspection is None:
            self.lamp.set_image(None)
            return
        canonical = self._inspection.canonical
        lit = canonical.lit_from(relighting.direction(*self.lamp.angles()))
        self.lamp.set_image(pictures.on_backdrop(lit, canonical.coverage))
