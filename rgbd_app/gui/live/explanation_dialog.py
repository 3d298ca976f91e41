"""The dialog that shows an `Explanation`: a probe beside its true person and its rival."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QPushButton, QWidget

from rgbd_app.evaluation.mistakes import USUAL_PERCENT
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import Scroller, column, row
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.faces import Portrait
from rgbd_app.gui.widgets.text import ElidedLabel, Label
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.live.explanation import ExplainedFace, Explanation, part_name

_SIDE = 72
_RANGES = (
    f"Bars hold {USUAL_PERCENT}% of this set's probes: green against the same person, "
    "amber against the most alike stranger."
)


class ExplanationDialog(Dialog):
    def __init__(self, parent: QWidget, state: AppState, *others: QPushButton) -> None:
        self._headline, self._page = Label(wrap=True), Scroller(QWidget())
        super().__init__(parent, "Why this answer", self._headline, self._page, others=others)
        self.resize(944, 456)
        self._work = Latest(state.tasks)
        self.finished.connect(self._work.cancel)
        state.people_left.connect(self._forget)

    def load(self, work: Callable[[Task], Explanation]) -> None:
        self._headline.setText("Looking at the faces…")
        self._work.start(work, done=self._show, failed=self._headline.setText)

    def _forget(self, names: list[str]) -> None:
        if names:
            self.reject()

    def _show(self, explanation: Explanation) -> None:
        self._headline.setText(explanation.headline)
        layout = row(column(_facts(explanation.faces), None), gap=16)
        layout.setStretch(0, 1)
        if any(face.parts for face in explanation.faces):
            layout.addLayout(_parts(explanation))
        page = QWidget()
        page.setLayout(layout)
        self._page.hold(page)


def _facts(faces: list[ExplainedFace]) -> QGridLayout:
    fullest_first = sorted((face.facts for face in faces), key=len, reverse=True)
    topics = list(dict.fromkeys(topic for each in fullest_first for topic in each if each[topic]))
    grid = _grid(topics, first_line=3)
    for place, face in enumerate(faces, 1):
        portrait = Portrait(_SIDE)
        portrait.set_image(face.picture)
        grid.addWidget(Label(face.role, "muted"), 0, place)
        grid.addWidget(portrait, 1, place, Qt.AlignmentFlag.AlignLeft)
        grid.addWidget(ElidedLabel(face.name, "heading"), 2, place)
        for line, topic in enumerate(topics, 3):
            role = "heading" if topic == "Score" else ""
            if topic == "Quality" and face.facts[topic] != "good":
                role = "warning"
            grid.addWidget(ElidedLabel(face.facts.get(topic, ""), role), line, place)
        grid.setColumnStretch(place, 1)
    return grid


def _parts(explanation: Explanation) -> QBoxLayout:
    faces = [face for face in explanation.faces if face.parts]
    parts = list(dict.fromkeys(part for face in faces for part in face.parts))
    grid = _grid([part_name(part) for part in parts], first_line=1)
    grid.addWidget(Label("Parts of the score", "heading"), 0, 0)
    for line, part in enumerate(parts, 1):
        grid.addWidget(_PartBar(explanation, part), line, 1)
    for place, face in enumerate(faces, 2):
        grid.addWidget(Label(_mark(face), "muted"), 0, place, Qt.AlignmentFlag.AlignRight)
        for line, part in enumerate(parts, 1):
            text = f"{face.parts[part]:.3f}" if part in face.parts else ""
            grid.addWidget(Label(text), line, place, Qt.AlignmentFlag.AlignRight)
    key = " ".join(f"{_mark(face)} {face.role}." for face in faces)
    ranges = (
        _RANGES if explanation.strangers else "Evaluate the set to see each part's usual range."
    )
    return column(grid, Label(f"{key} {ranges}", "muted", wrap=True), None, gap=4)


def _mark(face: ExplainedFace) -> str:
    return "●" if face.role == "True person" else "○"


class _PartBar(QWidget):
    """Draws this probe's values for one part of the score over that part's two usual ranges."""

    def __init__(self, explanation: Explanation, part: str) -> None:
        super().__init__()
        self._ranges = explanation.same.get(part), explanation.strangers.get(part)
        self._values = {
            _mark(face): face.parts[part] for face in explanation.faces if part in face.parts
        }
        self.setMinimumWidth(130)
        self.setAccessibleName(part_name(part))

    def paintEvent(self, event: QPaintEvent) -> None:
        ends = [*self._values.values(), *(end for each in self._ranges for end in each or ())]
        low, span, middle = min(ends), max(ends) - min(ends) or 1, self.height() / 2

        def x(value: float) -> float:
            return 6 + (self.width() - 12) * (value - low) / span

        colors = theme.colors()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            bars = zip(self._ranges, (colors.good, colors.warning), (-5, 0), strict=True)
            for usual, color, top in bars:
                if usual:
                    width = max(x(usual[1]) - x(usual[0]), 1)
                    painter.fillRect(QRectF(x(usual[0]), middle + top, width, 5), QColor(color))
            painter.setPen(QColor(colors.text))
            for mark, value in self._values.items():
                painter.setBrush(QColor(colors.text if mark == "●" else colors.window))
                painter.drawEllipse(QPointF(x(value), middle), 4, 4)


def _grid(topics: list[str], first_line: int) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(1)
    grid.setHorizontalSpacing(10)
    for line, topic in enumerate(topics, first_line):
        grid.addWidget(Label(topic, "muted"), line, 0)
    return grid
