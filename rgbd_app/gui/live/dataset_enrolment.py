"""Enrolling everyone in a data set from part of it, so that the rest can serve as probes."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QPlainTextEdit, QSpinBox, QWidget

from rgbd_app.enrolment.enroller import Enroller, Summary
from rgbd_app.enrolment.session import enrol_all
from rgbd_app.evaluation.enrolling import readings
from rgbd_app.evaluation.splits import default_gallery
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.live.browser import admits, fill_choice, label_choice
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.galleries import new_trial
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Task
from rgbd_app.imaging.frame import Use
from rgbd_app.live.explanation import modalities
from rgbd_app.live.probes import first_of_each, readable
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted


class DatasetEnrolmentDialog(Dialog):
    """`then` is given the positions that were to be enrolled, unless the user has moved on."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        source: DatasetReplay,
        then: Callable[[list[int]], object],
    ) -> None:
        self._session, self._window, self._source, self._then = session, parent, source, then
        self._labels = {
            at: labels for at in range(len(source)) if (labels := source.labels(at)).subject
        }
        state = session.state
        temporary = "A temporary gallery, erased when you quit"
        if session.galleries.has_filled_trial:
            temporary = "A new temporary gallery, which erases the present one"
        self.into = label_choice("Into", temporary)
        self.into.addItem(f"The open gallery ({state.gallery_name})")
        is_made_for_it = not (state.people or state.is_own_gallery or state.is_trial_gallery)
        self.into.setCurrentIndex(int(is_made_for_it))
        self.session_choice = label_choice("Session", "Any")
        self.condition = label_choice("Condition", "Any")
        self.use, self.strangers = QComboBox(), QSpinBox()
        self.use.setAccessibleName("Modalities")
        self.use.addItems([modalities(use).capitalize() for use in Use])
        self.use.setCurrentIndex(list(Use).index(session.use))
        self._people = sorted({labels.subject or "" for labels in self._labels.values()})
        self.strangers.setAccessibleName("Strangers")
        self.strangers.setRange(0, len(self._people) - 1)
        self.strangers.setPrefix("Leave out the last ")
        self.strangers.setSuffix(" by name")
        self._one_each = QCheckBox("Only one picture or recording of each person, neutral if any")
        self._force = QCheckBox("Accept pictures that fail the quality and liveness checks")
        self._consent = QCheckBox("I may store these people's faces")
        self._count = Label(role="muted", wrap=True)
        form = QFormLayout()
        form.addRow("Into", self.into)
        form.addRow("Session", self.session_choice)
        form.addRow("Condition", self.condition)
        form.addRow("Modalities", self.use)
        form.addRow("Strangers", self.strangers)
        content = (form, self._one_each, self._force, self._consent, self._count)
        super().__init__(parent, "Enrol everyone in this data set", *content, action="Enrol")
        fill_choice(self.session_choice, (labels.session for labels in self._labels.values()))
        fill_choice(self.condition, (labels.condition for labels in self._labels.values()))
        self._one_each.setChecked(True)
        self.strangers.valueChanged.connect(self._recount)
        for choice in (self.session_choice, self.condition):
            choice.currentIndexChanged.connect(self._recount)
        for tick in (self._one_each, self._consent):
            tick.toggled.connect(self._recount)
        self.setMinimumWidth(500)
        self.accepted.connect(self._enrol)
        self._recount()

    def _admitted(self) -> list[int]:
        session, condition = admits(self.session_choice), admits(self.condition)
        known = set(self._people[: len(self._people) - self.strangers.value()])
        return [
            at
            for at, labels in self._labels.items()
            if labels.subject in known and session(labels.session) and condition(labels.condition)
        ]

    def _chosen(self) -> list[int]:
        rows = self._admitted()
        if not self._one_each.isChecked():
            return rows
        return sorted(rows[at] for at in default_gallery([self._labels[row] for row in rows]))

    def _recount(self) -> None:
        chosen = self._chosen()
        people = counted(len({self._labels[at].subject for at in chosen}), "person", "people")
        left = counted(len(self._labels) - len(chosen), "picture")
        self._count.setText(
            f"Enrols {counted(len(chosen), 'picture')} of {people}, and leaves {left} to recognise."
        )
        self.ok.setEnabled(bool(chosen) and self._consent.isChecked())

    def _enrol(self) -> None:
        session, source, window, then = self._session, self._source, self._window, self._then
        state, use, force = (
            session.state,
            list(Use)[self.use.currentIndex()],
            self._force.isChecked(),
        )
        model, chosen, admitted = state.model, self._chosen(), self._admitted()
        seeks_acceptable = self._one_each.isChecked() and not force
        assert model is not None

        def is_open() -> bool:
            return bool(session.feed and session.feed.source is source)

        def done(summary: Summary) -> None:
            _report(window, state, summary)
            if is_open():
                then(chosen)

        def fill(gallery: Gallery) -> None:
            summary = Summary()

            def work(task: Task) -> Summary:
                if seeks_acceptable:
                    chosen[:] = first_of_each(source.dataset, admitted, model, task.progress)
                samples = readable(source.dataset, use)
                frames = readings([samples[at] for at in chosen], use, "Enrolling", task.progress)
                return enrol_all(Enroller(model, gallery, force=force), frames, summary=summary)

            def stopped(why: str = "Cancelled.") -> None:
                if state.gallery is gallery:
                    state.notify(f"{why} {summary.so_far()}", "warning")

            task = state.tasks.start(work, title="Enrolling", done=done)
            task.failed.connect(stopped)
            task.cancelled.connect(stopped)
            task.finished.connect(state.check_gallery)
            if state.is_trial_gallery:  # it is erased when it is replaced, and must stay so
                state.gallery_replaced.connect(task.cancel)
                task.finished.connect(session.galleries.sweep)

        def try_out(gallery: Gallery) -> None:
            if is_open():
                session.galleries.start_trial(gallery)
                fill(gallery)

        if self.into.currentIndex():
            fill(state.gallery)
        else:
            state.tasks.start(lambda _: new_trial(), done=try_out)


def _report(window: QWidget, state: AppState, summary: Summary) -> None:
    people = counted(len(summary.people), "person", "people")
    news = f"Enrolled {counted(summary.added, 'capture')} of {people}."
    if summary.already_there:
        news += f" The gallery already had {summary.already_there:,}."
    if summary.refused:
        news += f" Refused {len(summary.refused):,}."
    remarks = [*(f"{file}: {reason}" for file, reason in summary.refused), *summary.warnings]
    if not remarks:
        state.notify(news, "good")
        return
    details = QPlainTextEdit("\n".join(remarks), readOnly=True)
    details.setAccessibleName("Refusals and warnings")
    details.setMinimumWidth(560)
    Dialog(window, "Enrolment finished", Label(news, wrap=True), details).open()
