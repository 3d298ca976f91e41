"""The Inspect workspace: its controls, and which page shows the study."""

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
from rgbd_app.gui.inspect.inspection import EnrolledCapture, SourceFace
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
from rgbd_app.text import counted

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
        self._pages: dict[str, StepsPage | LightingPage | ShapePage | ComparisonPage] = dict(
            zip(_PAGES, [self.steps, self.lighting, self.shape, self.comparison], strict=True)
        )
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
            self._turn_to("steps")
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
        self._chooser.chosen.connect(self._turn_to)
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
        toolbar, self._about_face = QWidget(), QWidget()
        self._about_face.setLayout(layout)
        whole = row(self._chooser, self._about_face)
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

    def _turn_to(self, key: str) -> None:
        self._chooser.select(key)
        self._state.settings.setValue("inspect/page", key)
        self.inspector.set_active(self.isVisible() and key != _MODEL)
        self._show()

    def _show_atom(self, dictionary: Use, atom: int) -> None:
        self.model.show_atom(dictionary, atom)
        self._turn_to(_MODEL)

    def _show(self) -> None:
        self._about_face.setVisible(self._chooser.current != _MODEL)
        if self._chooser.current == _MODEL:
            self._stack.setCurrentWidget(self.model)
            return
        study, shown = self.inspector.study, self._pages[self._chooser.current]
        self._show_controls()
        self._stack.setCurrentIndex(study is not None)
        self._page_stack.setCurrentWidget(shown)
        self._hint.setText(shown.hint)
        for page in self._pages.values():
            page.show_study(study if page is shown else None)
        self.light.show_study(study)
        self.codes.show_study(study)
        if study is None:
            self._empty.say(*self._why_empty())

    def _show_controls(self) -> None:
        inspector, subject, study = self.inspector, self.inspector.subject, self.inspector.study
        enrolled, faces = isinstance(subject, EnrolledCapture), len(self._state.results)
        if not inspector.held and self._faces.count() != faces:
            self._faces.clear()
            self._faces.addItems([f"Face {number + 1}" for number in range(faces)])
        self._faces.setCurrentIndex(min(inspector.face_index, self._faces.count() - 1))
        self._faces.setVisible(self._faces.count() > 1 and not enrolled)
        self._back.setVisible(enrolled)
        self._hold.setVisible(not enrolled)
        self._hold.setChecked(inspector.held)
        self._hold.setEnabled(subject is not None)
        self._steady.setVisible(not enrolled)
        self._steady.setEnabled(subject is not None)
        self._export.setEnabled(study is not None)
        seen, caption = study.subject if study else subject, inspector.owner
        if isinstance(seen, SourceFace):
            caption = ", ".join(filter(None, [seen.label, seen.file]))
            caption = caption or ("Held frame" if inspector.held else "Current frame")
        if study and study.frames > 1:
            caption += f", with the depth of {counted(study.frames, 'frame')}"
        elif study and inspector.steady and not enrolled:
            caption += "; to steady it, play or step through video"
        self._caption.setText(caption if subject else "")

    def _why_empty(self) -> tuple[str, str]:
        if self.inspector.problem:
            return "This face cannot be inspected", self.inspector.problem
        if self.inspector.subject:
            return "Relighting…", ""
        if self._state.frame is None:
            return "Nothing to inspect yet", "Open a source above, or choose an enrolled capture."
        return "No face in this frame", "Go to a frame with a face, or choose an enrolled capture."

    def _pick(self) -> None:
        gallery = self._state.gallery

        def offer(captures: list[CaptureInfo]) -> None:
            if captures:
                pick_capture(self, self._state, captures, self.show_capture)
            else:
                self._state.notify("Nobody is enrolled yet; enrol someone in Live first.")

        self._state.tasks.start(lambda _: gallery.captures(), done=offer)

    def _ask_export(self) -> None:
        if study := self.inspector.study:
            name = self.inspector.owner or study.seen.label or "face"
            ask_export(self, self._state, study, name, self.steps.chosen_steps(study))
