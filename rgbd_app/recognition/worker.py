"""The costly work on one face: check it, describe it, and decide who it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from rgbd_app.face.checks import FaceCheck, Liveness, check_face
from rgbd_app.face.face import Face
from rgbd_app.face.quality import find_flaw
from rgbd_app.gallery.statements import NotInGallery
from rgbd_app.imaging.frame import Frame
from rgbd_app.model.template import Template
from rgbd_app.recognition.continuity import is_same_face
from rgbd_app.recognition.decision import NO_BLOCK
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.recognition.result import Candidate, FaceResult, Status

_REMEMBERED = 8  # how many of a track's templates and liveness checks are kept
# Each attempt to name a stranger is another chance of a false accept, so the rate is divided among
# the attempts. A video's frames are so alike that every three attempts count as one independent
# attempt, and the rate is never divided by more than twenty.
_ATTEMPTS_ALIKE, _MOST_ATTEMPTS = 3, 20
_CACHED, _NEWEST_CAPTURES = 256, 5  # one enrolment from video keeps five captures
# A face that has a name keeps it under a looser threshold, so that the name does not flicker. That
# threshold is the one for ten times the false-accept rate, up to a rate of one half.
_HOLDING_FACTOR, _HIGHEST_HOLDING_RATE = 10, 0.5


@dataclass(frozen=True)
class Evidence:
    """What the earlier frames of one face have shown. The newest comes last.

    templates: those of the views that were good enough for a name.
    newest: the last template that was made, however poor its view.
    spoofs: for each liveness check that had a result, why it failed, or None if it passed.
    failures: how many attempts have not named the face.
    named: the candidate whose name the face has now.
    """

    templates: tuple[Template, ...] = ()
    newest: Template | None = None
    spoofs: tuple[str | None, ...] = ()
    failures: int = 0
    named: Candidate | None = None

    @property
    def spoof(self) -> str | None:
        """Why the face is a spoof, if the last liveness check or half of them failed."""
        reasons = [reason for reason in self.spoofs if reason]
        is_spoof = reasons and (self.spoofs[-1] or 2 * len(reasons) >= len(self.spoofs))
        return reasons[-1] if is_spoof else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """One face of one frame, to be judged.

    others: the frame's other faces.
    is_exact: the face has its exact mesh and pose already.
    is_steady: it has not changed abruptly since the last of the `evidence`.
    is_thorough: it must be described in all its modalities, even if it has a name.
    """

    frame: Frame
    face: Face
    false_accept_rate: float
    top: int
    others: Sequence[Face] = ()
    evidence: Evidence = Evidence()
    is_exact: bool = True
    is_steady: bool = True
    is_thorough: bool = True


@dataclass(frozen=True, eq=False)
class JobResult:
    """A job's answer, and the track's evidence with this frame added.

    `is_another` says that the track now shows someone else, so its evidence has started afresh.
    """

    result: FaceResult
    evidence: Evidence
    is_another: bool = False


class Worker:
    """Runs jobs, and keeps nothing of a face between them. One thread at a time may use it."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._model = matcher, matcher.model
        self._finder = matcher.model.finder()
        # Two facts about a stored capture are cached until the gallery changes: the test of
        # whether a frame is the one that it was cut from, and whether its face is covered.
        self._origin_test = lru_cache(_CACHED)(
            lambda _, number: matcher.gallery.origin_test(number)
        )
        self._is_covered = lru_cache(_CACHED)(lambda _, number: self._has_covering(number))

    def run(self, job: Job) -> JobResult:
        """Check a face and judge it. Describing it costs most, so that is kept to what can help."""
        frame, evidence = job.frame, job.evidence
        face = job.face if job.is_exact else self._finder.follow(frame, job.face) or job.face
        job, checked = replace(job, face=face), check_face(frame, face, job.others)
        if evidence.newest and job.is_steady and not (checked.is_usable or job.is_thorough):
            return self.judge(job, evidence.newest, checked)
        confirmed = checked.is_usable and not job.is_thorough and self._confirm(job, checked)
        return confirmed or self.judge(job, self._model.encode(frame, face), checked)

    def _confirm(self, job: Job, checked: FaceCheck) -> JobResult | None:
        """Confirm a face's name from its picture without the depth, at under half the cost."""
        use, named = job.face.use, job.evidence.named
        if not (named and use.has_depth and use.picture and use.picture is named.use.picture):
            return None
        picture = self._model.encode(job.frame, replace(job.face, pose=None, camera=None))
        done = self.judge(job, picture, checked)
        return done if done.result.name == named.name else None

    def judge(self, job: Job, template: Template, checked: FaceCheck) -> JobResult:
        """Add a described and checked face to its evidence, and answer from all of that."""
        evidence, is_usable = job.evidence, checked.is_usable
        is_another = is_usable and self._is_another(evidence, template)
        if is_another:
            evidence = Evidence()
        elif not job.is_steady:  # it may still be a look-alike, so this frame must do by itself
            evidence = replace(evidence, templates=(), named=None)
        if checked.liveness is not Liveness.NOT_CHECKED:
            evidence = replace(evidence, spoofs=(*evidence.spoofs, checked.spoof)[-_REMEMBERED:])
        if is_usable:
            evidence = replace(evidence, templates=(*evidence.templates, template)[-_REMEMBERED:])

        candidates = self._candidates(job, evidence, template)
        best = candidates[0] if candidates else None
        status, reason = self._status(evidence.spoof, checked, best)
        if status is Status.RECOGNIZED:
            evidence = replace(evidence, named=best)
        elif is_usable:
            evidence = replace(evidence, named=None, failures=evidence.failures + bool(best))
        result = FaceResult(
            job.face,
            status,
            reason,
            best.name if best and status is Status.RECOGNIZED else None,
            tuple(candidates),
            template=template,
            flaw=checked.flaw,
            is_enrolled_capture=self.is_enrolled_capture(job.frame, candidates),
            liveness=Liveness.FAILED if status is Status.SPOOF else checked.liveness,
        )
        return JobResult(result, replace(evidence, newest=template), is_another)

    def is_enrolled_capture(self, frame: Frame, candidates: Sequence[Candidate]) -> bool:
        """Whether the best capture, or one of the same person's newest, was cut from `frame`."""
        if not candidates:
            return False
        own = sorted(self._matcher.index.captures_of(candidates[0].name))[-_NEWEST_CAPTURES:]
        numbers, changes = {candidates[0].capture_id, *own}, self._matcher.changes
        return any(self._origin_test(changes, number)(frame) for number in numbers)

    def _is_another(self, evidence: Evidence, template: Template) -> bool:
        recent = evidence.templates[-1:]
        return any(not is_same_face(self._model, each, template) for each in recent)

    def _candidates(self, job: Job, evidence: Evidence, newest: Template) -> list[Candidate]:
        """Search with the mean of the track's templates, in the modalities of the newest."""
        parts = filter(None, (self._model.only(each, newest.use) for each in evidence.templates))
        probe = Template.mean(list(parts) or [newest])

        search, rate = partial(self._matcher.search, probe, top=job.top), job.false_accept_rate
        n_attempts = min(1 + evidence.failures / _ATTEMPTS_ALIKE, _MOST_ATTEMPTS)
        found = search(false_accept_rate=rate, n_attempts=n_attempts)
        is_held = found and evidence.named and found[0].name == evidence.named.name
        if is_held and not found[0].passes and found[0].threshold is not None:
            return search(false_accept_rate=min(_HOLDING_FACTOR * rate, _HIGHEST_HOLDING_RATE))
        return found

    def _status(
        self, spoof: str | None, checked: FaceCheck, best: Candidate | None
    ) -> tuple[Status, str | None]:
        if spoof:
            return Status.SPOOF, spoof
        flaw = checked.flaw
        is_excused = flaw and flaw.hides_a_part and best and best.passes
        if is_excused and best and not self._is_covered(self._matcher.changes, best.capture_id):
            flaw = None
        if flaw:
            return Status.LOW_QUALITY, checked.advice
        if best is None:
            reason = NO_BLOCK if len(self._matcher.index) else "Nobody is enrolled yet."
            return Status.UNKNOWN, reason
        return (Status.RECOGNIZED if best.passes else Status.UNKNOWN), best.decision.reason

    def _has_covering(self, capture_id: int) -> bool:
        """Whether a stored capture shows a mask or sunglasses, as `enroll --force` allows.

        A covered stranger would match such a capture, so it never names a covered face.
        """
        try:
            capture = self._matcher.gallery.capture(capture_id)
        except NotInGallery:
            return True
        face = capture.find_face(self._finder)
        flaw = face and find_flaw(capture.frame, face)
        return bool(flaw and flaw.hides_a_part)
