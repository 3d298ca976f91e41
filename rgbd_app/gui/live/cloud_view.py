"""The scene as a point cloud that the user turns."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QMouseEvent, QWheelEvent

from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.work.tasks import Latest, Tasks
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.scene import cloud_centre, cloud_picture

_FIRST_VIEW = (30.0, 10.0, 1.0)  # yaw, pitch and zoom; seen from the front, a cloud looks flat
_DEGREES_PER_PIXEL = 0.4


class CloudView(ImageView):
    """Draws the cloud in the background, starting on the newest frame when the last is done."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__("Point cloud · drag to turn")
        self.setToolTip("Drag to turn, scroll to zoom, and double-click to start again")
        self._frame: Frame | None = None
        self._centre: np.ndarray | None = None  # kept, or the view would shake with the frames
        self._view, self._grip = _FIRST_VIEW, QPointF()
        self._drawing, self._stale = Latest(tasks), False

    def show_frame(self, frame: Frame | None) -> None:
        """Show a frame that has depth, or with None show nothing."""
        self._frame = frame
        if frame is None:
            self._drawing.cancel()
            self._centre = None
            self.set_image(None)
        self._draw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._grip = (event.position() - self._grip) * _DEGREES_PER_PIXEL, event.position()
        yaw, pitch, zoom = self._view
        yaw += -moved.x() if self.mirrored else moved.x()
        self._view = (min(max(yaw, -90), 90), min(max(pitch + moved.y(), -90), 90), zoom)
        self._draw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        yaw, pitch, zoom = self._view
        self._view = (yaw, pitch, min(max(zoom * 1.001 ** event.angleDelta().y(), 0.25), 4))
        self._draw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._view, self._centre = _FIRST_VIEW, None
        self._draw()

    def _draw(self) -> None:
        frame, kept, (yaw, pitch, zoom) = self._frame, self._centre, self._view
        self._stale = bool(self._drawing.task)
        if frame is None or self._stale:
            return

        def work(_: object) -> tuple[np.ndarray, np.ndarray]:
            centre = cloud_centre(frame) if kept is None else kept
            return centre, cloud_picture(frame, centre, yaw=yaw, pitch=pitch, zoom=zoom)

        def done(drawn: tuple[np.ndarray, np.ndarray]) -> None:
            if self._centre is kept:
                self._centre = drawn[0]
            self.set_image(drawn[1])
            if self._stale:
                self._draw()

        self._drawing.start(work, done=done)
