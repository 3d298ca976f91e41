"""Playing one take in a dialog, while the sensor stays open."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSlider, QWidget

from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import button, row
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Latest
from rgbd_app.study.playback import Playback, PlaybackFrame, read_playback


class Player(Dialog):
    """A dialog that plays a take in a loop until it is paused or its slider is moved."""

    def __init__(self, parent: QWidget, state: AppState, folder: Path, title: str) -> None:
        self.views = ImageView("Colour", "Reading…"), ImageView("Depth", "Reading…")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(0)
        self.slider.setAccessibleName("Frame")
        self._pause, self._position = button("Pause"), Label(role="muted")
        self._frames: list[PlaybackFrame] = []
        controls = row(self._pause, self.slider, self._position)
        super().__init__(parent, title, row(*self.views), controls)
        self.resize(684, 400)
        self._timer, self._reading = QTimer(self), Latest(state.tasks)
        self._timer.timeout.connect(self._advance)
        self._pause.setEnabled(False)
        self._pause.clicked.connect(lambda: self._play(not self._timer.isActive()))
        self.slider.valueChanged.connect(self._show_frame)
        self.slider.actionTriggered.connect(lambda _: self._play(False))
        self.finished.connect(lambda _: self._reading.cancel())
        self._reading.start(
            lambda task: read_playback(folder, task.progress),
            done=self._begin,
            failed=lambda why: self._begin(Playback([PlaybackFrame(error=why)], 1)),
        )

    def _begin(self, playback: Playback) -> None:
        self._frames = playback.frames
        self._timer.setInterval(round(1000 / playback.fps))
        self.slider.setMaximum(len(playback.frames) - 1)
        self._pause.setEnabled(len(playback.frames) > 1)
        self._show_frame(0)
        self._play(len(playback.frames) > 1)

    def _play(self, playing: bool) -> None:
        if playing:
            self._timer.start()
        else:
            self._timer.stop()
        self._pause.setText("Pause" if playing else "Play")

    def _advance(self) -> None:
        self.slider.setValue((self.slider.value() + 1) % len(self._frames))

    def _show_frame(self, index: int) -> None:
        frame = self._frames[index]
        for view, pixels in zip(self.views, (frame.color, frame.depth), strict=True):
            view.set_image(pixels, frame.error or "Not recorded")
        self._position.setText(f"{index + 1} / {len(self._frames)}")
