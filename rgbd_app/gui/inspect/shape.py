"""The head in three dimensions, drawn without OpenGL."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.face.canonical.inspection import face_mesh
from rgbd_app.gui.inspect.study import Study
from rgbd_app.gui.widgets.controls import row
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.work.tasks import Task, Tasks
from rgbd_app.imaging.surface_mesh import SurfaceMesh

_START = (20.0, 4.0, 1.15)  # yaw, pitch and zoom
_DEGREES_PER_PIXEL = 0.5
_KEY_TURNS = {"a": (-6, 0), "d": (6, 0), "w": (0, 6), "s": (0, -6)}
_KEY_ZOOMS = {"+": 1.2, "=": 1.2, "-": 1 / 1.2}
_MOST_PIXELS = 900  # a side; beyond this the mesh has no more detail to show


class ShapePage(QWidget):
    hint = (
        "Drag to turn the head, or use W, A, S and D. Scroll to zoom, double-click to start again."
    )

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.views = [ImageView("Shape"), ImageView("With canonical colour")]
        self.yaw, self.pitch, self.zoom = _START
        self._meshes: list[SurfaceMesh | None] = [None, None]
        self._tasks, self._grabbed, self._lack = tasks, QPointF(), ""
        self._compiling: Task | None = None
        self._compiled = False
        self.setAccessibleName("The head in three dimensions")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setLayout(row(*self.views, gap=4))

    def show_study(self, study: Study | None) -> None:
        relit = study.relit if study else None
        self._lack = study.lack if study else ""
        clay = face_mesh(relit, colored=False, faded=True) if relit else None
        skin = face_mesh(relit, faded=True) if relit and relit.color is not None else None
        self._meshes = [clay, skin]
        if clay and not self._compiling:
            self._compiling = self._tasks.start(lambda task: _compile(clay), done=self._ready)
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

    def _ready(self, _: None) -> None:
        self._compiled = True
        self._draw()

    def _draw(self) -> None:
        for view, mesh in zip(self.views, self._meshes, strict=True):
            if mesh is None or not self._compiled:
                view.set_image(None, "Preparing the 3-D view…" if mesh else self._lack)
                continue
            from rgbd_app.imaging.turntable import draw_turned

            scale = min(self.devicePixelRatio(), _MOST_PIXELS / max(view.width(), view.height()))
            shape = round(view.height() * scale), round(view.width() * scale)
            view.set_image(draw_turned(mesh, shape, yaw=self.yaw, pitch=self.pitch, zoom=self.zoom))


def _compile(mesh: SurfaceMesh) -> None:
    """The first drawing loads the compiler, which takes too long for the Qt thread."""
    from rgbd_app.imaging.turntable import draw_turned

    draw_turned(mesh, (8, 8), yaw=0, pitch=0)
