"""Between the tracker and the worker: which face is judged next, and what each shows meanwhile."""

import math
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from rgbd_app.face.checks import Liveness
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.finding.patches import Patch
from rgbd_app.face.liveness import Shape, is_same_relief, relief_mm, shape_under
from rgbd_app.imaging.frame import Frame
from rgbd_app.recognition.result import FaceResult, Status
from rgbd_app.recognition.tracking import Track, Tracker
from rgbd_app.recognition.worker import Evidence, Job, JobResult

# Seconds of video between a face's jobs. An unnamed face's grow from the least to the most.
_NAMED_S, _LEAST_UNNAMED_S, _MOST_UNNAMED_S = 1.0, 0.1, 0.5
_GRACE_S = 0.2  # a blink of blur, or a moment without depth, does not take a name away
_REMEMBERED_PATCHES = 8
_DRIFT = 0.1  # the correlation that a steadily followed face may lose before it is judged again


@dataclass(eq=False)
class _Record:
    """What is known of one track. Times are the video's seconds.

    result: the last verdict's, or the last named one during the grace. None when it is outdated.
    patches: how the face looked in its last jobs. `breaks` is the track's count at the last one.
    live_at: when its depth last showed a real face. `live_relief_mm` is from the last full check.
    flawed_at: when it ceased to be fit to name.
    """

    number: int
    evidence: Evidence = field(default_factory=Evidence)
    result: FaceResult | None = None
    patches: tuple[Patch, ...] = ()
    breaks: int = 0
    judged_at: float = -math.inf
    live_at: float = -math.inf
    live_relief_mm: np.ndarray | None = None
    flawed_at: float = math.inf


class ScheduledJob(NamedTuple):
    """A job, and how its track stood when it was handed out."""

    job: Job
    track: Track
    patch: Patch
    breaks: int
    time: float
    edition: int


class Scheduler:
    """Call `update` with each frame, and `accept` with the verdict on each of `next_ticket`.

    None of its methods is slow, reads the gallery, or is thread-safe.
    """

    def __init__(self, finder: FaceFinder) -> None:
        self._tracker = Tracker(finder)
        self._records: dict[Track, _Record] = {}
        self._shapes: dict[Track, Shape] = {}
        self._numbers, self._edition = count(1), 0
        self._frame: Frame | None = None
        self._has_depth = False

    def reset(self) -> None:
        """Forget the faces being followed, as after a seek."""
        self._tracker.reset()
        self._records, self._frame, self._has_depth = {}, None, False

    def outdate(self) -> None:
        """Drop every answer, as when the gallery has changed. The tracks and evidence stay."""
        self._edition += 1
        for record in self._records.values():
            record.result, record.evidence = None, replace(record.evidence, named=None)

    def update(self, frame: Frame, *, skipped: int = 0) -> None:
        """Follow the faces to `frame`. Video that has had depth is expected to go on having it."""
        self._has_depth |= frame.use.has_depth
        if self._has_depth and not frame.use.has_depth:
            frame = replace(frame, depth_dropped=True)
        self._frame, self._shapes = frame, {}
        self._tracker.update(frame, skipped=skipped)
        self._records = {
            track: self._records.get(track) or _Record(next(self._numbers))
            for track in self._tracker.tracks + self._tracker.lost
        }

    def next_ticket(
        self, false_accept_rate: float, top: int, *, thorough: bool
    ) -> ScheduledJob | None:
        """The most urgent job in the present frame, if any is due.

        thorough: the largest face is judged in every frame and all modalities, for enrolment.
        """
        tracks, now = self._tracker.tracks, self._tracker.now
        due = [
            (urgency, self._records[track].judged_at, place)
            for place, track in enumerate(tracks)
            if (urgency := self._urgency(track, thorough and not place)) is not None
        ]
        if not due or self._frame is None:
            return None
        track = tracks[min(due)[-1]]
        job = Job(
            frame=self._frame,
            face=track.face,
            false_accept_rate=false_accept_rate,
            top=top,
            others=[other.face for other in tracks if other is not track],
            evidence=self._records[track].evidence,
            is_exact=track.is_exact,
            is_steady=self._records[track].breaks == track.breaks,
            is_thorough=thorough,
        )
        return ScheduledJob(job, track, track.patch, track.breaks, now, self._edition)

    def accept(self, ticket: ScheduledJob, verdict: JobResult) -> FaceResult | None:
        """Returns the result with its track's number, or None if it has come too late to count."""
        record, result = self._records.get(ticket.track), verdict.result
        if record is None or ticket.edition != self._edition:
            return None
        if verdict.is_another:
            record = self._records[ticket.track] = _Record(next(self._numbers))
        is_blocked = result.status is Status.LOW_QUALITY and verdict.evidence.named
        record.flawed_at = min(record.flawed_at, ticket.time) if is_blocked else math.inf
        if is_blocked and record.result and ticket.time - record.flawed_at < _GRACE_S:
            result = replace(
                record.result, face=result.face, liveness=result.liveness, flaw=result.flaw
            )
        if result.liveness is Liveness.PASSED:
            record.live_at = max(record.live_at, ticket.time)
        patches = record.patches if ticket.job.is_steady else ()
        record.patches = (*patches, ticket.patch)[-_REMEMBERED_PATCHES:]
        record.evidence, record.breaks = verdict.evidence, ticket.breaks
        record.result, record.judged_at = replace(result, track=record.number), ticket.time
        return record.result

    def results(self) -> list[FaceResult]:
        """One for each face of the present frame, largest first."""
        return _one_face_for_each_name([self._result(track) for track in self._tracker.tracks])

    def _urgency(self, track: Track, is_wanted: bool) -> int | None:
        """0 with nothing to show, 1 if unnamed or in doubt, 2 if named, or None if not due."""
        record = self._records[track]
        age_s = self._tracker.now - record.judged_at
        if record.result is None:
            return 0
        if not age_s:
            return None
        if not self._is_shown(track):
            return 0
        is_wanted |= track.face.use is not record.result.face.use
        if is_wanted or record.result.name is None or record.flawed_at < math.inf:
            wait_s = min(_LEAST_UNNAMED_S * max(record.evidence.failures, 1), _MOST_UNNAMED_S)
            return 1 if is_wanted or age_s >= wait_s else None
        has_changed = record.breaks != track.breaks or not self._is_familiar(track, _DRIFT)
        if has_changed or self._shape(track) not in (None, Shape.FACE):
            return 1
        return 2 if age_s >= _NAMED_S else None

    def _result(self, track: Track) -> FaceResult:
        record = self._records[track]
        if record.result and record.judged_at == self._tracker.now:
            return record.result
        if record.result is None or (record.result.name and not self._is_shown(track)):
            return FaceResult(
                track.face, reason="Identifying…", track=record.number, is_pending=True
            )
        result = replace(
            record.result, face=track.face, is_repeated=True, is_enrolled_capture=False
        )
        if result.name and (shape := self._shape(track)):
            liveness = Liveness.PASSED if shape is Shape.FACE else Liveness.NOT_CHECKED
            return replace(result, liveness=liveness)
        return result

    def _is_shown(self, track: Track) -> bool:
        """Whether the last verdict still stands: for the same face and, if named, a live one."""
        record = self._records[track]
        if record.breaks != track.breaks and not self._is_familiar(track):
            return False
        shape = self._shape(track) if record.result and record.result.name else None
        if shape in (Shape.SHEET, Shape.WRONG_SIZE, Shape.WRONG_SCALE, Shape.HOLLOW):
            return False
        return shape is None or self._tracker.now - record.live_at <= _GRACE_S

    def _is_familiar(self, track: Track, slack: float = 0) -> bool:
        patches = reversed(self._records[track].patches)
        return any(track.patch.is_like(each, slack=slack) for each in patches)

    def _shape(self, track: Track) -> Shape | None:
        """What this frame's depth shows under the face, or None if the source has no depth."""
        frame = self._frame
        if frame is None or not (frame.use.has_depth or frame.depth_dropped):
            return None
        if track not in self._shapes:
            record, relief = self._records[track], relief_mm(frame, track.face)
            if is_same_relief(relief, record.live_relief_mm):
                self._shapes[track] = Shape.FACE
            else:
                self._shapes[track] = shape_under(frame, track.face)
                record.live_relief_mm = relief if self._shapes[track] is Shape.FACE else None
            if self._shapes[track] is Shape.FACE:
                record.live_at = self._tracker.now
        return self._shapes[track]


def _one_face_for_each_name(results: list[FaceResult]) -> list[FaceResult]:
    """Of faces that are given one name, the one with the best z-score keeps it."""
    named = sorted((r for r in results if r.name), key=lambda r: r.candidates[0].decision.z_score)
    holders = {each.name: each for each in named}
    reason = "Another face in this frame is more like the best match."
    return [
        replace(each, status=Status.UNKNOWN, reason=reason, name=None)
        if each.name and holders[each.name] is not each
        else each
        for each in results
    ]
