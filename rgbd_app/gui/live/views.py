"""The pictures of the Live workspace."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from rgbd_app.gui.live.cloud_view import CloudView
from rgbd_app.gui.live.scene_view import SceneView
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.widgets.keys import DepthView, NormalsView
from rgbd_app.gui.widgets.text import tooltip
from rgbd_app.gui.work.tasks import Tasks
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.loop import Update
from rgbd_app.live.scene import Scene

_GAP = 6


class DepthTile(DepthView):
    clicked = Signal()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class LiveViews(QWidget):
    """The large view, and beside it the depth, normals and canonical picture of the chosen face."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.scene, self.depth_tile, self.normals = SceneView(), DepthTile("Depth"), NormalsView()
        self.canonical = ImageView("Canonical")
        self.depth_tile.setCursor(Qt.CursorShape.PointingHandCursor)
        self.depth_tile.setToolTip(
            tooltip("Click to switch the large view between colour and depth")
        )
        self.canonical.setToolTip(tooltip("The face as it would look under one frontal light"))
        self._tiles = QWidget()
        self._tiles.setLayout(column(self.depth_tile, self.normals, self.canonical, gap=_GAP))
        self.cloud, self._large = CloudView(tasks), QStackedWidget()
        self._large.addWidget(self.scene)
        self._large.addWidget(self.cloud)
        self.setLayout(row(self._large, self._tiles, gap=_GAP))

    def show_update(self, update: Update, *, mirrored: bool, synthetic: bool) -> None:
        frame, pictures = update.frame, update.pictures
        assert frame is not None
        for view in (self.scene, self.cloud, self.depth_tile, self.normals, self.canonical):
            view.mirrored = mirrored
        self._show_scene(update, frame, synthetic)
        depth, estimated = pictures.depth, ", estimated" if pictures.estimated else ""
        self.normals.caption = f"Normals{estimated}"
        self.canonical.caption = ("Frontal" if update.settings.frontal else "Canonical") + estimated
        self.depth_tile.range_mm = depth.range_mm if depth else None
        self.depth_tile.set_image(depth.pixels if depth else None, "No depth")
        placeholder = "No face"
        if pictures.is_fitting:
            placeholder = "Fitting the head…"
        elif update.results:
            placeholder = "Needs depth" if frame.depth_mm is None else "No depth on the face"
        self.normals.set_image(pictures.normals, placeholder)
        if pictures.normals is not None:
            placeholder = pictures.why_no_frontal or "Needs a lit colour image"
        self.canonical.set_image(pictures.canonical, placeholder)

    def _show_scene(self, update: Update, frame: Frame, synthetic: bool) -> None:
        wanted, depth = update.settings.scene, update.pictures.scene
        is_cloud = wanted is Scene.CLOUD and frame.depth_mm is not None
        self._large.setCurrentWidget(self.cloud if is_cloud else self.scene)
        self.cloud.show_frame(frame if is_cloud else None)
        shown, pixels = (Scene.DEPTH, depth.pixels) if depth else (Scene.COLOUR, frame.color)
        if update.infrared is not None:
            shown, pixels, depth = Scene.INFRARED, update.infrared, None
        lacking = f"no {wanted}" if wanted not in (shown, Scene.COLOUR) else ""
        words = (shown.capitalize(), lacking, "synthetic" if synthetic else "")
        self.scene.caption = " · ".join(filter(None, words))
        self.scene.range_mm, self.scene.depth_mm = depth.range_mm if depth else None, frame.depth_mm
        self.scene.set_image(None if is_cloud else pixels)
        self.scene.show_faces(update.results, frame.shape[1])

    def clear(self) -> None:
        self.cloud.show_frame(None)
        self.scene.show_faces([], 1)
        for view in (self.scene, self.depth_tile, self.normals, self.canonical):
            view.set_image(None, "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = min((self.height() - 2 * _GAP) // 3, self.width() // 3)
        self._tiles.setFixedWidth(max(side, 96))
