"""The recognition log, which lists who was in view and when, newest first."""

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QTimer
from PySide6.QtWidgets import QHeaderView, QTableView

from rgbd_app.errors import RgbdError
from rgbd_app.face.checks import Liveness
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import Card, icon_button, row
from rgbd_app.gui.widgets.text import ElidedLabel, Label
from rgbd_app.gui.work.log import explain
from rgbd_app.live.gallery_logs import GalleryLogs
from rgbd_app.live.visit_file import write_visits
from rgbd_app.live.visits import Visit, VisitLog, in_order
from rgbd_app.text import counted

Index = QModelIndex | QPersistentModelIndex
_REFRESH_MS = 1000  # how often the lengths of visits, and the file, are brought up to date
_KEEP_WRITING = "Keep writing the log to a file"


class VisitTable(QAbstractTableModel):
    """A row for each visit, with its start, the person, its length and the score."""

    rows: tuple[Visit, ...] = ()

    def show_log(self, log: VisitLog) -> None:
        if (rows := tuple(reversed(log.visits))) != self.rows:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return 4

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole and index.column() > 1:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return _cells(self.rows[index.row()])[index.column()]


def _cells(visit: Visit) -> tuple[str, str, str, str]:
    who = visit.name or ("Spoof" if visit.liveness is Liveness.FAILED else "Unknown")
    score = "" if visit.score is None else f"{visit.score:.2f}"
    if visit.start is None or visit.end is None:
        return "Still", who, "", score
    if visit.is_clock:
        start = f"{datetime.fromtimestamp(visit.start):%H:%M:%S}"
    else:
        start = str(timedelta(seconds=int(visit.start)))
    length_s = visit.end - visit.start
    return start, who, f"{length_s:.0f} s" if length_s < 100 else f"{length_s / 60:.0f} min", score


class LogPanel(Card):
    """Shows the open gallery's log, and lets the user export or clear it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._logs = GalleryLogs(self._report_failure)
        self._listed: set[tuple[int, str | None]] = set()  # the recent visits in the table
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._catch_up)
        self.table = VisitTable(self)
        self._view = self._make_view()
        self._hint = Label("People are listed here as they come into view.", "muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._export = icon_button("export", "Export the log as CSV", self.export)
        self._keep = icon_button("edit", _KEEP_WRITING, self._switch_writing)
        self._keep.setCheckable(True)
        self._clear = icon_button("delete", "Clear the log", self._ask_to_clear)
        heading = Label("Recognition log", "heading")
        self.body.setContentsMargins(12, 6, 8, 8)
        self.body.setSpacing(2)
        self.body.addLayout(row(heading, None, self._keep, self._export, self._clear, gap=2))
        self.body.addWidget(self._view, 1)
        self.body.addWidget(self._hint, 1)
        self._writing_to = ElidedLabel("", "muted")
        self.body.addWidget(self._writing_to)
        session.updated.connect(self._note)
        session.releasing.connect(self._finish)
        self._state.gallery_replaced.connect(self._finish)
        self._state.person_renamed.connect(self._rename)
        self._state.people_left.connect(self._forget)
        self._refresh()
        self._timer.start()

    @property
    def _log(self) -> VisitLog:
        return self._logs[self._state.gallery.path]

    def count_unexported(self) -> int:
        """Count the rows that quitting would lose."""
        return sum(len(log.unexported) for log in self._logs.unexported())

    def shutdown(self) -> None:
        self._timer.stop()
        self._logs.stop_writing()

    def export(self) -> None:
        self._ask_to_export([self._log], lambda: None)

    def export_unexported(self, then: Callable[[], object]) -> None:
        """Write every log that has new rows, whichever gallery is open, to one file."""
        self._ask_to_export(self._logs.unexported(), then)

    def _ask_to_export(self, logs: list[VisitLog], then: Callable[[], object]) -> None:
        def write(path: Path) -> None:
            rows = in_order(row for log in logs for row in log.visits)

            def done(_: None) -> None:
                for log in logs:
                    log.mark_exported(rows)
                self._state.notify(f"Exported {counted(len(rows), 'row')} to {path}.", "good")
                then()

            self._state.tasks.start(lambda _: write_visits(rows, path), done=done)

        name = self._state.suggested_path("visits.csv")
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
        columns.resizeSection(2, metrics.horizontalAdvance("00 min") + 10)
        columns.resizeSection(3, metrics.horizontalAdvance("-0.00") + 10)
        return view

    def _note(self) -> None:
        feed, update = self._session.feed, self._session.update
        if not (feed and update and update.frame):
            return
        self._logs.note(feed.source, update)
        listed = {(each.number, each.name) for each in self._log.recent}
        if listed != self._listed:
            self._listed = listed
            self._refresh()

    def _finish(self) -> None:
        self._logs.finish()
        self._refresh()

    def _catch_up(self) -> None:
        self._logs.write_changes()
        self._refresh()

    def _switch_writing(self) -> None:
        def begin(path: Path) -> None:
            try:
                self._logs.start_writing(path, self._state.gallery.path)
            except (RgbdError, OSError) as error:
                self._state.complain(explain(error))
            self._catch_up()

        if self._logs.file:
            self._logs.stop_writing()
        else:
            name = self._state.suggested_path("visits.csv")
            dialogs.choose_save(self, _KEEP_WRITING, name, "CSV (*.csv)", begin)
        self._refresh()

    def _report_failure(self, error: Exception) -> None:
        self._state.complain(f"The log could not be written. {explain(error)}")

    def _rename(self, old: str, new: str) -> None:
        self._log.rename(old, new)
        self._refresh()

    def _forget(self, names: list[str]) -> None:
        self._logs.forget(set(names))
        self._refresh()

    def _ask_to_clear(self) -> None:
        gallery, file = self._state.gallery.path, self._logs.file

        def clear() -> None:
            self._logs.clear(gallery)
            self._refresh()

        rows = counted(len(self._log.visits), "row")
        text = f"It has {rows}. Any that are not in a file will be lost."
        if file and self._logs.is_written(gallery):
            text += f" Writing to {file.path.name} will stop, and that file keeps its rows."
        dialogs.confirm(self, "Clear the log?", text, "Clear", clear, danger=True)

    def _refresh(self) -> None:
        self.table.show_log(self._log)
        filled, file = bool(self.table.rows), self._logs.file
        self._view.setVisible(filled)
        self._hint.setVisible(not filled)
        self._export.setEnabled(filled)
        self._clear.setEnabled(filled)
        self._keep.setChecked(bool(file))
        self._writing_to.setVisible(bool(file))
        self._writing_to.setText(f"Writing to {file.path.name}" if file else "")
