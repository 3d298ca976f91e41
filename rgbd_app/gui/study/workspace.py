"""The Study workspace, which lays out the panels and opens, evaluates and enrols a study."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut, QShowEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from rgbd_app.enrolment.enroller import Summary
from rgbd_app.evaluation.roles import Roles
from rgbd_app.gui.models.evaluator import Evaluator
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.study import forms, wording
from rgbd_app.gui.study.capturing import Capturing
from rgbd_app.gui.study.open_study import OpenStudy
from rgbd_app.gui.study.participants import Participants
from rgbd_app.gui.study.takes import Takes
from rgbd_app.gui.study.withdrawing import is_playing
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import (
    GAP,
    Card,
    Segments,
    button,
    column,
    icon_button,
    row,
    shortcut,
)
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.gui.widgets.text import ElidedLabel, Label, tooltip
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake, Take
from rgbd_app.text import counted

_LAST = "study/last"
_NEXT = "Capture, or take the next step"
_PURPOSE = (
    "A study is a folder that keeps your participants, their consent and their recordings. "
    "This page leads you through each session and condition, and shows what is still missing."
)


class StudyWorkspace(QStackedWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self.opened = opened = OpenStudy(session.state)
        self.participants, self.takes = Participants(session, opened), Takes(session.state, opened)
        self.capturing = Capturing(session, opened)
        self._listed_takes: set[Take] = set()
        advice = "Press Evaluate… to enrol one session and probe with another."
        self.evaluator = Evaluator(session.state, EmptyState("chart", "No results yet", advice))
        self._title, self._progress = ElidedLabel(role="heading"), Label(role="muted")
        self._tabs = Segments("Page", {"Collect": "Collect", "Results": "Results"}, "tab")
        self._pages = QStackedWidget()
        self._actions = [
            button("Plan…", lambda: forms.ask_plan(self, opened, opened.study)),
            button("Use in Live…", self._ask_to_enrol, tip="Enrol a session, and browse the rest"),
            button("Evaluate…", self._evaluate, icon="chart"),
            icon_button("open", "Open another study", self.choose_study),
        ]
        self._lay_out()

        self._tabs.chosen.connect(self._show_page)
        opened.changed.connect(self._update)
        self.participants.chosen.connect(
            lambda: self.takes.show_participant(self.participants.name)
        )
        self.takes.chosen.connect(lambda: self.capturing.show_slot(self.takes.selected))
        self.capturing.participant_wanted.connect(self.participants.add)
        self.capturing.consent_wanted.connect(self.participants.show_consent)
        self.capturing.slot_wanted.connect(self._go_to)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        shortcut(self, "Ctrl+Return", _NEXT, self._take_next_step)
        for owner in (self, self.participants.table, self.takes.table):
            shortcut(owner, "Space", _NEXT, self._take_next_step, focused=True)
        for key in self.findChildren(QShortcut):
            key.setAutoRepeat(False)  # a held key must not capture one take after another
        for number, name in enumerate(self._tabs.buttons, 1):
            shortcut(self, f"Alt+{number}", f"Show {name}", partial(self._show_page, name))
        if last := self._state.settings.value(_LAST, "", str):
            opened.change(
                lambda _: Study.open(Path(str(last))), self._report_problems, self._forget
            )

    def new_study(self) -> None:
        if self._may_leave():
            forms.ask_plan(self, self.opened, None)

    def choose_study(self) -> None:
        if self._may_leave():
            dialogs.choose_folder(self, "Open a study", self.open_study)

    def open_study(self, folder: Path) -> None:
        if self._may_leave():
            self.opened.change(lambda _: Study.open(folder), self._report_problems)

    def shutdown(self) -> None:
        self.evaluator.job.cancel()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.setFocus()
        if self.opened.study and self.opened.is_idle and not event.spontaneous():
            self.opened.change(lambda study: Study.open(study.folder))  # a command may add takes

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Take the focus from a disabled or hidden control, which Qt would give to Live's tab."""
        held = self.window().focusWidget()
        if held and not (held.isEnabled() and held.isVisible()):
            self.setFocus()
            return True
        return super().focusNextPrevChild(forwards)

    def _take_next_step(self) -> None:
        if self.capturing.isVisible():
            self.capturing.next.click()

    def _lay_out(self) -> None:
        collect, whole = QWidget(), QWidget()
        collect.setLayout(row(self.participants, self.capturing, self.takes))
        self._pages.addWidget(collect)
        self._pages.addWidget(Card("", self.evaluator))
        head = row(self._tabs, self._title, self._progress, *self._actions)
        head.setStretch(1, 1)
        whole.setLayout(column(head, self._pages, margin=GAP, gap=6))
        new = button("New Study…", self.new_study, role="primary")
        old = button("Open Study…", self.choose_study)
        self.addWidget(EmptyState("check", "Run a study", _PURPOSE, new, old))
        self.addWidget(whole)

    def _show_page(self, name: str) -> None:
        self._tabs.select(name)
        self._pages.setCurrentIndex(list(self._tabs.buttons).index(name))

    def _update(self) -> None:
        if (study := self.opened.study) is None:
            return
        self.setCurrentIndex(1)
        if study.folder != self.evaluator.only_of:
            self._state.settings.setValue(_LAST, str(study.folder))
            self.evaluator.only_of = study.folder
            self.evaluator.refresh()
            self._show_page("Collect")
        elif set(study.takes) != self._listed_takes and is_playing(self._session, study):
            self._session.reopen()
        self._listed_takes = set(study.takes)
        self._title.setText(study.folder.name)
        self._title.setToolTip(tooltip(str(study.folder)))
        self._progress.setText(wording.study_progress(study))
        for each in self._actions:
            each.setEnabled(self.opened.is_idle)

    def _may_leave(self) -> bool:
        if self.opened.is_capturing:
            self._state.complain("A take is being recorded; wait for it, or cancel it.")
        return not self.opened.is_capturing

    def _report_problems(self) -> None:
        assert self.opened.study is not None
        if self.opened.study.was_interrupted:
            message = (
                "A capture was interrupted. It does not count, and the next capture erases it."
            )
            self._state.notify(message, "warning")
        if problems := self.opened.study.problems:
            more = f" ({len(problems) - 1:,} more like it.)" if len(problems) > 1 else ""
            self._state.notify(problems[0] + more, "warning")

    def _forget(self, why: str) -> None:
        self._state.settings.remove(_LAST)
        self._state.notify(why, "warning")

    def _go_to(self, slot: PlannedTake) -> None:
        self.participants.select(slot.participant)
        self.takes.select(slot)

    def _evaluate(self) -> None:
        assert self.opened.study is not None
        study, roles = self.opened.study, Roles()
        if len(sessions := study.plan.sessions) > 1:
            roles = Roles(enrol_session=sessions[0], probe_session=sessions[1])
        self._show_page("Results")
        self.evaluator.ask(study.folder, None, roles)

    def _ask_to_enrol(self) -> None:
        study, model, sessions = self.opened.study, self._state.model, QComboBox()
        if study is None or model is None:
            self._state.complain("No model is open; choose one in Models.")
            return
        sessions.setAccessibleName("Session")
        for each in study.plan.sessions:
            sessions.addItem(f"Session {each}", each)

        def enrol() -> None:
            chosen = sessions.currentData()
            self._state.tasks.start(
                lambda task: study.enrol(model, chosen, task.progress), title="Enrolling", done=show
            )

        def show(summary: Summary) -> None:
            self._session.galleries.open(study.gallery_path)
            self._session.open(str(study.folder))
            self._state.workspace_requested.emit("live")
            message = f"Enrolled {counted(summary.added, 'new capture')} in the study’s gallery."
            if refused := summary.refused:
                message += f" {len(refused):,} refused, such as: {refused[0][1]}"
            self._state.notify(message, "warning" if refused else "good")

        text = "The session is enrolled in the study’s own gallery, and Live opens the whole study."
        dialog = dialogs.Dialog(
            self, "Use in Live", Label(text, wrap=True), sessions, action="Enrol"
        )
        dialog.accepted.connect(enrol)
        dialog.open()
