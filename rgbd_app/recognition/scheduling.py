"""Chooses which tracked face the worker judges next, and what each face shows until then."""

import math
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from itertools import count
from typing import NamedTuple

import numpy as np

from rgbd_app.face.checks import Liveness
from rgbd_app.face.finding.appearance import AppearancePatch
from rgbd_app.face.liveness import Shape, is_same_relief, relief_mm, shape_under
from rgbd_app.imaging.frame import Frame
from rgbd_app.recognition.result import FaceResult, Status
from rgbd_app.recognition.tracking import Track, TrackedFrame
from rgbd_app.recognition.worker import Evidence, Job, JobResult

# Seconds of video between one face's jobs. An unnamed face waits longer after each failure.
_NAMED_S, _LEAST_UNNAMED_S, _MOST_UNNAMED_S = 1.0, 0.1, 0.5
_GRACE_S = 0.2  # a blink of blur, or a moment without depth, does not take a name away
_REMEMBERED_PATCHES = 8


class _Urgency(IntEnum):
    """Jobs are done in this order."""

    NO_ANSWER = auto()
    IN_DOUBT = auto()  # the face is unnamed, or may have changed
    NAMED = auto()


@dataclass(eq=False)
class _TrackState:
    """What is known of one track. Times are the video's seconds.

    result: the last job's answer, or None if that is outdated. A name outlasts a brief flaw.
    patches: the face's appearance in its last few jobs.
    breaks: the track's count of abrupt changes at its last job.
    live_at: when the depth last showed a real face.
    live_relief_mm: the depth under the face when it last passed a full liveness check.
    flawed_at: when a flaw began to stand in the way of its name.
    """

    number: int
    evidence: Evidence = field(default_factory=Evidence)
    result: FaceResult | None = None
    patches: tuple[AppearancePatch, ...] = ()
    breaks: int = 0
    judged_at: float = -math.inf
    live_at: float = -math.inf
    live_relief_mm: np.ndarray | None = None
    flawed_at: float = math.inf


class ScheduledJob(NamedTuple):
    """A job for the worker, with its track as it was when the job was handed out."""

    job: Job
    track: Track
    generation: int  # how many times the scheduler had dropped its answers


class Scheduler:
    """Keeps an answer for every face of a video, and hands out the jobs that renew them.

    Call `update` with each tracked frame. Then give the worker each `next_job`, and pass its result
    to `accept`. These methods run no network and do not read the gallery. They are not thread-safe.
    """

    def __init__(self) -> None:
        self._states: dict[object, _TrackState] = {}  # by the tracks' keys
        self._shapes: dict[Track, Shape] = {}
        self._numbers, self._generation = count(1), 0
        self._frame: Frame | None = None
        self._tracks: tuple[Track, ...] = ()

    def outdate(self) -> None:
        """Drop every answer, as when the gallery has changed. The tracks and evidence stay."""
        self._generation += 1
        for state in self._states.values():
            state.result, state.evidence = None, replace(state.evidence, named=None)

    def update(self, tracked: TrackedFrame) -> None:
        self._frame, self._tracks, self._shapes = tracked.frame, tracked.tracks, {}
        self._states = {
            track.key: self._states.get(track.key) or _TrackState(next(self._numbers))
            for track in tracked.tracks + tracked.lost
        }

    def next_job(
        self, false_accept_rate: float, top: int, *, thorough: bool
    ) -> ScheduledJob | None:
        """The most urgent job in the present frame, if any is due.

        thorough: the largest face is judged in every frame and all modalities, for enrolment.
        """
        tracks = self._tracks
        due = [
            (urgency, self._states[track.key].judged_at, place)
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
            evidence=self._states[track.key].evidence,
            is_exact=track.is_exact,
            is_steady=self._states[track.key].breaks == track.breaks,
            is_thorough=thorough,
        )
        return ScheduledJob(job, track, self._generation)

    def accept(self, scheduled: ScheduledJob, done: JobResult) -> FaceResult | None:
        """Store a job's result, and return it with its track's number, or None if it is stale."""
        track = scheduled.track
        state, result = self._states.get(track.key), done.result
        if state is None or scheduled.generation != self._generation:
            return None
        if done.is_another:
            state = self._states[track.key] = _TrackState(next(self._numbers))
        is_blocked = result.status is Status.LOW_QUALITY and done.evidence.named
        state.flawed_at = min(state.flawed_at, track.seen_at) if is_blocked else math.inf
        if is_blocked and state.result and track.seen_at - state.flawed_at < _GRACE_S:
            result = replace(
                state.result, face=result.face, liveness=result.liveness, flaw=result.flaw
            )
        if result.liveness is Liveness.PASSED:
            state.live_at = max(state.live_at, track.seen_at)
        patches = state.patches if scheduled.job.is_steady else ()
        state.patches = (*patches, track.patch)[-_REMEMBERED_PATCHES:]
        state.evidence, state.breaks = done.evidence, track.breaks
        state.result, state.judged_at = replace(result, track=state.number), track.seen_at
        return state.result

    def results(self) -> list[FaceResult]:
        """One for each face of the present frame, largest first."""
        return _one_face_for_each_name([self._result(track) for track in self._tracks])

    def _urgency(self, track: Track, is_wanted: bool) -> _Urgency | None:
        """How soon a face needs a job, or None if it needs none yet."""
        state = self._states[track.key]
        age_s = track.seen_at - state.judged_at
        if state.result is None:
            return _Urgency.NO_ANSWER
        if age_s == 0:  # it has been judged in this very frame
            return None
        if not self._answer_holds(track):
            return _Urgency.NO_ANSWER
        is_wanted |= track.face.use is not state.result.face.use
        if is_wanted or state.result.name is None or state.flawed_at < math.inf:
            wait_s = min(_LEAST_UNNAMED_S * max(state.evidence.failures, 1), _MOST_UNNAMED_S)
            return _Urgency.IN_DOUBT if is_wanted or age_s >= wait_s else None
        has_changed = state.breaks != track.breaks or not self._is_familiar(track)
        if has_changed or self._shape(track) not in (None, Shape.FACE):
            return _Urgency.IN_DOUBT
        return _Urgency.NAMED if age_s >= _NAMED_S else None

    def _result(self, track: Track) -> FaceResult:
        state = self._states[track.key]
        if state.result and state.judged_at == track.seen_at:
            return state.result
        if state.result is None or (state.result.name and not self._answer_holds(track)):
            return FaceResult(
                track.face, reason="Identifying…", track=state.number, is_pending=True
            )
        result = replace(state.result, face=track.face, is_repeated=True, is_enrolled_capture=False)
        if result.name and (shape := self._shape(track)):
            liveness = Liveness.PASSED if shape is Shape.FACE else Liveness.NOT_CHECKED
            return replace(result, liveness=liveness)
        return result

    def _answer_holds(self, track: Track) -> bool:
        """Whether the last answer still holds: it is the same face and, if named, still live."""
        state = self._states[track.key]
        if state.breaks != track.breaks and not self._is_familiar(track):
            return False
        shape = self._shape(track) if state.result and state.result.name else None
        if shape in (Shape.SHEET, Shape.WRONG_SIZE):
            return False
        return shape is None or track.seen_at - state.live_at <= _GRACE_S

    def _is_familiar(self, track: Track) -> bool:
        patches = reversed(self._states[track.key].patches)
        return any(track.patch.is_like(each) for each in patches)

    def _shape(self, track: Track) -> Shape | None:
        """What this frame's depth shows under the face, or None if the source has no depth."""
        frame = self._frame
        if frame is None or not (frame.use.has_depth or frame.depth_dropped):
            return None
        if track not in self._shapes:
            state, relief = self._states[track.key], relief_mm(frame, track.face)
            if is_same_relief(relief, state.live_relief_mm):
                self._shapes[track] = Shape.FACE
            else:
                self._shapes[track] = shape_under(frame, track.face)
                state.live_relief_mm = relief if self._shapes[track] is Shape.FACE else None
            if self._shapes[track] is Shape.FACE:
                state.live_at = track.seen_at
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
