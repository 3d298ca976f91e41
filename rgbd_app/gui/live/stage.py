"""The pictures of the Live workspace, or the reason why there are none."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gui.live.scene_view import SceneView
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.widgets.keys import DepthView, NormalsView
from rgbd_app.gui.widgets.text import tooltip
from rgbd_app.live.loop import Update

_GAP = 6


class DepthTile(DepthView):
    clicked = Signal()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class Stage(QWidget):
    """The scene, and beside it the depth, normals and canonical picture of the largest face."""

    def __init__(self) -> None:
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
        self.setLayout(row(self.scene, self._tiles, gap=_GAP))

    def show_update(self, update: Update, *, mirrored: bool, synthetic: bool) -> None:
        frame, pictures = update.frame, update.pictures
        assert frame is not None
        for view in (self.scene, self.depth_tile, self.normals, self.canonical):
            view.mirrored = mirrored
        scene, depth = pictures.scene, pictures.depth
        self.scene.caption = ("Depth" if scene else "Colour") + (
            " · synthetic" if synthetic else ""
        )
        self.scene.range_mm = scene.range_mm if scene else None
        self.scene.set_image(scene.pixels if scene else frame.color)
        self.scene.show_faces(update.results, frame.shape[1])
        self.depth_tile.range_mm = depth.range_mm if depth else None
        self.depth_tile.set_image(depth.pixels if depth else None, "No depth")
        if frame.depth_mm is None:
            lack = "Needs depth"
        else:
            lack = "No depth on the face" if update.results else "No face"
        self.normals.set_image(pictures.normals, lack)
        self.canonical.set_image(
            pictures.canonical, lack if pictures.normals is None else "Needs a lit colour image"
        )

    def clear(self) -> None:
        self.scene.show_faces([], 1)
        for view in (self.scene, self.depth_tile, self.normals, self.canonical):
            view.set_image(None, "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = min((self.height() - 2 * _GAP) // 3, self.width() // 3)
        self._tiles.setFixedWidth(max(side, 96))
