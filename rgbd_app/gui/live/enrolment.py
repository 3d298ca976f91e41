"""One guided enrolment, from the first view to the save. It outlives a stall of the sensor."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from PySide6.QtCore import QObject, Signal

from rgbd_app.enrolment.collector import Collector
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.gallery.capture import View
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.work.tasks import Task
from rgbd_app.live.answering import Answers
from rgbd_app.sources.playback.feed import ReplayFeed
from rgbd_app.text import counted

WANTED_VIEWS = 5
_ENOUGH_VIEWS = 3  # when time runs out with this many, there is nothing to complain of


class Phase(Enum):
    CLOSED = auto()
    NAMING = auto()
    COLLECTING = auto()
    WAITING = auto()  # for work in the background
    REVIEWING = auto()
    SAVING = auto()


class Enrolment(QObject):
    """From video, views are collected by themselves. From stills, the user adds each one.

    A replay plays only while views are collected, so that the person does not walk out of it.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._state = session, session.state
        self.step = Phase.CLOSED
        self.name = self.guidance = ""
        self.warnings: list[str] = []
        self._collector: Collector | None = None
        self._gallery = self._state.gallery
        self._task: Task | None = None
        self._resume = False
        self._scene, self._use = range(0), session.use
        session.answered.connect(self._offer)
        session.updated.connect(self._note_stall)
        session.releasing.connect(self._leave_source)
        session.controls_changed.connect(self._follow_use)
        self._state.model_changed.connect(self._start_again)
        self._state.gallery_replaced.connect(self._follow_gallery)
        self._state.gallery_changed.connect(self._follow_gallery)

    @property
    def views(self) -> list[View]:
        return self._collector.views if self._collector else []

    @property
    def from_video(self) -> bool:
        return bool(self._session.feed and self._session.feed.is_video)

    def begin(self) -> None:
        replay = self._session.replay
        if self.step is Phase.CLOSED:
            self._resume = bool(replay and replay.playing and replay.is_video)
        self._gallery, self._collector = self._state.gallery, None
        self._keep_to(range(0))
        self._play(False)
        self._go(Phase.NAMING)

    def collect(self) -> None:
        """Take more views, keeping those that there are."""
        model = self._state.model
        if model is None:
            return
        collector = Collector(model, wanted=WANTED_VIEWS)
        collector.views += self.views
        self._collector, self._use = collector, self._session.use
        if self.from_video:
            self._keep_to(self._scene or _scene(self._session.replay))
            if self._scene and self._session.replay:  # a third pass would show nothing new
                collector.timeout_s = 2 * len(self._scene) / self._session.replay.source.fps
            self._play(True)
            self._go(Phase.COLLECTING, collector.guidance)
        else:
            self._take_still(collector)

    def discard(self, index: int) -> None:
        if self._collector and self.step in (Phase.COLLECTING, Phase.REVIEWING):
            self._collector.discard(index)
            self.collect() if self.from_video else self.review()

    def retake(self) -> None:
        self._collector = None
        self.collect()

    def review(self, problem: str | None = None) -> None:
        """Stop collecting, and look for a name or a face that is already enrolled."""
        model, gallery, name, views = self._state.model, self._gallery, self.name, list(self.views)
        assert model is not None
        problems = [problem] if problem else []
        self._play(False)
        if not views:
            self._go(Phase.NAMING, warnings=problems)
            return
        advice = "Click a picture to " + ("take it again." if self.from_video else "remove it.")
        self._wait_for(
            lambda _: Enroller(model, gallery).warnings(name, views),
            lambda warnings: self._go(Phase.REVIEWING, advice, problems + warnings),
            "Checking against the gallery…",
        )

    def save(self) -> None:
        model, gallery, name, views = self._state.model, self._gallery, self.name, list(self.views)
        assert model is not None

        def saved(added: int) -> None:
            if self._scene:
                self._session.seek(self._scene.start)
            self.close()
            self._state.check_gallery()
            news = f"Enrolled {name} with {counted(added, 'new capture')}."
            self._state.notify(news if added else "These captures were already enrolled.", "good")

        self._wait_for(lambda _: Enroller(model, gallery).save(name, views), saved, "Saving…")
        self.step = Phase.SAVING
        self.changed.emit()

    def close(self) -> None:
        self._collector, self.name = None, ""
        self._keep_to(range(0))
        self._go(Phase.CLOSED)
        self._play(self._resume)

    def _go(self, step: Phase, guidance: str = "", warnings: list[str] | None = None) -> None:
        self.step, self.guidance, self.warnings, self._task = step, guidance, warnings or [], None
        self.changed.emit()

    def _keep_to(self, scene: range) -> None:
        if (scene or self._scene) and self._session.replay:
            self._session.replay.keep_to(scene)
        self._scene = scene

    def _play(self, playing: bool) -> None:
        replay = self._session.replay
        if playing or (replay and not replay.recorder):
            self._session.set_playing(playing)

    def _wait_for(self, work: Callable[[Task], Any], then: Callable[[Any], None], why: str) -> None:
        """Whatever happens to the enrolment in the meantime wins over the work's result."""

        def failed(message: str) -> None:
            if self._task is task:
                self._go(Phase.REVIEWING if self.views else Phase.NAMING, warnings=[message])

        def done(result: object) -> None:
            if self._task is task:
                then(result)

        self._go(Phase.WAITING, why)
        self._task = task = self._state.tasks.start(work, done=done, failed=failed)

    def _take_still(self, collector: Collector) -> None:
        model, update = self._state.model, self._session.update
        if not model or not update or not (frame := update.frame):
            self.review("There is no picture to take; open a source that shows the person.")
            return

        def taken(view: View) -> None:
            if not any(view.capture.digests == each.capture.digests for each in collector.views):
                collector.views.append(view)
            self.review()

        labels = update.delivery.reading.labels
        self._wait_for(
            lambda _: Enroller(model, self._gallery).view(frame, labels),
            taken,
            "Checking the face…",
        )

    def _offer(self, answers: Answers) -> None:
        collector = self._collector
        if self.step is not Phase.COLLECTING or not collector:
            return
        kept = collector.offer(answers.question.frame, answers.results)
        if collector.done:
            self._stop_collecting(collector)
        elif kept or collector.guidance != self.guidance:
            self._go(Phase.COLLECTING, collector.guidance)

    def _note_stall(self) -> None:
        update, replay, collector = self._session.update, self._session.replay, self._collector
        if self.step is not Phase.COLLECTING or not update or not collector:
            return
        if replay and not replay.playing and update.delivery.reading.index >= replay.among[-1]:
            self._stop_collecting(collector)
        elif not update.frame:
            self._go(Phase.COLLECTING, "Waiting for frames; the views so far are kept.")

    def _stop_collecting(self, collector: Collector) -> None:
        problem = f"Found {counted(len(collector.views), 'good view')}. {collector.problem}"
        self.review(problem if len(collector.views) < _ENOUGH_VIEWS else None)

    def _leave_source(self) -> None:
        self._scene, self._resume = range(0), False
        if self.step is Phase.COLLECTING:
            self.review()

    def _follow_use(self) -> None:
        """Views of other modalities could not be told to be the same person's."""
        if self.step is Phase.COLLECTING and self._session.use is not self._use:
            self.retake()

    def _start_again(self) -> None:
        if self.step not in (Phase.CLOSED, Phase.SAVING) and self._collector:
            self._collector = None
            self._go(Phase.NAMING, warnings=["The model has changed, so take the views again."])

    def _follow_gallery(self) -> None:
        """Demo people and real ones must not cross over, and warnings must name no one deleted."""
        if self.step is not Phase.CLOSED and self._gallery.path != self._state.gallery.path:
            self.close()
        elif self.step is Phase.REVIEWING:
            self.review()


def _scene(replay: ReplayFeed | None) -> range:
    """The demo's frames around the present one that show the same person, who leaves too soon."""
    if not replay or not replay.source.is_synthetic:
        return range(0)
    here, labels = replay.position, replay.source.labels
    cuts = [at for at in range(len(replay.source)) if labels(at) != labels(here)]
    start = max((at + 1 for at in cuts if at < here), default=0)
    return range(start, min((at for at in cuts if at > here), default=len(replay.source)))
