"""The steps of a guided enrolment, from the name to the save. `EnrolPanel` shows them."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from rgbd_app.enrolment.enroller import Enroller, Summary
from rgbd_app.enrolment.session import EnrolmentSession, Review
from rgbd_app.gallery.capture import View
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.live.frame_recognition import FrameRecognition
from rgbd_app.sources.playback.feed import ReplayFeed
from rgbd_app.text import counted


class Phase(Enum):
    CLOSED = auto()
    NAMING = auto()
    COLLECTING = auto()
    WAITING = auto()  # for work in the background
    REVIEWING = auto()
    SAVING = auto()


class GuidedEnrolment(QObject):
    """Collects one person's views: from video by itself, and from stills as the user adds each.

    A replay plays only while views are collected, so that the person does not walk out of it. The
    views are kept if the sensor stalls.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._state = session, session.state
        self.phase = Phase.CLOSED
        self.name = self.guidance = ""
        self.findings = Review()
        self._collector: EnrolmentSession | None = None
        self._work = Latest(self._state.tasks)
        self._was_playing = False
        self._scene, self._use = range(0), session.use
        session.recognised.connect(self._offer)
        session.updated.connect(self._note_stall)
        session.releasing.connect(self._leave_source)
        session.controls_changed.connect(self._follow_use)
        self._state.model_changed.connect(self._start_again)
        self._state.gallery_replaced.connect(self._leave_gallery)
        self._state.gallery_changed.connect(self._review_again)

    @property
    def views(self) -> list[View]:
        return self._collector.views if self._collector else []

    @property
    def from_video(self) -> bool:
        return bool(self._session.feed and self._session.feed.is_video)

    def begin(self) -> None:
        replay = self._session.replay
        if self.phase is Phase.CLOSED:
            self._was_playing = bool(replay and replay.playing and replay.is_video)
        self._collector = None
        self._keep_to(range(0))
        self._play(False)
        self._enter(Phase.NAMING)

    def collect(self) -> None:
        """Take more views, keeping those that there are."""
        model = self._state.model
        if model is None:
            return
        if self._collector is None:
            self._collector = EnrolmentSession(model, partial(Enroller, model, self._state.gallery))
        collector, replay, update = self._collector, self._session.replay, self._session.update
        self._use = self._session.use
        if self.from_video:
            self._keep_to(self._scene or _demo_scene(replay))
            # A third pass through a scene would show nothing new.
            collector.resume(2 * len(self._scene) / replay.source.fps if replay else None)
            self._play(True)
            self._enter(Phase.COLLECTING, collector.guidance)
        elif update and update.frame:
            frame, labels = update.frame, update.delivery.reading.labels
            self._wait_for(
                lambda _: collector.take(frame, labels),
                lambda _: self.review(),
                "Checking the face…",
            )
        else:
            self._fail("There is no picture to take; open a source that shows the person.")

    def discard(self, index: int) -> None:
        if self._collector and self.phase in (Phase.COLLECTING, Phase.REVIEWING):
            self._collector.discard(index)
            if self.from_video:
                self.collect()
            elif self.views:
                self.review()
            else:
                self._enter(Phase.NAMING)

    def retake(self) -> None:
        self._collector = None
        self.collect()

    def review(self) -> None:
        """Stop collecting, and look for a name or a face that is already enrolled."""
        collector, name = self._collector, self.name
        assert collector
        self._play(False)
        advice = "Click a picture to " + ("take it again." if self.from_video else "remove it.")
        self._wait_for(
            lambda _: collector.review(name),
            lambda findings: self._enter(Phase.REVIEWING, advice, findings),
            "Checking against the gallery…",
        )

    def save(self, *, force: bool = False) -> None:
        collector, name = self._collector, self.name
        assert collector

        def saved(summary: Summary) -> None:
            if self._scene:
                self._session.seek(self._scene.start)
            self.close()
            self._state.check_gallery()
            news = f"Enrolled {name} with {counted(summary.added, 'new capture')}."
            self._state.notify(
                news if summary.added else "These captures were already enrolled.", "good"
            )

        self._wait_for(lambda _: collector.save(name, force=force), saved, "Saving…", Phase.SAVING)

    def close(self) -> None:
        self._collector, self.name = None, ""
        self._keep_to(range(0))
        self._enter(Phase.CLOSED)
        self._play(self._was_playing)

    def _enter(self, phase: Phase, guidance: str = "", findings: Review | None = None) -> None:
        """Enter a phase. Any work under way is cancelled, because its result no longer applies."""
        self._work.cancel()
        self.phase, self.guidance, self.findings = phase, guidance, findings or Review()
        self._session.set_enrolling(phase is Phase.COLLECTING)
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self._enter(Phase.REVIEWING if self.views else Phase.NAMING, findings=Review([message]))

    def _keep_to(self, scene: range) -> None:
        if (scene or self._scene) and self._session.replay:
            self._session.replay.keep_to(scene)
        self._scene = scene

    def _play(self, playing: bool) -> None:
        replay = self._session.replay
        if playing or (replay and not replay.recorder):
            self._session.set_playing(playing)

    def _wait_for(
        self, work: Callable[[Task], Any], then: Callable, why: str, phase: Phase = Phase.WAITING
    ) -> None:
        self._enter(phase, why)
        self._work.start(work, done=then, failed=self._fail)

    def _offer(self, recognition: FrameRecognition) -> None:
        collector = self._collector
        if self.phase is not Phase.COLLECTING or not collector:
            return
        labels = recognition.delivery.reading.labels
        kept = collector.offer(recognition.frame, recognition.results, labels)
        if collector.done:
            self.review()
        elif kept or collector.guidance != self.guidance:
            self._enter(Phase.COLLECTING, collector.guidance)

    def _note_stall(self) -> None:
        update, replay = self._session.update, self._session.replay
        if self.phase is not Phase.COLLECTING or not update:
            return
        if replay and not replay.playing and update.delivery.reading.index >= replay.among[-1]:
            self.review()
        elif not update.frame:
            self._enter(Phase.COLLECTING, "Waiting for frames; the views so far are kept.")

    def _leave_source(self) -> None:
        self._scene, self._was_playing = range(0), False
        if self.phase is Phase.COLLECTING:
            self.review()

    def _follow_use(self) -> None:
        """Start again with new modalities, whose views cannot be compared with the old ones."""
        if self.phase is Phase.COLLECTING and self._session.use is not self._use:
            self.retake()

    def _start_again(self) -> None:
        if self.phase not in (Phase.CLOSED, Phase.SAVING) and self._collector:
            self._collector = None
            self._fail("The model has changed, so take the views again.")

    def _leave_gallery(self) -> None:
        """Close, so that a demo person is not saved among real people, or the other way round."""
        if self.phase is not Phase.CLOSED:
            self.close()

    def _review_again(self) -> None:
        """Review again, so that no warning names someone who has been deleted."""
        if self.phase is Phase.REVIEWING:
            self.review()


def _demo_scene(replay: ReplayFeed | None) -> range:
    """Return the demo's frames around the present one that show the same person.

    The demo's people leave too soon to be enrolled, so playback keeps to these frames. For any
    other source the range is empty.
    """
    if not replay or not replay.source.is_synthetic:
        return range(0)
    here, labels = replay.position, replay.source.labels
    cuts = [at for at in range(len(replay.source)) if labels(at) != labels(here)]
    start = max((at + 1 for at in cuts if at < here), default=0)
    return range(start, min((at for at in cuts if at > here), default=len(replay.source)))
