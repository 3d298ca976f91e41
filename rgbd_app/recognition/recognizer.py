"""From a frame to an answer for each face in it."""

from dataclasses import replace

from rgbd_app.errors import InputError
from rgbd_app.face.checks import FaceCheck
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame
from rgbd_app.model.model import Model
from rgbd_app.recognition.audit import gallery_warning
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.recognition.result import Candidate, FaceResult, Status
from rgbd_app.recognition.scheduling import ScheduledJob, Scheduler
from rgbd_app.recognition.tracking import Tracker
from rgbd_app.recognition.worker import Job, Worker


class Recognizer:
    """Finds, checks and names faces. It notices changes to the gallery. Use one per thread.

    `identify` runs the scheduler's jobs in line, so the same frames give the same answers. Live
    runs the same `tracker` and `worker` on two threads, which share the `scheduler`.

    false_accept_rate: the share of strangers' probes that may be given anyone's name.
    tracking: true for video, where evidence adds up; false for stills, judged one by one.
    top: how many candidates to give.
    thorough: describe the largest face afresh in every frame, as enrolment needs.
    reencodes: whether to stop and encode captures that were enrolled with another model. If it
        is false, nobody is recognised by those until something else has encoded them.

    All but `reencodes` may be changed between frames.
    """

    def __init__(
        self,
        model: Model,
        gallery: Gallery,
        *,
        false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
        tracking: bool = False,
        top: int = 5,
        reencodes: bool = True,
    ) -> None:
        if not 0 < false_accept_rate < 1:
            raise InputError(f"false_accept_rate must be between 0 and 1, not {false_accept_rate}.")
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}.")
        self.model, self.gallery = model, gallery
        self.false_accept_rate, self.tracking, self.top = false_accept_rate, tracking, top
        self.thorough = False
        self.matcher = Matcher(model, gallery, reencodes=reencodes)
        self.tracker, self.scheduler = Tracker(model.finder()), Scheduler()
        self.worker = Worker(self.matcher)
        self._last_settings: object = None
        self._warning: tuple[object, str | None] = None, None

    @property
    def warning(self) -> str | None:
        """A sentence for the user when the gallery gives cause to doubt the false-accept rate."""
        self.matcher.refresh()
        state = self.matcher.changes, self.false_accept_rate
        if self._warning[0] != state:
            self._warning = state, gallery_warning(self.matcher, self.false_accept_rate)
        return self._warning[1]

    def identify(self, frame: Frame) -> list[FaceResult]:
        """An answer for each face, largest first."""
        if not self.tracking:
            self.reset()
        self.matcher.refresh()
        state = self.matcher.changes, self.false_accept_rate, self.top
        if self._last_settings != state:
            self._last_settings = state
            self.scheduler.outdate()
        self.scheduler.update(self.tracker.update(frame))
        while scheduled := self.next_job():
            self.scheduler.accept(scheduled, self.worker.run(scheduled.job))
        return [self._finish_result(frame, result) for result in self.scheduler.results()]

    def next_job(self) -> ScheduledJob | None:
        return self.scheduler.next_job(self.false_accept_rate, self.top, thorough=self.thorough)

    def reconsider(self, frame: Frame, result: FaceResult) -> FaceResult:
        """Match a still's earlier result against this recogniser's gallery, which may be another.

        The result's template is used again, so it must come from the same model.
        """
        assert result.template is not None
        spoof = result.reason if result.status is Status.SPOOF else None
        checked = FaceCheck(result.liveness, result.flaw, spoof)
        job = Job(
            frame=frame, face=result.face, false_accept_rate=self.false_accept_rate, top=self.top
        )
        return self.worker.judge(job, result.template, checked).result

    def parts(self, result: FaceResult, candidate: Candidate) -> dict[str, float]:
        """What each kind of evidence in this frame adds to a candidate's score."""
        probe = result.template
        enrolled = probe and self.matcher.index.template(candidate.capture_id, probe.use)
        return self.model.parts(enrolled, probe) if enrolled and probe else {}

    def reset(self) -> None:
        """Forget the faces being followed, as after a seek."""
        self.tracker.reset()

    def _finish_result(self, frame: Frame, result: FaceResult) -> FaceResult:
        """Give a still no track's number, and mark a tracked frame that was itself enrolled."""
        if not self.tracking:
            return replace(result, track=None)
        if result.is_repeated and self.worker.is_enrolled_capture(frame, result.candidates):
            return replace(result, is_enrolled_capture=True)
        return result
