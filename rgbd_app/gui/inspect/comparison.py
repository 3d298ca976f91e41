"""Two faces side by side: their pictures, where they differ, and whether they are one person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from rgbd_app.face.canonical.relit import Step
from rgbd_app.gui.inspect import verdict
from rgbd_app.gui.inspect.head_view import HeadView
from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.gui.inspect.inspector import Inspector
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.preferences import Preferences
from rgbd_app.gui.widgets.controls import Scroller, button, column, row
from rgbd_app.gui.widgets.text import ElidedLabel, Label, set_role
from rgbd_app.gui.work.tasks import Latest

if TYPE_CHECKING:
    from rgbd_app.model.model import Model
    from rgbd_app.recognition.comparing import Comparison

_NOTHING_PINNED = "Pin a face, then go to another frame or capture."


class _FaceViews:
    """One face's name, and its pictures in a row."""

    def __init__(self) -> None:
        self.name = ElidedLabel("", "heading")
        self.views = [HeadView(caption) for caption in ("As captured", "Canonical", "Frontal")]

    def show(self, inspection: Inspection | None, name: str, placeholder: str = "") -> None:
        self.name.setText(name)
        captured, canonical, frontal = self.views
        if inspection is None:
            captured.set_image(None, placeholder)
            canonical.set_image(None, "")
            frontal.set_image(None, "")
            return
        pictures, cutout = inspection.pictures, inspection.frontal
        as_captured = pictures.get(Step.COLOR, pictures.get(Step.DEPTH))
        captured.set_image(as_captured, inspection.why_missing)
        canonical.set_image(pictures.get(Step.CANONICAL), inspection.why_missing)
        frontal.set_image(cutout.against() if cutout else None, inspection.why_no_frontal)


class ComparisonPage(QWidget):
    hint = "The model gives the verdict. Difference is bright where the frontal pictures differ."

    def __init__(self, state: AppState, inspector: Inspector) -> None:
        super().__init__()
        self._state, self._inspector = state, inspector
        self._comparing = Latest(state.tasks)
        self._request: tuple[Inspection, Inspection, Model, float] | None = None
        self.pinned, self.current = _FaceViews(), _FaceViews()
        self.difference = HeadView("Difference")
        self.verdict, self.figures = Label("", "good"), Label("", "muted", wrap=True)
        pin = button("Pin This Face", lambda: inspector.pin(inspector.inspection), role="primary")
        self._unpin = button("Unpin", lambda: inspector.pin(None))
        grid = QGridLayout()
        grid.setSpacing(4)
        for top, face in ((0, self.pinned), (2, self.current)):
            grid.addWidget(face.name, top, 0, 1, 3)
            grid.setRowStretch(top + 1, 1)
            for place, view in enumerate(face.views):
                grid.addWidget(view, top + 1, place)
                grid.setColumnStretch(place, 4)
        self.figures.setAlignment(Qt.AlignmentFlag.AlignTop)
        side = column(
            self.difference, self.verdict, Scroller(self.figures), row(pin, self._unpin), gap=4
        )
        side.setStretch(0, 1)
        side.setStretch(2, 1)
        grid.addLayout(side, 0, 3, 4, 1)
        grid.setColumnStretch(3, 5)
        self.setLayout(column(grid))

    def show_inspection(self, inspection: Inspection | None) -> None:
        inspector, model = self._inspector, self._state.model
        pinned = inspector.pinned
        self._unpin.setEnabled(pinned is not None)
        name = f"Pinned: {inspector.pinned_name}" if pinned else "Nothing is pinned"
        self.pinned.show(pinned, name, _NOTHING_PINNED)
        self.current.show(inspection, f"This face: {inspector.name}")
        if not (inspection and pinned):
            self.difference.set_image(None, "Needs two faces")
            self._clear_verdict("")
            return
        self.difference.set_image(*verdict.difference_picture(pinned, inspection))
        if inspection.canonical is pinned.canonical:
            self._clear_verdict("This is the pinned face. Go to another frame or capture.")
        elif model is None:
            self._clear_verdict("A verdict needs a model.")
        else:
            request = pinned, inspection, model, Preferences(self._state.settings).false_accept_rate
            if request != self._request:
                self._request = request
                self._comparing.start(
                    lambda _: verdict.compare_faces(*request),
                    done=lambda comparison: self._show_verdict(comparison, request[-1]),
                    failed=self._clear_verdict,
                )

    def _clear_verdict(self, why: str) -> None:
        self._comparing.cancel()
        self._request = None
        self.verdict.clear()
        self.figures.setText(why)

    def _show_verdict(self, comparison: Comparison, rate: float) -> None:
        text, role = verdict.VERDICTS[comparison.same]
        self.verdict.setText(text)
        set_role(self.verdict, role)
        self.figures.setText(verdict.figures(comparison, rate))
