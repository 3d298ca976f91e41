"""The chain from colour to canonical, with one zoom and one pointer for all of it."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from rgbd_app.face.canonical.inspection import picture_of
from rgbd_app.face.canonical.relit import Step
from rgbd_app.gui.inspect.head_view import HeadView
from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.gui.widgets.controls import Segments, column, row
from rgbd_app.gui.widgets.image_view import draw_tag, tag_size
from rgbd_app.gui.widgets.keys import DepthView, NormalsView
from rgbd_app.gui.widgets.text import Label, tooltip
from rgbd_app.imaging import pictures

_MAX_ZOOM = 12.0
_ZOOM_STEP = 1.25


class Viewport(QObject):
    """`centre` and `pointer` are shares of a picture's width and height."""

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
    """Shows the part that `viewport` selects, and `value` for the place under its pointer."""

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
        self._study: Inspection | None = None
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
        self._normals.chosen.connect(lambda _: self.show_study(self._study))
        self._filled = QCheckBox("Mark filled pixels")
        self._filled.setToolTip(tooltip("Tint what comes from the other side, or had no colour"))
        self._filled.toggled.connect(lambda _: self.show_study(self._study))
        grid = QGridLayout()
        grid.setSpacing(4)
        for view in (*self.views.values(), self.paper):
            view.link(self.viewport)
        for place, each in enumerate([*self.views.values(), self.frontal, self.paper]):
            grid.addWidget(each, *divmod(place, 4))
        controls = row(Label("Normals"), self._normals, self._filled, None)
        self.setLayout(column(grid, controls, gap=4))

    def show_study(self, study: Inspection | None) -> None:
        self._study, lack = study, study.lack if study else ""
        shown, frontal = dict(study.pictures) if study else {}, study.frontal if study else None
        if study:
            face = study.canonical
            self._normals.setEnabled(not face.estimated)
            kind = "estimated" if face.estimated else self._normals.current
            self.views[Step.NORMALS].caption = f"3  Normals, {kind}"
            self.views[Step.CANONICAL].caption = "6  Canonical" + ", estimated" * face.estimated
            normals = pictures.normals_picture(self._chosen_normals(study))
            if kind == "measured":
                shown[Step.NORMALS] = pictures.on_backdrop(normals, face.coverage)
            if self._filled.isChecked() and face.filled is not None:
                filled = face.filled * face.coverage
                shown[Step.CANONICAL] = pictures.marked(shown[Step.CANONICAL], filled)
                frontal = picture_of(face, "frontal_filled")
        for step, view in self.views.items():
            view.set_image(shown.get(step), lack)
        self.frontal.set_image(
            frontal.against() if frontal else None, study.no_frontal if study else ""
        )
        self.paper.set_image(study.paper.against() if study and study.paper else None, lack)
        has_depth = study and Step.DEPTH in shown
        self._depth.range_mm = study.canonical.depth_range_mm if study and has_depth else None
        self._show_values()

    def chosen_steps(self, study: Inspection) -> list[str]:
        """The names of the pictures that this page shows of a study, in their order."""
        face = study.canonical
        measured = self._normals.current == "measured" and not face.estimated
        marked = self._filled.isChecked() and face.filled is not None
        normals = "measured_normals" if measured else "normals"
        results = ["filled", "frontal_filled"] if marked else ["canonical", "frontal"]
        return ["color", "depth", normals, "shading", "albedo", *results, "paper"]

    def _chosen_normals(self, study: Inspection) -> np.ndarray:
        face = study.canonical
        measured = face.measured_normals if self._normals.current == "measured" else None
        return face.normals if measured is None else measured

    def _show_values(self) -> None:
        study, pointer = self._study, self.viewport.pointer
        for step, view in self.views.items():
            view.value = self._value(study, step, pointer) if study and pointer is not None else ""
            view.update()
        self.paper.update()

    def _value(self, study: Inspection, step: Step, place: QPointF) -> str:
        face = study.canonical
        pixel = int(place.y() * face.shape[0]), int(place.x() * face.shape[1])
        if step not in study.pictures or not face.mask[pixel]:
            return ""
        match step:
            case Step.DEPTH:
                return f"{face.points_mm[pixel][2]:.1f} mm"
            case Step.NORMALS:
                return "{:+.2f} {:+.2f} {:+.2f}".format(*self._chosen_normals(study)[pixel])
            case Step.SHADING:
                return "{:.2f} {:.2f} {:.2f}".format(*getattr(face, step)[pixel])
        return "RGB {} {} {}".format(*getattr(face, step)[pixel])
