"""One guided enrolment, from the first view to the save. It outlives a stall of the sensor."""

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
    """From video, views are collected by themselves. From stills, the user adds each one.

    A replay plays only while views are collected, so that the person does not walk out of it.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._state = session, session.state
        self.step = Phase.CLOSED
        self.name = self.guidance = ""
        self.findings = Review()
        self._enrolling: EnrolmentSession | None = None
        self._work = Latest(self._state.tasks)
        self._resume = False
        self._scene, self._use = range(0), session.use
        session.answered.connect(self._offer)
        session.updated.connect(self._note_stall)
        session.releasing.connect(self._leave_source)
        session.controls_changed.connect(self._follow_use)
        self._state.model_changed.connect(self._start_again)
        self._state.gallery_replaced.connect(self._leave_gallery)
        self._state.gallery_changed.connect(self._review_again)

    @property
    def views(self) -> list[View]:
        return self._enrolling.views if self._enrolling else []

    @property
    def from_video(self) -> bool:
        return bool(self._session.feed and self._session.feed.is_video)

    def begin(self) -> None:
        replay = self._session.replay
        if self.step is Phase.CLOSED:
            self._resume = bool(replay and replay.playing and replay.is_video)
        self._enrolling = None
        self._keep_to(range(0))
        self._play(False)
        self._go(Phase.NAMING)

    def collect(self) -> None:
        """Take more views, keeping those that there are."""
        model = self._state.model
        if model is None:
            return
        enroller = partial(Enroller, model, self._state.gallery)
        enrolling = self._enrolling = self._enrolling or EnrolmentSession(model, enroller)
        self._use, replay = self._session.use, self._session.replay
        if self.from_video:
            self._keep_to(self._scene or _scene(replay))
            # A third pass through a scene would show nothing new.
            enrolling.resume(2 * len(self._scene) / replay.source.fps if replay else None)
            self._play(True)
            self._go(Phase.COLLECTING, enrolling.guidance)
        elif (update := self._session.update) and (frame := update.frame):
            labels = update.delivery.reading.labels
            self._wait_for(
                lambda _: enrolling.take(frame, labels),
                lambda _: self.review(),
                "Checking the face…",
            )
        else:
            self._fail("There is no picture to take; open a source that shows the person.")

    def discard(self, index: int) -> None:
        if self._enrolling and self.step in (Phase.COLLECTING, Phase.REVIEWING):
            self._enrolling.discard(index)
            if self.from_video:
                self.collect()
            else:
                self.review() if self.views else self._go(Phase.NAMING)

    def retake(self) -> None:
        self._enrolling = None
        self.collect()

    def review(self) -> None:
        """Stop collecting, and look for a name or a face that is already enrolled."""
        enrolling, name = self._enrolling, self.name
        assert enrolling
        self._play(False)
        advice = "Click a picture to " + ("take it again." if self.from_video else "remove it.")
        self._wait_for(
            lambda _: enrolling.review(name),
            lambda findings: self._go(Phase.REVIEWING, advice, findings),
            "Checking against the gallery…",
        )

    def save(self, *, force: bool = False) -> None:
        enrolling, name = self._enrolling, self.name
        assert enrolling

        def saved(summary: Summary) -> None:
            if self._scene:
                self._session.seek(self._scene.start)
            self.close()
            self._state.check_gallery()
            news = f"Enrolled {name} with {counted(summary.added, 'new capture')}."
            self._state.notify(
                news if summary.added else "These captures were already enrolled.", "good"
            )

        self._wait_for(lambda _: enrolling.save(name, force=force), saved, "Saving…", Phase.SAVING)

    def close(self) -> None:
        self._enrolling, self.name = None, ""
        self._keep_to(range(0))
        self._go(Phase.CLOSED)
        self._play(self._resume)

    def _go(self, step: Phase, guidance: str = "", findings: Review | None = None) -> None:
        """Whatever happens to the enrolment wins over the result of work that is under way."""
        self._work.cancel()
        self.step, self.guidance, self.findings = step, guidance, findings or Review()
        self._session.set_enrolling(step is Phase.COLLECTING)
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self._go(Phase.REVIEWING if self.views else Phase.NAMING, findings=Review([message]))

    def _keep_to(self, scene: range) -> None:
        if (scene or self._scene) and self._session.replay:
            self._session.replay.keep_to(scene)
        self._scene = scene

    def _play(self, playing: bool) -> None:
        replay = self._session.replay
        if playing or (replay and not replay.recorder):
            self._session.set_playing(playing)

    def _wait_for(
        self, work: Callable[[Task], Any], then: Callable, why: str, step: Phase = Phase.WAITING
    ) -> None:
        self._go(step, why)
        self._work.start(work, done=then, failed=self._fail)

    def _offer(self, answers: FrameRecognition) -> None:
        enrolling = self._enrolling
        if self.step is not Phase.COLLECTING or not enrolling:
            return
        labels = answers.delivery.reading.labels
        kept = enrolling.offer(answers.frame, answers.results, labels)
        if enrolling.done:
            self.review()
        elif kept or enrolling.guidance != self.guidance:
            self._go(Phase.COLLECTING, enrolling.guidance)

    def _note_stall(self) -> None:
        update, replay = self._session.update, self._session.replay
        if self.step is not Phase.COLLECTING or not update:
            return
        if replay and not replay.playing and update.delivery.reading.index >= replay.among[-1]:
            self.review()
        elif not update.frame:
            self._go(Phase.COLLECTING, "Waiting for frames; the views so far are kept.")

    def _leave_source(self) -> None:
        self._scene, self._resume = range(0), False
        if self.step is Phase.COLLECTING:
            self.review()

    def _follow_use(self) -> None:
        """Views of other modalities could not be told to be the same person's."""
        if self.step is Phase.COLLECTING and self._session.use is not self._use:
            self.retake()

    def _start_again(self) -> None:
        if self.step not in (Phase.CLOSED, Phase.SAVING) and self._enrolling:
            self._enrolling = None
            self._fail("The model has changed, so take the views again.")

    def _leave_gallery(self) -> None:
        """Demo people and real ones must not cross over."""
        if self.step is not Phase.CLOSED:
            self.close()

    def _review_again(self) -> None:
        """Warnings must name no one who has been deleted."""
        if self.step is Phase.REVIEWING:
            self.review()


def _scene(replay: ReplayFeed | None) -> range:
    """The demo's frames around the present one that show the same person, who leaves too soon."""
    if not replay or not replay.source.is_synthetic:
        return range(0)
    here, labels = replay.position, replay.source.labels
    cuts = [at for at in range(len(replay.source)) if labels(at) != labels(here)]
    start = max((at + 1 for at in cuts if at < here), default=0)
    return range(start, min((at for at in cuts if at > here), default=len(replay.source)))
