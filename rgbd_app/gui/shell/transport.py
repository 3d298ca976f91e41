"""The transport bar under every workspace: play, step, seek, speed, loop and record."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QComboBox, QFrame, QSlider, QStyle, QToolButton

from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import action, button, row
from rgbd_app.gui.widgets.text import Label
from rgbd_app.text import counted

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)


class SeekBar(QSlider):
    """A slider on which a click goes straight to that place, rather than a page towards it."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        handle = 14  # pixels, as the style sheet has it
        x, span = round(event.position().x()) - handle // 2, self.width() - handle
        self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x, span))
        super().mousePressEvent(event)


class Transport(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._session, recording = session, session.recording
        self.play = action(self, "Play", "Space", self._toggle_play, "play")
        self.back = action(self, "Previous Frame", "Left", lambda: session.step(-1), "previous")
        self.forward = action(self, "Next Frame", "Right", lambda: session.step(1), "next")
        self.rewind = action(self, "First Frame", "Home", session.rewind)
        self._plain_keys = (self.play, self.back, self.forward, self.rewind)
        for each in self._plain_keys:  # a real shortcut would take them from tick boxes and lists
            each.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.loop = action(self, "Loop", "Ctrl+L", self._apply_pace, "loop")
        self.loop.setCheckable(True)
        self.record = action(self, "Record", "Ctrl+R", recording.toggle)
        self.seek_bar = SeekBar(Qt.Orientation.Horizontal)
        self.seek_bar.setAccessibleName("Position")
        self.seek_bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.seek_bar.valueChanged.connect(session.seek)
        self.position, self.recorded = Label(role="muted"), Label(role="bad")
        self.position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.speed = QComboBox()
        self.speed.setAccessibleName("Speed")
        self.speed.setToolTip("Speed of replay")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.addItems([f"{speed:g}×" for speed in SPEEDS])
        self.speed.activated.connect(self._apply_pace)
        self._record = button(
            "Record", recording.toggle, tip="Record colour and depth to a new folder (Ctrl+R)"
        )
        steps = row(*map(_tool_button, (self.back, self.play, self.forward)), gap=2)
        pace = (self.speed, _tool_button(self.loop))
        layout = row(steps, self.seek_bar, self.position, *pace, self.recorded, self._record)
        layout.setContentsMargins(8, 5, 8, 5)
        self.setLayout(layout)
        session.source_changed.connect(self._show_source)
        for signal in (session.updated, session.controls_changed):
            signal.connect(self._refresh)
        self._show_source()

    def press(self, event: QKeyEvent) -> None:
        """Act on a key that the focused widget had no use for."""
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        for each in self._plain_keys:
            if not modifiers and each.shortcut() == QKeySequence(event.key()):
                each.trigger()

    def _toggle_play(self) -> None:
        if feed := self._session.feed:
            self._session.set_playing(not feed.playing)

    def _apply_pace(self) -> None:
        if replay := self._session.replay:
            replay.speed, replay.loop = SPEEDS[self.speed.currentIndex()], self.loop.isChecked()

    def _show_source(self) -> None:
        replay = self._session.replay
        length = len(replay.source) if replay else 1
        with QSignalBlocker(self.seek_bar):
            self.seek_bar.setRange(0, length - 1)
        self.speed.setCurrentIndex(SPEEDS.index(1.0))
        self.loop.setChecked(bool(replay and replay.loop))
        widest = (self._position_text(length - 1) or "Live") + "0"
        # A fixed size, or each new text would lay the whole window out again.
        self.position.setFixedSize(self.fontMetrics().size(0, widest))
        self._refresh()

    def _position_text(self, index: int) -> str:
        replay = self._session.replay
        if not replay:
            return "Live" if self._session.update and self._session.update.frame else ""
        place = f"{index + 1:,} / {len(replay.source):,}"
        if not replay.is_video:
            return place
        minutes, seconds = divmod(int(index / replay.source.fps), 60)
        return f"{minutes}:{seconds:02}  ·  {place}"

    def _refresh(self) -> None:
        feed, replay = self._session.feed, self._session.replay
        recorder = self._session.recording.recorder
        seekable = bool(replay and len(replay.source) > 1 and not recorder)
        for control in (self.back, self.forward, self.rewind, self.loop, self.seek_bar, self.speed):
            control.setEnabled(seekable)
        self.play.setEnabled(bool(feed) and (seekable or not replay) and not recorder)
        has_frames = bool(replay or (self._session.update and self._session.update.frame))
        self.record.setEnabled(bool(recorder or (feed and feed.source.is_video and has_frames)))
        self._record.setEnabled(self.record.isEnabled())
        text, glyph = ("Pause", "pause") if feed and feed.playing else ("Play", "play")
        if self.play.text() != text:
            self.play.setText(text)
            self.play.setToolTip(f"{text} (Space)")
            theme.set_icon(self.play, glyph)
        text, glyph = ("Stop", "stop") if recorder else ("Record", "record")
        if self._record.property("glyph") != glyph:
            self._record.setText(text)
            self.record.setText("Stop Recording" if recorder else "Record")
            theme.set_icon(self._record, glyph, "bad")
        self.recorded.setVisible(bool(recorder))
        if recorder:
            frames = counted(recorder.written, "frame")
            self.recorded.setText(f"Recording: {frames}, {recorder.dropped:,} dropped")
        index = replay.position if replay else 0
        self.position.setText(self._position_text(index))
        if not self.seek_bar.isSliderDown():
            with QSignalBlocker(self.seek_bar):
                self.seek_bar.setValue(index)


def _tool_button(does: QAction) -> QToolButton:
    tool = QToolButton()
    tool.setDefaultAction(does)
    tool.setIconSize(QSize(20, 20))
    return tool
