"""The status bar: the source's state and speed, the gallery, the model and background work."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import icon_button, row
from rgbd_app.gui.widgets.text import ElidedLabel, Label, set_role, tooltip
from rgbd_app.gui.work.tasks import Task
from rgbd_app.live.throughput import Throughput
from rgbd_app.sources.base import Sensor, SensorState

_TICK_MS = 400


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self._session, self._state = session, session.state
        self._throughput = Throughput()
        self._progress: dict[Task, tuple[str, int, int]] = {}
        self.source, self.pace, self.model = Label(), ElidedLabel(role="muted"), ElidedLabel()
        self.pace.setToolTip(
            "Frames shown and recognitions each second, the time from reading a frame to\n"
            "showing it, and frames skipped to keep up"
        )
        self.gallery = ElidedLabel()
        for label in (self.gallery, self.model):
            label.setMaximumWidth(260)
        self._stage, self._bar = ElidedLabel(), QProgressBar()
        self._bar.setFixedWidth(120)
        self._bar.setAccessibleName("Progress")
        cancel = icon_button("close", "Cancel the background work", self._cancel)
        cancel.setFixedSize(20, 20)
        self._work = QWidget()
        self._work.setLayout(row(self._stage, self._bar, cancel, gap=6))
        whole = QWidget()
        layout = row(self.source, self.pace, None, self._work, self.gallery, self.model, gap=16)
        layout.setContentsMargins(8, 0, 8, 0)
        whole.setLayout(layout)
        whole.setMinimumHeight(22)
        self.addPermanentWidget(whole, 1)
        self._state.tasks.started.connect(self._watch)
        session.updated.connect(self._count)
        session.recognised.connect(lambda _: self._throughput.add_recognition(time.monotonic()))
        self._timer = QTimer(self, interval=_TICK_MS)
        for signal in (self._timer.timeout, session.source_changed, session.controls_changed):
            signal.connect(self._refresh)
        self._timer.start()
        self._refresh()

    def _count(self) -> None:
        if update := self._session.update:
            self._throughput.add_frame(read_at=update.delivery.started, shown_at=time.monotonic())

    def _watch(self, task: Task) -> None:
        if task.title:
            self._progress[task] = (task.title, 0, 0)
            task.progressed.connect(
                lambda _, done, total: self._progress.update({task: (task.title, done, total)})
            )
            task.finished.connect(lambda: self._progress.pop(task))

    def _cancel(self) -> None:
        if self._progress:
            next(reversed(self._progress)).cancel()

    def _refresh(self) -> None:
        text, role = self._source_state()
        self.source.setText(text)
        set_role(self.source, role)
        self.pace.setText(self._pace())
        state, model = self._state, self._state.model
        self.gallery.setText(f"Gallery: {state.gallery_name}")
        erased = "It is erased when you quit or open another. To keep its people, export them."
        self.gallery.setToolTip(
            tooltip(erased if state.is_temporary_gallery else str(state.gallery.path))
        )
        set_role(self.gallery, "warning" if state.is_temporary_gallery else "")
        absent = "" if self._session.loading else "No model"
        self.model.setText(f"Model: {model.name}" if model else absent)
        self._work.setVisible(bool(self._progress))
        if self._progress:
            title, done, total = next(reversed(self._progress.values()))
            self._stage.setText(title)
            self._bar.setRange(0, 1000 if total else 0)
            self._bar.setValue(1000 * done // max(total, 1))

    def _source_state(self) -> tuple[str, str]:
        session, feed = self._session, self._session.feed
        if not feed:
            if session.problem:
                return "Cannot open the source", "bad"
            return ("Opening" if session.request else "No source"), "muted"
        if isinstance(feed.source, Sensor):
            if feed.source.state is SensorState.CONNECTING and feed.source.problem:
                return "Not connected", "warning"
            if feed.source.state is not SensorState.STREAMING:
                return feed.source.state.capitalize(), "warning"
            if session.update and not session.update.frame:
                return "No frames", "warning"
        if not feed.playing:
            return "Paused", ""
        return ("Playing" if session.replay else "Streaming"), "good"

    def _pace(self) -> str:
        feed = self._session.feed
        if not feed or not feed.playing:
            return ""
        return self._throughput.describe(time.monotonic(), feed.dropped)
