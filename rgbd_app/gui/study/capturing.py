"""The camera's picture, the instruction for the participant, and the button that records a take."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gui.live.scene_view import SceneView
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.study.checking import check_before_keeping
from rgbd_app.gui.study.next_step import StudyAction, instruction, next_step
from rgbd_app.gui.study.open_study import OpenStudy
from rgbd_app.gui.study.withdrawing import is_playing
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import ElidedLabel
from rgbd_app.imaging import pictures
from rgbd_app.recognition.result import Status
from rgbd_app.sources.recordings.recorder import Recorder
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake, Take, erase_folder
from rgbd_app.text import counted


class Capturing(QWidget):
    """The middle of the Study page. Its main button always does the next step."""

    participant_wanted = Signal()
    consent_wanted = Signal()
    slot_wanted = Signal(object)

    def __init__(self, session: Session, opened: OpenStudy) -> None:
        super().__init__()
        self._session, self._opened = session, opened
        self._slot: PlannedTake | None = None
        self._take: Take | None = None
        self._is_cancelled = False
        self.scene = SceneView()
        self._what, self._advice = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self._retake = button(
            "Retake", self._capture, tip="The old take stays until the new one is complete"
        )
        self._cancel = button("Cancel", self._abandon)
        self.next = button("Capture", self._do_next_step, role="primary", tip="Space")
        foot = row(column(self._what, self._advice, gap=0), self._retake, self._cancel, self.next)
        foot.setStretch(0, 1)
        self.setLayout(column(self.scene, foot, gap=6))
        opened.changed.connect(self._update)
        session.source_changed.connect(self._update)
        session.recording.changed.connect(self._follow_recording)
        session.state.frame_changed.connect(self._show_frame)

    def show_slot(self, selected: tuple[PlannedTake, Take | None] | None) -> None:
        self._slot, self._take = selected or (None, None)
        self._update()

    def showEvent(self, event: QShowEvent) -> None:
        self._session.want_everything(True)  # a take records all that the sensor gives
        self._show_frame()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.want_everything(False)

    def _update(self) -> None:
        if (study := self._opened.study) is None:
            return
        slot, is_idle, is_capturing = self._slot, self._opened.is_idle, self._opened.is_capturing
        action, advice, _ = next_step(study, slot, self._take)
        obstacle = self._obstacle(study)
        is_blocked = action is StudyAction.CAPTURE and obstacle is not None
        if is_capturing:
            advice = "Recording…" if self._session.recording.recorder else "Checking the take…"
        elif obstacle and is_blocked:
            advice = obstacle
        self._what.setText("{} · session {} · {}".format(*slot) if slot else "No participants yet")
        self._advice.setText(advice)
        self.next.setText(action.value)
        self.next.setEnabled(is_idle and not is_blocked)
        self._retake.setVisible(self._take is not None and not is_capturing)
        self._retake.setEnabled(is_idle and not obstacle)
        self._cancel.setVisible(is_capturing)
        self.scene.guidance = instruction(study, slot) if slot else ""
        self.scene.update()

    def _do_next_step(self) -> None:
        assert self._opened.study is not None
        step = next_step(self._opened.study, self._slot, self._take)
        match step.action:
            case StudyAction.ADD_PARTICIPANT:
                self.participant_wanted.emit()
            case StudyAction.RECORD_CONSENT:
                self.consent_wanted.emit()
            case StudyAction.CAPTURE:
                self._capture()
            case StudyAction.NEXT_TAKE | StudyAction.NEXT_PARTICIPANT:
                self.slot_wanted.emit(step.slot)

    def _obstacle(self, study: Study) -> str | None:
        if self._session.feed is None:
            return "Open a sensor first, at the top right."
        if is_playing(self._session, study):
            return "The source is this study; open a sensor."
        if (replay := self._session.replay) and not replay.is_video and len(replay.source) > 1:
            return "The source is a set of separate pictures; open a sensor."
        return "Stop the other recording first." if self._session.recording.recorder else None

    def _show_frame(self) -> None:
        if not self.isVisible():
            return
        state = self._session.state
        if (frame := state.frame) is None:
            self.scene.caption = ""
            self.scene.set_image(None, "No picture. Open a sensor at the top right.")
            return
        pixels, self.scene.caption = frame.color, "Colour"
        if (update := self._session.update) and update.infrared is not None:
            pixels, self.scene.caption = update.infrared, "Infrared"
        elif pixels is None and (depth := frame.depth_mm) is not None:
            pixels = pictures.depth_picture(depth, *pictures.depth_range(depth))
            self.scene.caption = "Depth"
        self.scene.mirrored = self._session.is_mirrored
        self.scene.set_image(pixels, "Waiting for a picture…")
        self.scene.show_faces(state.results, frame.shape[1])
        # The operator says who the participant is, so a usable face is not tagged with a name.
        self.scene.tags = [
            tag if each.status in (Status.SPOOF, Status.LOW_QUALITY) else (tag[0], "Ready", "good")
            for tag, each in zip(self.scene.tags, state.results, strict=True)
        ]

    def _capture(self) -> None:
        study, feed, slot = self._opened.study, self._session.feed, self._slot
        assert study is not None and feed is not None and slot is not None
        earlier, was_playing = self._take, feed.playing
        self._is_cancelled = False

        def finish(recorder: Recorder) -> None:
            if feed is self._session.feed and not was_playing:
                self._session.set_playing(False)
            file_under = partial(self._file_take, recorder, slot, earlier)
            if self._is_cancelled or recorder.error or not recorder.written:
                file_under(slot.participant)  # there is nothing to check; the take is not kept
            else:
                state = self._session.state
                check_before_keeping(self, state, study, recorder, slot.participant, file_under)

        self._session.recording.start(lambda: study.begin_take(slot), finish, study.plan.frames)

    def _file_take(
        self, recorder: Recorder, slot: PlannedTake, earlier: Take | None, name: str | None
    ) -> None:
        """Keep a recorded take under `name`, or discard it if `name` is None."""

        def discard(study: Study) -> Study:
            erase_folder(recorder.folder)
            return study

        if name is None or self._is_cancelled:
            self._opened.change(discard)
        else:
            self._opened.change(
                lambda study: study.file_take(recorder, name, earlier),
                lambda: self._move_on(slot, recorder.written),
            )
        self._opened.set_capturing(False)

    def _move_on(self, slot: PlannedTake, n_frames: int) -> None:
        study = self._opened.study
        assert study is not None
        empty = study.next_slot(slot)
        if empty and empty.participant == slot.participant:
            self.slot_wanted.emit(empty)
        if n_frames != study.plan.frames:
            self._session.state.notify(
                f"The take ended after {counted(n_frames, 'frame')}. "
                "It is kept, but does not replace an earlier take.",
                "warning",
            )

    def _follow_recording(self) -> None:
        recorder, study = self._session.recording.recorder, self._opened.study
        if recorder and study and recorder.folder.parent == study.unfinished:
            self._opened.set_capturing(True)
        self._update()

    def _abandon(self) -> None:
        self._is_cancelled = True
        self._session.recording.stop()
