"""The head in three dimensions, drawn without OpenGL."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gui.inspect.head_view import HeadView
from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.gui.widgets.controls import Segments, button, column, row
from rgbd_app.gui.widgets.text import Label
from rgbd_app.imaging.relighting import direction
from rgbd_app.text import counted

_START = (20.0, 4.0, 1.0)  # yaw, pitch and zoom
_DEGREES_PER_PIXEL = 0.5
_KEY_TURNS = {"a": (-6, 0), "d": (6, 0), "w": (0, 6), "s": (0, -6)}
_KEY_ZOOMS = {"+": 1.2, "=": 1.2, "-": 1 / 1.2}
_LIGHTS = {"Front": (0, 0), "Left": (-50, 10), "Right": (50, 10), "Above": (0, 50)}
_MOST_PIXELS = 640  # along a side; a larger picture shows no more of the mesh


class ShapePage(QWidget):
    hint = (
        "Drag to turn the head, or use W, A, S and D. Scroll to zoom, double-click to start again."
    )

    def __init__(self, fuse: Callable[[], object]) -> None:
        super().__init__()
        self.views = [HeadView("Shape"), HeadView("With canonical colour")]
        self.yaw, self.pitch, self.zoom = _START
        self._inspection: Inspection | None = None
        self._grabbed = QPointF()
        self._light = Segments("Light", {name: name for name in _LIGHTS})
        self._light.chosen.connect(self._draw)
        tip = "Make one head of this person's enrolled captures, or of the last frames of video"
        controls = row(Label("Light"), self._light, None, button("Fuse Views", fuse, tip=tip))
        self.setAccessibleName("The head in three dimensions")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for view in self.views:
            view.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setLayout(column(row(*self.views, gap=4), controls, gap=4))

    def show_inspection(self, inspection: Inspection | None) -> None:
        self._inspection = inspection
        if inspection:
            source = "estimated from" if inspection.canonical.estimated else "fitted to"
            self.views[0].caption = f"Shape, {source} {counted(inspection.head.views, 'view')}"
        self._draw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grabbed = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved = (event.position() - self._grabbed) * _DEGREES_PER_PIXEL
        self._grabbed = event.position()
        self._turn(moved.x(), -moved.y())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.yaw, self.pitch, self.zoom = _START
        self._draw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._magnify(1.2 ** (event.angleDelta().y() / 120))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.text().lower()
        if key in _KEY_TURNS:
            self._turn(*_KEY_TURNS[key])
        elif key in _KEY_ZOOMS:
            self._magnify(_KEY_ZOOMS[key])
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()

    def _turn(self, right: float, up: float) -> None:
        self.yaw, self.pitch = self.yaw + right, min(max(self.pitch + up, -90), 90)
        self._draw()

    def _magnify(self, factor: float) -> None:
        self.zoom = min(max(self.zoom * factor, 0.5), 6)
        self._draw()

    def _draw(self) -> None:
        inspection, light = self._inspection, direction(*_LIGHTS[self._light.current])
        for view, clay in zip(self.views, (True, False), strict=True):
            if inspection is None or (inspection.head.seen is None and not clay):
                view.set_image(None, "Needs colour" if inspection else "")
                continue
            side = round(min(view.width(), view.height()) * self.devicePixelRatio())
            picture = inspection.head.picture(
                min(side, _MOST_PIXELS),
                yaw=self.yaw,
                pitch=self.pitch,
                zoom=self.zoom,
                light=light,
                clay=clay,
            )
            view.set_image(picture.against())
