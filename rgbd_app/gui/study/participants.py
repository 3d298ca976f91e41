"""The list of a study's participants, with their progress and the buttons that act on them."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView

from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.study import forms, wording
from rgbd_app.gui.study.open_study import OpenStudy
from rgbd_app.gui.study.withdrawing import ask_to_withdraw
from rgbd_app.gui.widgets import dialogs, theme
from rgbd_app.gui.widgets.controls import Card, button, icon_button, row
from rgbd_app.gui.widgets.text import Label, tooltip
from rgbd_app.study.plan import label_key
from rgbd_app.study.study import Study


class Participants(Card):
    chosen = Signal()

    def __init__(self, session: Session, opened: OpenStudy) -> None:
        super().__init__()
        self._opened = opened
        self._shown: Study | None = None
        self._names: list[str] = []
        columns = {"Participant": "", "Takes": "How many of the planned takes are captured"}
        self.table = TableView("Participants", columns, selectable=True, scrolls=True)
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._add = button("Add…", self.add, icon="enrol", tip="Add a participant")
        self._add.setAccessibleName("Add a participant")
        self._edits = [
            icon_button("check", "Show or record consent", self.show_consent),
            icon_button("edit", "Correct the name", self._rename),
            icon_button(
                "delete",
                "Withdraw this participant",
                lambda: ask_to_withdraw(self, session, opened, self.name or ""),
            ),
        ]
        self._withdrawals = button("", self._show_withdrawals, tip="Show their times")
        self.body.addWidget(self.table)
        self.body.addWidget(self._withdrawals)
        self.body.addLayout(row(self._add, None, *self._edits, gap=2))
        self.body.setContentsMargins(8, 6, 8, 8)
        self.setFixedWidth(225)
        self.table.itemSelectionChanged.connect(self.chosen)
        opened.changed.connect(self._update)
        session.state.theme_changed.connect(self._fill)

    @property
    def name(self) -> str | None:
        index = self.table.currentIndex().row()
        return self._names[index] if index >= 0 else None

    def select(self, name: str) -> None:
        keys = [*map(label_key, self._names)]
        index = keys.index(label_key(name)) if label_key(name) in keys else 0
        self.table.setCurrentIndex(self.table.model().index(index, 0))

    def add(self) -> None:
        forms.ask_consent(self, self._opened, None, self.select)

    def show_consent(self) -> None:
        study, name = self._opened.study, self.name
        assert study is not None and name is not None
        if (person := study.plan.participant(name)) and study.plan.has_consent(name):
            forms.show_consent(self, self._opened, person)
        else:
            forms.ask_consent(self, self._opened, name, self.select)

    def _show_withdrawals(self) -> None:
        assert self._opened.study is not None
        times = (at.strftime(wording.TIME_FORMAT) for at in self._opened.study.plan.withdrawals)
        record = forms.record_box("\n".join(times), "Times of withdrawal")
        note = Label("The study keeps the time of each withdrawal, but no name.", wrap=True)
        dialogs.Dialog(self, "Withdrawals", note, record).open()

    def _rename(self) -> None:
        forms.ask_name(self, self._opened, self.name or "", self.select)

    def _update(self) -> None:
        if self._opened.study is not self._shown:
            self._shown = self._opened.study
            self._fill()
        self.table.setEnabled(not self._opened.is_capturing)
        self._add.setEnabled(self._opened.is_idle)
        for each in self._edits:
            each.setEnabled(self._opened.is_idle and self.name is not None)

    def _fill(self) -> None:
        if (study := self._shown) is None:
            return
        self._withdrawals.setText(f"Withdrawals ({len(study.plan.withdrawals):,})…")
        self._withdrawals.setVisible(bool(study.plan.withdrawals))
        before, self._names = self.name, study.names
        progress = {name: wording.participant_progress(study, name) for name in self._names}
        self.table.blockSignals(True)
        self.table.set_rows([[name, text] for name, (text, _) in progress.items()])
        for index, (name, (_, tone)) in enumerate(progress.items()):
            if item := self.table.topLevelItem(index):
                item.setForeground(1, QColor(getattr(theme.colors(), tone)))
                item.setToolTip(0, tooltip(name))
        self.select(before or "")
        self.table.blockSignals(False)
        self.chosen.emit()
