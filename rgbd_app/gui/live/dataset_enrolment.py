"""The dialog that enrols everyone in a data set."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QPlainTextEdit, QSpinBox, QWidget

from rgbd_app.enrolment.enroller import Summary
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.live.browser import chosen_label, fill_choice, label_choice
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.galleries import new_temporary_gallery
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.imaging.frame import Use
from rgbd_app.live.enrolment_plan import EnrolmentPlan
from rgbd_app.live.probe_results import SampleFilter
from rgbd_app.live.wording import modalities
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted


class DatasetEnrolmentDialog(Dialog):
    """The form of an `EnrolmentPlan`, which it carries out in the background when accepted.

    `then` is called with the enrolled positions, unless another source has been opened by then.
    """

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        source: DatasetReplay,
        then: Callable[[list[int]], object],
    ) -> None:
        self._session, self._window, self._source, self._then = session, parent, source, then
        labels = [sample.labels for sample in source.dataset.samples if sample.labels.subject]
        state = session.state
        temporary = "A temporary gallery, erased when you quit"
        if session.galleries.has_filled_temporary:
            temporary = "A new temporary gallery, which erases the present one"
        self.into = label_choice("Into", temporary)
        self.into.addItem(f"The open gallery ({state.gallery_name})")
        is_new_gallery = not (state.people or state.is_own_gallery or state.is_temporary_gallery)
        self.into.setCurrentIndex(int(is_new_gallery))
        self.session_choice = label_choice("Session", "Any")
        self.condition = label_choice("Condition", "Any")
        self.use, self.strangers = QComboBox(), QSpinBox()
        self.use.setAccessibleName("Modalities")
        self.use.addItems([modalities(use).capitalize() for use in Use])
        self.use.setCurrentIndex(list(Use).index(session.use))
        self.strangers.setAccessibleName("Strangers")
        self.strangers.setRange(0, len(EnrolmentPlan(source.dataset).people()) - 1)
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
        fill_choice(self.session_choice, (each.session for each in labels))
        fill_choice(self.condition, (each.condition for each in labels))
        self._one_each.setChecked(True)
        self.strangers.valueChanged.connect(self._recount)
        for choice in (self.session_choice, self.condition):
            choice.currentIndexChanged.connect(self._recount)
        for tick in (self._one_each, self._consent):
            tick.toggled.connect(self._recount)
        self.setMinimumWidth(500)
        self.accepted.connect(self._enrol)
        self._recount()

    def _plan(self) -> EnrolmentPlan:
        session, condition = chosen_label(self.session_choice), chosen_label(self.condition)
        return EnrolmentPlan(
            self._source.dataset,
            among=SampleFilter(session=session, condition=condition),
            n_strangers=self.strangers.value(),
            one_each=self._one_each.isChecked(),
            use=list(Use)[self.use.currentIndex()],
            force=self._force.isChecked(),
        )

    def _recount(self) -> None:
        plan = self._plan()
        self._count.setText(plan.describe())
        self.ok.setEnabled(bool(plan.positions()) and self._consent.isChecked())

    def _enrol(self) -> None:
        # The dialog is deleted when it closes, so the callbacks below must not use it.
        session, source, window, then = self._session, self._source, self._window, self._then
        state, model, plan, summary = session.state, session.state.model, self._plan(), Summary()
        assert model is not None

        def is_open() -> bool:
            return bool(session.feed and session.feed.source is source)

        def done(positions: list[int]) -> None:
            _report(window, state, summary)
            if is_open():
                then(positions)

        def fill(gallery: Gallery) -> None:
            def stopped(why: str = "Cancelled.") -> None:
                if state.gallery is gallery:
                    state.notify(f"{why} {summary.so_far()}", "warning")

            task = state.tasks.start(
                lambda task: plan.enrol(model, gallery, summary, task.progress),
                title="Enrolling",
                done=done,
            )
            task.failed.connect(stopped)
            task.cancelled.connect(stopped)
            task.finished.connect(state.check_gallery)
            if state.is_temporary_gallery:  # once replaced it is erased, and must stay so
                state.gallery_replaced.connect(task.cancel)
                task.finished.connect(session.galleries.sweep)

        def fill_temporary(gallery: Gallery) -> None:
            if is_open():
                session.galleries.choose_temporary(gallery)
                fill(gallery)

        if self.into.currentIndex():
            fill(state.gallery)
        else:
            state.tasks.start(lambda _: new_temporary_gallery(), done=fill_temporary)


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
