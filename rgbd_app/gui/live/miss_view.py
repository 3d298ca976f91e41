"""A probe beside its true person and the wrong one."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from rgbd_app.datasets.sample import Sample
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Scroller, column, row
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.faces import Portrait
from rgbd_app.gui.widgets.text import ElidedLabel, Label
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.imaging.frame import Use
from rgbd_app.live.miss import Portrayal, Rival, portray
from rgbd_app.model.model import Model

_SIDE = 112


class MissDialog(Dialog):
    def __init__(self, parent: QWidget, state: AppState, *others: QPushButton) -> None:
        self._headline, self._page = Label(wrap=True), Scroller(QWidget())
        super().__init__(parent, "Why this answer", self._headline, self._page, others=others)
        self.resize(900, 420)
        self._work = Latest(state.tasks)
        self.finished.connect(self._work.cancel)
        state.people_left.connect(self._forget)

    def load(self, work: Callable[[Task], tuple[str, list[Portrayal]]]) -> None:
        """`work` gives a headline and the faces."""
        self._headline.setText("Looking at the faces…")
        self._work.start(work, done=lambda found: self._show(*found), failed=self._headline.setText)

    def _forget(self, names: list[str]) -> None:
        if names:
            self.reject()

    def _show(self, headline: str, faces: list[Portrayal]) -> None:
        self._headline.setText(headline)
        layout = row(column(_facts(faces), None), gap=24)
        layout.setStretch(0, 1)
        if scored := [face for face in faces if face.parts]:
            layout.addLayout(column(_parts(scored), None))
        page = QWidget()
        page.setLayout(layout)
        self._page.hold(page)


def _facts(faces: list[Portrayal]) -> QGridLayout:
    topics = _topics([face.facts for face in faces])
    grid = _grid(topics, first_line=3)
    for place, face in enumerate(faces, 1):
        portrait = Portrait(_SIDE)
        portrait.set_image(face.picture)
        grid.addWidget(Label(face.role, "muted"), 0, place)
        grid.addWidget(portrait, 1, place, Qt.AlignmentFlag.AlignLeft)
        grid.addWidget(ElidedLabel(face.name, "heading"), 2, place)
        for line, topic in enumerate(topics, 3):
            is_poor = topic == "Quality" and face.facts[topic] != "good"
            role = "warning" if is_poor else "heading" if topic == "Score" else ""
            grid.addWidget(ElidedLabel(face.facts.get(topic, ""), role), line, place)
        grid.setColumnStretch(place, 1)
    return grid


def _parts(faces: list[Portrayal]) -> QGridLayout:
    topics = _topics([face.parts for face in faces])
    grid = _grid(topics, first_line=1)
    grid.addWidget(Label("Parts of the score", "heading"), 0, 0)
    for place, face in enumerate(faces, 1):
        texts = [f"{face.parts[topic]:.3f}" if topic in face.parts else "" for topic in topics]
        grid.addWidget(Label(face.role, "muted"), 0, place)
        for line, text in enumerate(texts, 1):
            grid.addWidget(Label(text), line, place, Qt.AlignmentFlag.AlignRight)
    return grid


def _topics(tables: Sequence[Mapping[str, object]]) -> list[str]:
    """Every key, in the order of the fullest table."""
    return list(dict.fromkeys(topic for each in sorted(tables, key=len)[::-1] for topic in each))


def _grid(topics: list[str], first_line: int) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setHorizontalSpacing(14)
    for line, topic in enumerate(topics, first_line):
        grid.addWidget(Label(topic, "muted"), line, 0)
    return grid


def show_miss(
    parent: QWidget,
    state: AppState,
    model: Model,
    use: Use,
    headline: str,
    probe: Sample,
    rivals: Sequence[Rival],
) -> None:
    dialog = MissDialog(parent, state)
    dialog.load(lambda _: (headline, portray(model, use, probe, rivals)))
    dialog.open()
