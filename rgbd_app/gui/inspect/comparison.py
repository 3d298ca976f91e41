"""Two captures side by side, as captured and as relit."""

from PySide6.QtWidgets import QWidget

from rgbd_app.face.canonical.relit import Step
from rgbd_app.gui.inspect.head_view import HeadView
from rgbd_app.gui.inspect.study import Study
from rgbd_app.gui.widgets.controls import button, column, row

_STEPS = {Step.COLOR: "captured", Step.CANONICAL: "canonical"}
_NOTHING_PINNED = "Pin a face, then go to another frame or capture."


class ComparisonPage(QWidget):
    hint = "Two captures in different light should differ less as canonical faces."

    def __init__(self) -> None:
        super().__init__()
        self.pinned: Study | None = None
        self._study: Study | None = None
        self.pinned_views = {step: HeadView(f"Pinned, {name}") for step, name in _STEPS.items()}
        self.views = {step: HeadView(f"This face, {name}") for step, name in _STEPS.items()}
        pin = button("Pin this face", lambda: self.pin(self._study), role="primary")
        self._unpin = button("Unpin", lambda: self.pin(None))
        rows = [row(self.pinned_views[step], self.views[step], gap=4) for step in _STEPS]
        self.setLayout(column(*rows, row(pin, self._unpin, None), gap=4))
        self.pin(None)

    def show_study(self, study: Study | None) -> None:
        self._study = study
        _fill(self.views, study, "")

    def pin(self, study: Study | None) -> None:
        self.pinned = study
        self._unpin.setEnabled(study is not None)
        _fill(self.pinned_views, study, _NOTHING_PINNED)


def _fill(views: dict[Step, HeadView], study: Study | None, otherwise: str) -> None:
    for step, view in views.items():
        if study:
            view.set_image(study.pictures.get(step), study.lack)
        else:
            view.set_image(None, otherwise)
