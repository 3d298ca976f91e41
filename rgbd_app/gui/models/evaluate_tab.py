"""The Evaluate page, which measures one or more models on a labelled data set."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from rgbd_app.evaluation.roles import Roles
from rgbd_app.gui.models.data_field import DataField
from rgbd_app.gui.models.evaluation_form import EvaluationRequest
from rgbd_app.gui.models.evaluator import Evaluator
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Card, button, row
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.model.store import ModelEntry


class EvaluateTab(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._entry: ModelEntry | None = None
        self._empty = EmptyState(
            "chart",
            "",
            "Choose a labelled data set and press Evaluate. One capture of each person is "
            "enrolled, and the rest are identified. Your gallery is not touched.",
        )
        self.data, self.evaluator = DataField(), Evaluator(state, self._empty)
        self.job = self.evaluator.job
        self._start = button("Evaluate", self._evaluate, icon="chart", role="primary")
        self._more = button(
            "Evaluate With…", self._ask, tip="Several models, or one session against another"
        )
        card = Card("", row(self.data, self._start, self._more), self.evaluator)
        card.body.setStretch(1, 1)
        self.setLayout(row(card))
        self.setFocusProxy(self.data.field)

        self.data.field.returnPressed.connect(self._start.click)
        self.job.busy_changed.connect(self._update)
        self._update()

    def set_entry(self, entry: ModelEntry) -> None:
        self._entry = entry
        self._empty.title.setText(f"How accurate is {entry.path.stem} on your data?")
        self._update()

    def _update(self) -> None:
        for each in (self._start, self._more):
            each.setEnabled(self._entry is not None and not self.job.busy)

    def _evaluate(self) -> None:
        self._with_data(lambda data, model: self.evaluator.start(EvaluationRequest(data, (model,))))

    def _ask(self) -> None:
        self._with_data(lambda data, model: self.evaluator.ask(data, model, Roles()))

    def _with_data(self, act: Callable[[Path, Path], None]) -> None:
        assert self._entry is not None
        if data := self.data.path:
            act(data, self._entry.path)
        else:
            self.job.say("No data set is chosen; choose its folder first.", "bad")
