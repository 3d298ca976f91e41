"""Shows a model's thresholds, with buttons to recalibrate them on the gallery and to reset them."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gallery.reencoding import recalibrate
from rgbd_app.gui.models.progress_panel import ProgressPanel
from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.models.threshold_table import ThresholdTable, read_thresholds
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.preferences import Preferences
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Latest
from rgbd_app.model.model import Model


class Thresholds(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._model: Model | None = None
        self._usable, self._reading = False, Latest(state.tasks)
        self.table, self.job = TableView("Thresholds", {}), ProgressPanel(state)
        self._origin = Label(role="muted", wrap=True)
        self._warning = Label("This model has none, so it names nobody.", "warning", wrap=True)
        self._recalibrate = button(
            "Recalibrate on the Gallery",
            self._start,
            icon="refresh",
            tip="Measure the thresholds on your own people, sensor and room",
        )
        self._reset = button("Reset", self._forget, tip="Go back to the model’s own thresholds")
        buttons = row(self._recalibrate, self._reset, None)
        self.setLayout(column(self.table, self._origin, self._warning, self.job, buttons, None))
        self.job.busy_changed.connect(self._update)
        state.gallery_changed.connect(self._update)

    def show_model(self, model: Model, *, usable: bool) -> None:
        if not self.job.busy and (not self._model or self._model.fingerprint != model.fingerprint):
            self.job.say("")
        self._model, self._usable = model, usable
        self._update()

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def _update(self) -> None:
        if (model := self._model) and self.isVisible():
            gallery, rate = self._state.gallery, Preferences(self._state.settings).false_accept_rate
            self._reading.start(
                lambda task: read_thresholds(model, gallery, rate),
                done=self._show,
                failed=lambda why: self.job.say(why, "bad"),
            )

    def _show(self, thresholds: ThresholdTable) -> None:
        self.table.set_columns(thresholds.columns)
        self.table.set_rows(thresholds.rows)
        self._origin.setText(thresholds.caption(sum(self._state.people.values())))
        self._warning.setVisible(not thresholds.has_thresholds)
        self._recalibrate.setEnabled(self._usable and not self.job.busy)
        self._reset.setEnabled(thresholds.is_recalibrated and not self.job.busy)

    def _start(self) -> None:
        gallery, model = self._state.gallery, self._model
        assert model is not None
        self.job.start(
            lambda task: recalibrate(gallery, model, task.progress),
            "Recalibrating",
            lambda measured: self.job.say(measured, "good"),
        )

    def _forget(self) -> None:
        gallery, model = self._state.gallery, self._model
        assert model is not None
        self.job.start(
            lambda task: gallery.set_calibration(model, None),
            "Resetting",
            lambda _: self.job.say(""),
        )
