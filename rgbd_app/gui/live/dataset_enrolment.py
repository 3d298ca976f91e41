"""Enrolling everyone in a data set from part of it, so that the rest can serve as probes."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QPlainTextEdit, QWidget

from rgbd_app.datasets.sample import NEUTRAL
from rgbd_app.enrolment.enroller import Enroller, Summary
from rgbd_app.enrolment.session import enrol_all
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.live.browser import admits, fill_choice, label_choice
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.galleries import new_trial
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Task
from rgbd_app.sources.base import Reading
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted


class DatasetEnrolment(Dialog):
    """`then` is called once they are enrolled, unless the user has moved on."""

    def __init__(
        self, parent: QWidget, session: Session, source: DatasetReplay, then: Callable[[], object]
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
        self._one_each = QCheckBox("Only the first picture or recording of each person")
        self._force = QCheckBox("Accept pictures that fail the quality and liveness checks")
        self._consent = QCheckBox("I may store these people's faces")
        self._count = Label(role="muted", wrap=True)
        form = QFormLayout()
        form.addRow("Into", self.into)
        form.addRow("Session", self.session_choice)
        form.addRow("Condition", self.condition)
        content = (form, self._one_each, self._force, self._consent, self._count)
        super().__init__(parent, "Enrol everyone in this data set", *content, action="Enrol")
        fill_choice(self.session_choice, (labels.session for labels in self._labels.values()))
        fill_choice(self.condition, (labels.condition for labels in self._labels.values()))
        neutral = self.condition.findText(NEUTRAL, Qt.MatchFlag.MatchFixedString)
        self.condition.setCurrentIndex(max(neutral, 0))
        self._one_each.setChecked(neutral < 0)
        for choice in (self.session_choice, self.condition):
            choice.currentIndexChanged.connect(self._recount)
        for tick in (self._one_each, self._consent):
            tick.toggled.connect(self._recount)
        self.setMinimumWidth(500)
        self.accepted.connect(self._enrol)
        self._recount()

    def _chosen(self) -> list[int]:
        session, condition = admits(self.session_choice), admits(self.condition)
        chosen, firsts = [], dict[str | None, object]()
        for at, labels in self._labels.items():
            if session(labels.session) and condition(labels.condition):
                take = labels.recording or at
                if (
                    firsts.setdefault(labels.subject, take) == take
                    or not self._one_each.isChecked()
                ):
                    chosen.append(at)
        return chosen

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
        state, use, chosen, force = (
            session.state,
            session.use,
            self._chosen(),
            self._force.isChecked(),
        )
        model = state.model
        assert model is not None

        def readings(task: Task) -> Iterator[Reading]:
            for done, at in enumerate(chosen):
                task.progress("Enrolling", done, len(chosen))
                yield source.read(at, use)

        def is_open() -> bool:
            return bool(session.feed and session.feed.source is source)

        def done(summary: Summary) -> None:
            _report(window, state, summary)
            if is_open():
                then()

        def fill(gallery: Gallery) -> None:
            summary = Summary()

            def work(task: Task) -> Summary:
                enroller = Enroller(model, gallery, force=force)
                return enrol_all(enroller, readings(task), summary=summary)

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
