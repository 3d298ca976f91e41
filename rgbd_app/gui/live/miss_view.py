"""A probe beside its true person and the wrong one."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from rgbd_app.datasets.sample import Sample
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Scroller, column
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
        self.resize(680, 640)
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
        texts = [
            face.facts | {f"    {part}": f"{value:.3f}" for part, value in face.parts.items()}
            for face in faces
        ]
        topics = list(
            dict.fromkeys(topic for each in sorted(texts, key=len)[::-1] for topic in each)
        )
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setHorizontalSpacing(14)
        for line, topic in enumerate(topics, 3):
            grid.addWidget(Label(topic, "muted"), line, 0)
        for place, (face, text) in enumerate(zip(faces, texts, strict=True), 1):
            portrait = Portrait(_SIDE)
            portrait.set_image(face.picture)
            grid.addWidget(Label(face.role, "muted"), 0, place)
            grid.addWidget(portrait, 1, place, Qt.AlignmentFlag.AlignLeft)
            grid.addWidget(ElidedLabel(face.name, "heading"), 2, place)
            for line, topic in enumerate(topics, 3):
                is_poor = topic == "Quality" and text[topic] != "good"
                role = "warning" if is_poor else "heading" if topic == "Score" else ""
                grid.addWidget(ElidedLabel(text.get(topic, ""), role), line, place)
            grid.setColumnStretch(place, 1)
        page = QWidget()
        page.setLayout(column(grid, None))
        self._page.hold(page)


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
