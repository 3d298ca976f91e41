"""The Steps page: each step from colour to canonical face, with a shared zoom and pointer."""

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from rgbd_app.face.canonical.relit import Step
from rgbd_app.gui.inspect.head_view import HeadView
from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.gui.inspect.step_pictures import StepPictures
from rgbd_app.gui.widgets.controls import Segments, column, row
from rgbd_app.gui.widgets.image_view import draw_tag, tag_size
from rgbd_app.gui.widgets.keys import DepthView, NormalsView
from rgbd_app.gui.widgets.text import Label, tooltip

_MAX_ZOOM = 12.0
_ZOOM_STEP = 1.25


class Viewport(QObject):
    """The zoom and the pointer that all the pictures share.

    `centre` and `pointer` are in shares of a picture's width and height.
    """

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.zoom, self.centre = 1.0, QPointF(0.5, 0.5)
        self.pointer: QPointF | None = None

    def point_at(self, place: QPointF | None) -> None:
        inside = place is not None and 0 <= place.x() < 1 and 0 <= place.y() < 1
        self.pointer = place if inside else None
        self.changed.emit()

    def magnify(self, factor: float, fixed: QPointF) -> None:
        before, self.zoom = self.zoom, min(max(self.zoom * factor, 1), _MAX_ZOOM)
        self.look_at(fixed + (self.centre - fixed) * (before / self.zoom))

    def look_at(self, centre: QPointF) -> None:
        edge = 0.5 / self.zoom
        x, y = (min(max(share, edge), 1 - edge) for share in (centre.x(), centre.y()))
        self.centre = QPointF(x, y)
        self.changed.emit()

    def reset(self) -> None:
        self.magnify(0, self.centre)


class LinkedView(HeadView):
    """A picture that shows the part which `viewport` selects, and the `value` at its pointer."""

    viewport: Viewport
    value = ""
    _grabbed: QPointF | None = None

    def link(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def image_rect(self) -> QRectF:
        fitted, centre = super().image_rect(), self.viewport.centre
        size = fitted.size() * self.viewport.zoom
        offset = QPointF(centre.x() * size.width(), centre.y() * size.height())
        return QRectF(fitted.center() - offset, size)

    def paint_overlay(self, painter: QPainter) -> None:
        painter.save()
        super().paint_overlay(painter)
        painter.restore()
        if (pointer := self.viewport.pointer) is not None:
            area = self.image_rect()
            at = area.topLeft() + QPointF(pointer.x() * area.width(), pointer.y() * area.height())
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for color, width in (("black", 3.5), ("white", 1.5)):
                painter.setPen(QPen(QColor(color), width))
                painter.drawEllipse(at, 5, 5)
        if self.value:
            corner = QPointF(self.width() - tag_size(painter, self.value).width() - 6, 6)
            draw_tag(painter, corner, self.value, QColor(0, 0, 0, 190), QColor("white"))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.viewport.magnify(_ZOOM_STEP ** (event.angleDelta().y() / 120), self._place(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grabbed = self._place(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() and self._grabbed is not None:
            self.viewport.look_at(self.viewport.centre + self._grabbed - self._place(event))
        self.viewport.point_at(self._place(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.viewport.reset()

    def leaveEvent(self, event: QEvent) -> None:
        self.viewport.point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factor = {"+": _ZOOM_STEP, "=": _ZOOM_STEP, "-": 1 / _ZOOM_STEP, "0": 0}.get(event.text())
        if factor is None:
            super().keyPressEvent(event)
        else:
            self.viewport.magnify(factor, self.viewport.centre)

    def _place(self, event: QMouseEvent | QWheelEvent) -> QPointF:
        area = self.image_rect()
        offset = event.position() - area.topLeft()
        return QPointF(offset.x() / area.width(), offset.y() / area.height())


class _LinkedDepth(LinkedView, DepthView):
    pass


class _LinkedNormals(LinkedView, NormalsView):
    pass


class StepsPage(QWidget):
    hint = (
        "Point at a picture to read its values. Scroll to zoom, drag to move, double-click to fit."
    )

    def __init__(self) -> None:
        super().__init__()
        self._inspection: Inspection | None = None
        self._shown: StepPictures | None = None
        self._depth = _LinkedDepth("2  Depth")
        self.views: dict[Step, LinkedView] = {
            Step.COLOR: LinkedView("1  As captured"),
            Step.DEPTH: self._depth,
            Step.NORMALS: _LinkedNormals("3  Normals"),
            Step.SHADING: LinkedView("4  Shading"),
            Step.ALBEDO: LinkedView("5  Albedo"),
            Step.CANONICAL: LinkedView("6  Canonical"),
        }
        self.viewport = Viewport()
        self.viewport.changed.connect(self._show_values)
        self.frontal, self.paper = HeadView("7  Frontal"), LinkedView("The paper's version")
        self._normals = Segments("Normals", {"fitted": "Fitted", "measured": "Measured"})
        self._normals.chosen.connect(lambda _: self.show_inspection(self._inspection))
        self._filled = QCheckBox("Mark filled pixels")
        self._filled.setToolTip(tooltip("Tint the pixels that were mirrored, or had no colour"))
        self._filled.toggled.connect(lambda _: self.show_inspection(self._inspection))
        grid = QGridLayout()
        grid.setSpacing(4)
        for view in (*self.views.values(), self.paper):
            view.link(self.viewport)
        for place, each in enumerate([*self.views.values(), self.frontal, self.paper]):
            grid.addWidget(each, *divmod(place, 4))
        controls = row(Label("Normals"), self._normals, self._filled, None)
        self.setLayout(column(grid, controls, gap=4))

    def pictures_of(self, inspection: Inspection) -> StepPictures:
        """Return an inspection's pictures under the options that are chosen on this page."""
        measured = self._normals.current == "measured"
        return StepPictures(inspection, measured=measured, mark_filled=self._filled.isChecked())

    def show_inspection(self, inspection: Inspection | None) -> None:
        self._inspection = inspection
        self._shown = self.pictures_of(inspection) if inspection else None
        self._depth.range_mm = None
        if self._shown:
            self._show_pictures(self._shown)
        else:
            for view in (*self.views.values(), self.frontal, self.paper):
                view.set_image(None, "")
        self._show_values()

    def _show_pictures(self, shown: StepPictures) -> None:
        inspection, face = shown.inspection, shown.inspection.canonical
        self._normals.setEnabled(not face.estimated)
        self.views[Step.NORMALS].caption = f"3  Normals, {shown.normals_kind}"
        canonical = "6  Canonical, estimated" if face.estimated else "6  Canonical"
        self.views[Step.CANONICAL].caption = canonical
        for step, view in self.views.items():
            view.set_image(shown.picture(step), inspection.why_missing)
        self.frontal.set_image(shown.frontal(), inspection.why_no_frontal)
        paper = inspection.paper.against() if inspection.paper else None
        self.paper.set_image(paper, inspection.why_missing)
        if Step.DEPTH in inspection.pictures:
            self._depth.range_mm = face.depth_range_mm

    def _show_values(self) -> None:
        pointer = self.viewport.pointer
        for step, view in self.views.items():
            view.value = ""
            if self._shown and pointer is not None:
                view.value = self._shown.value_at(step, pointer.x(), pointer.y())
            view.update()
        self.paper.update()
