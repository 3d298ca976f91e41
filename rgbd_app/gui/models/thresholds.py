"""The scores that a model demands before it names someone, and measuring them on the gallery."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gallery.reencoding import recalibrate
from rgbd_app.gui.models.progress_panel import ProgressPanel
from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.preferences import Preferences
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Latest
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing
from rgbd_app.recognition.audit import usual_decisions
from rgbd_app.recognition.decision import Decision
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.text import counted

_SHORT = {use: use.label.capitalize() for use in RGBD_USES} | {Use.IR: "IR", Use.IRD: "IR+D"}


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

            def read(task: object) -> tuple[Matcher, dict[Pairing, Decision]]:
                matcher = Matcher(model, gallery)
                return matcher, usual_decisions(matcher, rate)

            self._reading.start(
                read,
                done=lambda found: self._show(found[0], found[1], rate),
                failed=lambda why: self.job.say(why, "bad"),
            )

    def _show(self, matcher: Matcher, decisions: dict[Pairing, Decision], rate: float) -> None:
        own, size = matcher.recalibration, max(sum(self._state.people.values()), 1)

        def cell(enrolled: Use, probe: Use) -> str:
            threshold = decisions[Pairing(enrolled, probe)].threshold
            return "–" if threshold is None else f"{threshold:.3f}"

        uses = list(Use if matcher.model.knows_infrared else RGBD_USES)
        columns = {_SHORT[use]: f"Seen in {use.label}" for use in uses}
        self.table.set_columns({"Enrolled": "", **columns})
        self.table.set_rows([[_SHORT[e], *(cell(e, p) for p in uses)] for e in uses])
        self._origin.setText(
            f"{'Measured on this gallery' if own else 'The model’s own'}, for "
            f"{100 * rate:g}% false accepts (set in Live) among {counted(size, 'capture')}. "
            "Columns are what a face is seen in. These are the median thresholds for the people "
            "enrolled; a face that is like several of them needs more. "
            "A dash means candidates only."
        )
        self._warning.setVisible(not matcher.calibration)
        self._recalibrate.setEnabled(self._usable and not self.job.busy)
        self._reset.setEnabled(bool(own) and not self.job.busy)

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
