"""Two faces side by side: their pictures, where they differ, and whether they are one person."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from rgbd_app.face.canonical.inspection import difference
from rgbd_app.face.canonical.relit import Step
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
_VERDICTS = {
    True: ("Same person", "good"),
    False: ("Different people", "bad"),
    None: ("No verdict", "warning"),
}


class _FaceViews:
    """One face's name, and its pictures in a row."""

    def __init__(self) -> None:
        self.name = ElidedLabel("", "heading")
        self.views = [HeadView(caption) for caption in ("As captured", "Canonical", "Frontal")]

    def show(self, study: Inspection | None, name: str, otherwise: str = "") -> None:
        self.name.setText(name)
        images: list[np.ndarray | None] = [None] * 3
        if study:
            captured = study.pictures.get(Step.COLOR, study.pictures.get(Step.DEPTH))
            frontal = study.frontal.against() if study.frontal else None
            images = [captured, study.pictures.get(Step.CANONICAL), frontal]
        lacks = (study.lack, study.lack, study.no_frontal) if study else (otherwise, "", "")
        for view, image, lack in zip(self.views, images, lacks, strict=True):
            view.set_image(image, lack)


class ComparisonPage(QWidget):
    hint = (
        "The verdict is the model's. The difference is of the frontal pictures: brighter is more."
    )

    def __init__(self, state: AppState, inspector: Inspector) -> None:
        super().__init__()
        self._state, self._inspector = state, inspector
        self._judging = Latest(state.tasks)
        self._asked: tuple[Inspection, Inspection, Model, float] | None = None
        self.pinned, self.current = _FaceViews(), _FaceViews()
        self.difference = HeadView("Difference")
        self.verdict, self.figures = Label("", "good"), Label("", "muted", wrap=True)
        pin = button("Pin This Face", lambda: inspector.pin(inspector.study), role="primary")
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

    def show_study(self, study: Inspection | None) -> None:
        inspector, model = self._inspector, self._state.model
        pinned = inspector.pinned
        self._unpin.setEnabled(pinned is not None)
        name = f"Pinned: {inspector.pinned_name}" if pinned else "Nothing is pinned"
        self.pinned.show(pinned, name, _NOTHING_PINNED)
        self.current.show(study, f"This face: {inspector.name}")
        if not (study and pinned):
            self.difference.set_image(None, "Needs two faces")
            self._say_nothing("")
            return
        if not (pinned.frontal and study.frontal):
            self.difference.set_image(None, "Needs two frontal faces")
        elif (study.head.seen is None) != (pinned.head.seen is None):
            self.difference.set_image(None, "Needs colour in both, or in neither")
        else:
            self.difference.set_image(difference(pinned.frontal, study.frontal).against())
        if study.canonical is pinned.canonical:
            self._say_nothing("This is the pinned face. Go to another frame or capture.")
        elif model is None:
            self._say_nothing("A verdict needs a model.")
        else:
            asked = pinned, study, model, Preferences(self._state.settings).false_accept_rate
            if asked != self._asked:
                self._asked = asked
                self._judging.start(
                    lambda _: _judge(*asked),
                    done=lambda comparison: self._say(comparison, asked[-1]),
                    failed=self._say_nothing,
                )

    def _say_nothing(self, why: str) -> None:
        self._judging.cancel()
        self._asked = None
        self.verdict.clear()
        self.figures.setText(why)

    def _say(self, comparison: Comparison, rate: float) -> None:
        text, role = _VERDICTS[comparison.same]
        self.verdict.setText(text)
        set_role(self.verdict, role)
        lines = [comparison.reason, f"Score {comparison.score:.2f}"]
        if comparison.threshold is not None:
            lines.append(f"Threshold {comparison.threshold:.2f}, at {100 * rate:g}% false accepts")
        parts = sorted(comparison.parts.items(), key=lambda part: -abs(part[1]))
        lines += [f"{value:+.2f}  {part}" for part, value in parts]
        self.figures.setText("\n".join(filter(None, lines)))


def _judge(pinned: Inspection, study: Inspection, model: Model, rate: float) -> Comparison:
    from rgbd_app.recognition.comparing import compare_templates, why_not_comparable

    faces = [(each.seen.frame, each.seen.face) for each in (pinned, study)]
    first, second = (model.encode(*each) for each in faces)
    comparison = compare_templates(model, first, second, false_accept_rate=rate)
    advice = why_not_comparable(*faces[0]) or why_not_comparable(*faces[1])
    return replace(comparison, same=None, reason=advice) if advice else comparison
