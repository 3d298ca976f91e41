"""The camera, what to ask of the participant, and the button that records a take."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.gui.live.scene_view import SceneView
from rgbd_app.gui.state.preferences import MIRROR
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.study.checking import check_before_keeping
from rgbd_app.gui.study.open_study import OpenStudy
from rgbd_app.gui.study.withdrawing import is_playing
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import ElidedLabel
from rgbd_app.imaging import pictures
from rgbd_app.recognition.result import Status
from rgbd_app.sources.recordings.recorder import Recorder
from rgbd_app.study.plan import label_key
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake, Take, erase_folder, read_take, relabel_take
from rgbd_app.text import counted


class Capturing(QWidget):
    """Its one primary button is always the next thing to do."""

    participant_wanted = Signal()
    consent_wanted = Signal()
    slot_wanted = Signal(object)

    def __init__(self, session: Session, opened: OpenStudy) -> None:
        super().__init__()
        self._session, self._opened = session, opened
        self._selected: tuple[PlannedTake, Take | None] | None = None
        self._act: Callable[[], object] = self._capture
        self._is_cancelled = False
        self.scene = SceneView()
        self._what, self._advice = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self._retake = button(
            "Retake", self._capture, tip="The old take stays until this one is whole"
        )
        self._cancel = button("Cancel", self._abandon)
        self.next = button("Capture", lambda: self._act(), role="primary", tip="Space")
        foot = row(column(self._what, self._advice, gap=0), self._retake, self._cancel, self.next)
        foot.setStretch(0, 1)
        self.setLayout(column(self.scene, foot, gap=6))
        opened.changed.connect(self._update)
        session.source_changed.connect(self._update)
        session.recording.changed.connect(self._follow_recording)
        session.state.frame_changed.connect(self._show_frame)

    def show_slot(self, selected: tuple[PlannedTake, Take | None] | None) -> None:
        self._selected = selected
        self._update()

    def showEvent(self, event: QShowEvent) -> None:
        self._session.want_everything(True)  # as a take records it
        self._show_frame()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.want_everything(False)

    def _update(self) -> None:
        if (study := self._opened.study) is None:
            return
        slot, take = self._selected or (None, None)
        obstacle = self._obstacle(study)
        text, self._act, advice = (
            "Capture",
            self._capture,
            obstacle or "Read them the words above.",
        )
        if slot is None:
            text, self._act = "Add Participant…", self.participant_wanted.emit
            advice = "Each one agrees to the consent text first."
        elif not study.plan.has_consent(slot.participant):
            text, self._act = "Record Consent…", self.consent_wanted.emit
            advice = "They have not agreed to the present consent text."
        elif take:
            gap = study.next_slot(slot)
            text, self._act = "Add Participant…", self.participant_wanted.emit
            advice = "This session is complete."
            if gap:
                text, self._act = "Next Participant", partial(self.slot_wanted.emit, gap)
            if gap and gap.participant == slot.participant:
                text, advice = "Next Take", "Captured."
        is_idle, is_capturing = self._opened.is_idle, self._opened.is_capturing
        self._what.setText("{} · session {} · {}".format(*slot) if slot else "No participants yet")
        busy = "Recording…" if self._session.recording.recorder else "Checking the take…"
        self._advice.setText(busy if is_capturing else advice)
        self.next.setText(text)
        self.next.setEnabled(is_idle and not (obstacle and text == "Capture"))
        self._retake.setVisible(take is not None and not is_capturing)
        self._retake.setEnabled(is_idle and not obstacle)
        self._cancel.setVisible(is_capturing)
        words = {label_key(name): instruction for name, instruction in study.plan.conditions}
        self.scene.guidance = words.get(slot.key.condition, "") if slot else ""
        self.scene.update()

    def _obstacle(self, study: Study) -> str | None:
        if self._session.feed is None:
            return "Open a sensor first, at the top right."
        if is_playing(self._session, study):
            return "The source is this study; open a sensor."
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
        self.scene.mirrored = self._session.preferences.flag(MIRROR)
        self.scene.set_image(pixels, "Waiting for a picture…")
        self.scene.show_faces(state.results, frame.shape[1])
        self.scene.tags = [  # who they are is the operator's to say
            tag if each.status in (Status.SPOOF, Status.LOW_QUALITY) else (tag[0], "Ready", "good")
            for tag, each in zip(self.scene.tags, state.results, strict=True)
        ]

    def _capture(self) -> None:
        study, feed = self._opened.study, self._session.feed
        assert study is not None and feed is not None and self._selected is not None
        (slot, earlier), was_playing, self._is_cancelled = self._selected, feed.playing, False

        def finish(recorder: Recorder) -> None:
            if feed is self._session.feed and not was_playing:
                self._session.set_playing(False)
            if self._is_cancelled:
                settle(recorder, None)
            elif recorder.error or not recorder.written:
                settle(recorder, slot.participant)  # which says why it is not kept
            else:
                state, name = self._session.state, slot.participant
                check_before_keeping(self, state, study, recorder, name, partial(settle, recorder))

        def settle(recorder: Recorder, owner: str | None) -> None:
            owner = None if self._is_cancelled else owner
            is_whole = recorder.written == study.plan.frames

            def keep(latest: Study) -> Study:
                if owner is None:
                    erase_folder(recorder.folder)
                    return latest
                if owner != slot.participant:
                    relabel_take(read_take(recorder.folder), slot._replace(participant=owner))
                    return latest.keep_take(recorder)
                return latest.keep_take(
                    recorder, replacing=[earlier] if earlier and is_whole else []
                )

            def go_on() -> None:
                gap = self._opened.study.next_slot(slot) if self._opened.study else None
                if gap and gap.participant == slot.participant:
                    self.slot_wanted.emit(gap)
                if not is_whole:
                    short = f"The take ended after {counted(recorder.written, 'frame')}"
                    self._session.state.notify(
                        f"{short}. It is kept, and replaces none.", "warning"
                    )

            self._opened.change(keep, go_on if owner else None)
            self._opened.set_capturing(False)

        self._session.recording.start(lambda: study.begin_take(slot), finish, study.plan.frames)

    def _follow_recording(self) -> None:
        recorder, study = self._session.recording.recorder, self._opened.study
        if recorder and study and recorder.folder.parent == study.unfinished:
            self._opened.set_capturing(True)
        self._update()

    def _abandon(self) -> None:
        self._is_cancelled = True
        self._session.recording.stop()
