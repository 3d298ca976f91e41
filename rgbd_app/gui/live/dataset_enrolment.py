"""Enrolling everyone in a data set from part of it, so that the rest can serve as probes."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QPlainTextEdit, QWidget

from rgbd_app.datasets.sample import NEUTRAL, Sample
from rgbd_app.enrolment.enroller import Enroller, Summary
from rgbd_app.gui.live.browser import admits, fill_choice, label_choice
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Task
from rgbd_app.text import counted


class DatasetEnrolment(Dialog):
    def __init__(self, parent: QWidget, session: Session, samples: Sequence[Sample]) -> None:
        self._session, self._window = session, parent
        self._samples = [sample for sample in samples if sample.labels.subject]
        self.session_choice = label_choice("Session", "Any")
        self.condition = label_choice("Condition", "Any")
        self._one_each = QCheckBox("Only the first picture of each person")
        self._force = QCheckBox("Accept pictures that fail the quality and liveness checks")
        self._consent = QCheckBox("I may store these people's faces")
        self._count = Label(role="muted", wrap=True)
        form = QFormLayout()
        form.addRow("Session", self.session_choice)
        form.addRow("Condition", self.condition)
        content = (form, self._one_each, self._force, self._consent, self._count)
        super().__init__(parent, "Enrol everyone in this data set", *content, action="Enrol")
        fill_choice(self.session_choice, (sample.labels.session for sample in self._samples))
        fill_choice(self.condition, (sample.labels.condition for sample in self._samples))
        neutral = self.condition.findText(NEUTRAL, Qt.MatchFlag.MatchFixedString)
        self.condition.setCurrentIndex(max(neutral, 0))
        self._one_each.setChecked(neutral < 0)
        for choice in (self.session_choice, self.condition):
            choice.currentIndexChanged.connect(self._recount)
        for tick in (self._one_each, self._consent):
            tick.toggled.connect(self._recount)
        self.accepted.connect(self._enrol)
        self._recount()

    def _chosen(self) -> list[Sample]:
        session, condition = admits(self.session_choice), admits(self.condition)
        chosen = [
            sample
            for sample in self._samples
            if session(sample.labels.session) and condition(sample.labels.condition)
        ]
        if not self._one_each.isChecked():
            return chosen
        return list({sample.labels.subject: sample for sample in reversed(chosen)}.values())[::-1]

    def _recount(self) -> None:
        chosen = self._chosen()
        people = counted(len({sample.labels.subject for sample in chosen}), "person", "people")
        left = counted(len(self._samples) - len(chosen), "picture")
        self._count.setText(
            f"Enrols {counted(len(chosen), 'picture')} of {people}, and leaves {left} to recognise."
        )
        self.ok.setEnabled(bool(chosen) and self._consent.isChecked())

    def _enrol(self) -> None:
        state, use, window = self._session.state, self._session.use, self._window
        model, gallery = state.model, state.gallery
        chosen, force = self._chosen(), self._force.isChecked()
        assert model is not None

        def work(task: Task) -> Summary:
            enroller = Enroller(model, gallery, force=force)
            return enroller.enrol_samples(chosen, use=use, progress=task.progress)

        task = state.tasks.start(
            work, title="Enrolling", done=lambda summary: _report(window, state, summary)
        )
        task.finished.connect(state.check_gallery)


def _report(window: QWidget, state: AppState, summary: Summary) -> None:
    state.check_gallery()
    people = counted(len(summary.people), "person", "people")
    news = f"Enrolled {counted(summary.added, 'capture')} of {people}."
    if summary.already_there:
        news += f" The gallery already had {summary.already_there:,}."
    if summary.refused:
        news += f" Refused {counted(len(summary.refused), 'picture')}."
    remarks = [*(f"{file}: {reason}" for file, reason in summary.refused), *summary.warnings]
    if not remarks:
        state.notify(news, "good")
        return
    details = QPlainTextEdit("\n".join(remarks), readOnly=True)
    details.setAccessibleName("Refusals and warnings")
    details.setMinimumWidth(560)
    Dialog(window, "Enrolment finished", Label(news, wrap=True), details).open()
