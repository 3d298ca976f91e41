"""The Inspect workspace: its controls, and which page shows the inspection."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QStackedWidget, QWidget

from rgbd_app.gallery.gallery import CaptureInfo
from rgbd_app.gui.inspect.atoms_view import DICTIONARIES
from rgbd_app.gui.inspect.capture_picker import pick_capture
from rgbd_app.gui.inspect.codes_card import CodesCard
from rgbd_app.gui.inspect.comparison import ComparisonPage
from rgbd_app.gui.inspect.exporting import ask_export
from rgbd_app.gui.inspect.inspection import EnrolledCapture
from rgbd_app.gui.inspect.inspector import Inspector
from rgbd_app.gui.inspect.light_card import LightCard
from rgbd_app.gui.inspect.lighting import LightingPage
from rgbd_app.gui.inspect.model_page import ModelPage
from rgbd_app.gui.inspect.shape import ShapePage
from rgbd_app.gui.inspect.steps import StepsPage
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import GAP, Pages, Scroller, Segments, button, column, row
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.gui.widgets.text import ElidedLabel, tooltip
from rgbd_app.imaging.frame import Use

_PAGES = {"steps": "Steps", "lighting": "Relight", "shape": "3-D", "comparison": "Compare"}
_MODEL = "model"  # the page that shows the model, and needs no face
_SIDE_WIDTH = 270


class InspectWorkspace(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.inspector = inspector = Inspector(state, self)
        self.steps, self.lighting = StepsPage(), LightingPage()
        self.shape, self.comparison = ShapePage(inspector.fuse), ComparisonPage(state, inspector)
        self._pages: dict[str, StepsPage | LightingPage | ShapePage | ComparisonPage] = {
            "steps": self.steps,
            "lighting": self.lighting,
            "shape": self.shape,
            "comparison": self.comparison,
        }
        self.light, self.codes = LightCard(), CodesCard()
        self._hint, self._caption = ElidedLabel("", "muted"), ElidedLabel("", "heading")
        self._empty = EmptyState("light", "", "")
        self._page_stack, self._stack = QStackedWidget(), Pages()
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self._body())
        self.model = ModelPage(state)
        self._stack.addWidget(self.model)
        self.setLayout(column(self._toolbar(), self._stack, margin=GAP))
        inspector.changed.connect(self._show)
        dictionaries = *DICTIONARIES, Use.RGBD
        for bars, use in zip([*self.codes.bars, self.codes.agreement], dictionaries, strict=True):
            bars.chosen.connect(partial(self._show_atom, use))
        self._show()

    def show_capture(self, capture_id: int) -> None:
        if self._chooser.current == _MODEL:
            self._show_page("steps")
        self.inspector.choose_capture(capture_id)

    def shutdown(self) -> None:
        self.inspector.set_active(False)

    def showEvent(self, event: QShowEvent) -> None:
        self.inspector.set_active(self._chooser.current != _MODEL)

    def hideEvent(self, event: QHideEvent) -> None:
        self.inspector.set_active(False)

    def _toolbar(self) -> QWidget:
        inspector = self.inspector
        self._chooser = Segments("View", _PAGES | {_MODEL: "Model"})
        page = str(self._state.settings.value("inspect/page"))
        self._chooser.select(page if page in _PAGES else "steps")
        self._chooser.chosen.connect(self._show_page)
        self._faces = QComboBox()
        self._faces.setAccessibleName("Which face")
        self._faces.activated.connect(inspector.choose_frame)
        self._hold = QCheckBox("Hold")
        self._hold.setToolTip(tooltip("Keep this face while the source plays on"))
        self._hold.clicked.connect(inspector.set_held)
        self._steady = QCheckBox("Steady")
        self._steady.setToolTip(tooltip("In video, fuse the depth of the last few frames"))
        self._steady.clicked.connect(inspector.set_steady)
        self._back = button("Current Frame", inspector.choose_frame, icon="sensor")
        pick = button("Enrolled Capture…", self._pick, icon="people", tip="Ctrl+I")
        pick.setShortcut(QKeySequence("Ctrl+I"))
        self._export = button(
            "Export…", self._ask_export, icon="export", tip="PNG, PDF and PLY (Ctrl+S)"
        )
        self._export.setShortcut(QKeySequence("Ctrl+S"))
        controls = self._faces, self._hold, self._steady, self._back, pick, self._export
        layout = row(self._caption, *controls)
        self._caption.setIndent(GAP)
        layout.setStretchFactor(self._caption, 1)
        toolbar, self._face_controls = QWidget(), QWidget()
        self._face_controls.setLayout(layout)
        whole = row(self._chooser, self._face_controls)
        whole.setAlignment(self._chooser, Qt.AlignmentFlag.AlignLeft)
        whole.setStretch(1, 1)
        toolbar.setLayout(whole)
        return toolbar

    def _body(self) -> QWidget:
        for page in self._pages.values():
            self._page_stack.addWidget(page)
        cards = column(self.light, self.codes)
        cards.setStretch(0, 1)
        cards.setStretch(1, 2)
        panel, body = QWidget(), QWidget()
        panel.setLayout(cards)
        side = Scroller(panel)
        side.setFixedWidth(_SIDE_WIDTH)
        body.setLayout(column(row(self._page_stack, side), self._hint, gap=6))
        return body

    def _show_page(self, key: str) -> None:
        self._chooser.select(key)
        self._state.settings.setValue("inspect/page", key)
        self.inspector.set_active(self.isVisible() and key != _MODEL)
        self._show()

    def _show_atom(self, dictionary: Use, atom: int) -> None:
        self.model.show_atom(dictionary, atom)
        self._show_page(_MODEL)

    def _show(self) -> None:
        self._face_controls.setVisible(self._chooser.current != _MODEL)
        if self._chooser.current == _MODEL:
            self._stack.setCurrentWidget(self.model)
            return
        inspection, shown = self.inspector.inspection, self._pages[self._chooser.current]
        self._show_controls()
        self._stack.setCurrentIndex(inspection is not None)
        self._page_stack.setCurrentWidget(shown)
        self._hint.setText(shown.hint)
        for page in self._pages.values():
            page.show_inspection(inspection if page is shown else None)
        self.light.show_inspection(inspection)
        self.codes.show_inspection(inspection)
        if inspection is None:
            self._empty.say(*self.inspector.why_empty())

    def _show_controls(self) -> None:
        inspector = self.inspector
        target, inspection = inspector.target, inspector.inspection
        enrolled, faces = isinstance(target, EnrolledCapture), len(self._state.results)
        if not inspector.held and self._faces.count() != faces:
            self._faces.clear()
            self._faces.addItems([f"Face {number + 1}" for number in range(faces)])
        self._faces.setCurrentIndex(min(inspector.face_index, self._faces.count() - 1))
        self._faces.setVisible(self._faces.count() > 1 and not enrolled)
        self._back.setVisible(enrolled)
        self._hold.setVisible(not enrolled)
        self._hold.setChecked(inspector.held)
        self._hold.setEnabled(target is not None)
        self._steady.setVisible(not enrolled)
        self._steady.setEnabled(target is not None)
        self._export.setEnabled(inspection is not None)
        self._caption.setText(inspector.caption)

    def _pick(self) -> None:
        gallery = self._state.gallery

        def offer(captures: list[CaptureInfo]) -> None:
            if captures:
                pick_capture(self, self._state, captures, self.show_capture)
            else:
                self._state.notify("Nobody is enrolled yet; enrol someone in Live first.")

        self._state.tasks.start(lambda _: gallery.captures(), done=offer)

    def _ask_export(self) -> None:
        if inspection := self.inspector.inspection:
            name = self.inspector.owner or inspection.source.label or "face"
            ask_export(
                self, self._state, inspection, name, self.steps.pictures_of(inspection).names
            )
