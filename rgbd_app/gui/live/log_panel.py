"""Who was recognised when, newest first."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from rgbd_app.enrolment.demo_gallery import demo_gallery_path
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import Card, icon_button, row
from rgbd_app.gui.widgets.text import Label
from rgbd_app.live.answering import Answers
from rgbd_app.live.log import Sighting, SightingLog, write_sightings
from rgbd_app.text import counted

Index = QModelIndex | QPersistentModelIndex


class SightingTable(QAbstractTableModel):
    rows: tuple[Sighting, ...] = ()

    def show_log(self, log: SightingLog) -> None:
        self.beginResetModel()
        self.rows = tuple(reversed(log.sightings))
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return 3

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        seen = self.rows[index.row()]
        return (f"{seen.time:%H:%M:%S}", seen.name, f"{seen.score:.2f}")[index.column()]


class LogPanel(Card):
    """Each gallery has its own log, which follows renaming and deleting."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._logs: defaultdict[Path, SightingLog] = defaultdict(SightingLog)
        self.table = SightingTable(self)
        self._view = self._make_view()
        self._hint = Label("People are listed here as they are recognised.", "muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._export = icon_button("export", "Export the log as CSV", self.export)
        self._clear = icon_button("delete", "Clear the log", self._ask_to_clear)
        heading = Label("Recognition log", "heading")
        self.body.setContentsMargins(12, 6, 8, 8)
        self.body.setSpacing(2)
        self.body.addLayout(row(heading, None, self._export, self._clear, gap=2))
        self.body.addWidget(self._view, 1)
        self.body.addWidget(self._hint, 1)
        session.answered.connect(self._note)
        self._state.person_renamed.connect(self._rename)
        self._state.people_left.connect(self._forget)
        self._state.gallery_replaced.connect(self._refresh)
        self._refresh()

    @property
    def _log(self) -> SightingLog:
        return self._logs[self._state.gallery.path]

    @property
    def n_unexported(self) -> int:
        return sum(len(log.unexported) for log in self._unexported_logs())

    def export(self) -> None:
        self._ask_to_export([self._log], lambda: None)

    def export_unexported(self, then: Callable[[], object]) -> None:
        """Write every log that has new rows, whichever gallery is open, to one file."""
        self._ask_to_export(self._unexported_logs(), then)

    def _unexported_logs(self) -> list[SightingLog]:
        """The demo's log is of nobody, so it is no loss."""
        demo = demo_gallery_path().absolute()
        return [log for path, log in self._logs.items() if path != demo and log.unexported]

    def _ask_to_export(self, logs: list[SightingLog], then: Callable[[], object]) -> None:
        def write(path: Path) -> None:
            rows = sorted((row for log in logs for row in log.sightings), key=lambda row: row.time)

            def done(_: None) -> None:
                for log in logs:
                    log.mark_exported(rows)
                self._state.notify(f"Exported {counted(len(rows), 'row')} to {path}.", "good")
                then()

            self._state.tasks.start(lambda _: write_sightings(rows, path), done=done)

        name = self._state.suggested_path("recognition-log.csv")
        dialogs.choose_save(self, "Export the log", name, "CSV (*.csv)", write)

    def _make_view(self) -> QTableView:
        view = QTableView()
        view.setAccessibleName("Recognition log")
        view.setModel(self.table)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setTabKeyNavigation(False)
        view.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        view.setSelectionMode(QTableView.SelectionMode.NoSelection)
        view.setMinimumHeight(24)
        rows, columns, metrics = view.verticalHeader(), view.horizontalHeader(), self.fontMetrics()
        rows.hide()
        rows.setMinimumSectionSize(0)
        rows.setDefaultSectionSize(metrics.height() + 5)
        columns.hide()
        columns.resizeSection(0, metrics.horizontalAdvance("00:00:00") + 16)
        columns.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        columns.resizeSection(2, metrics.horizontalAdvance("-0.00") + 10)
        return view

    def _note(self, answers: Answers) -> None:
        feed = self._session.feed
        assert feed
        now, index = datetime.now().astimezone(), answers.delivery.reading.index
        if self._log.note(answers.results, now, feed.source.name, index, still=not feed.is_video):
            self._refresh()

    def _rename(self, old: str, new: str) -> None:
        self._log.rename(old, new)
        self._refresh()

    def _forget(self, names: list[str]) -> None:
        for log in self._logs.values():
            log.forget(set(names))
        self._refresh()

    def _ask_to_clear(self) -> None:
        log = self._log

        def clear() -> None:
            log.sightings.clear()
            self._refresh()

        text = f"It has {counted(len(log.sightings), 'row')}, of which there is no other copy."
        dialogs.confirm(self, "Clear the log?", text, "Clear", clear, danger=True)

    def _refresh(self) -> None:
        self.table.show_log(self._log)
        filled = bool(self.table.rows)
        self._view.setVisible(filled)
        self._hint.setVisible(not filled)
        self._export.setEnabled(filled)
        self._clear.setEnabled(filled)
