"""Who was in view from when to when, for Live's log and `identify --visits`.

Each track becomes a segment of a visit. Segments are joined if they have the same name, or else if
they are close in place and time.
"""

import math
import time
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from rgbd_app.face.checks import Liveness
from rgbd_app.imaging.frame import Box
from rgbd_app.recognition.result import FaceResult, Status
from rgbd_app.sources.base import Reading, Replay, Source
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

_ABSENCE_S = 3.0  # a shorter absence does not end a visit
_SHORTEST_REFUSAL_S = 0.5  # a face refused for less time may still be the person who was named
_FARTHEST_MOVE = 1.5  # in face widths, from where a face is lost to where it is found again
_arrivals = count()  # shared, so that the visits of several logs can be put in order


def seconds_of(source: Source, reading: Reading) -> float | None:
    """Return a reading's time, from a recording's start or, for a sensor, from 1970.

    A still has no time.
    """
    if not isinstance(source, Replay):
        age_s = time.monotonic() - reading.received_at if reading.received_at else 0
        return time.time() - age_s
    if not source.is_video:
        return None
    if isinstance(source, DatasetReplay):
        samples = source.dataset.samples
        return (samples[reading.index].timestamp or 0.0) - (samples[0].timestamp or 0.0)
    stamp = reading.frame.timestamp if reading.frame else None
    return reading.index / source.fps if stamp is None else stamp


@dataclass(frozen=True, slots=True)
class Visit:
    """One person's unbroken time in view.

    number: rises in order of arrival.
    start, end: as `seconds_of` gives them. `is_clock` says that they are a sensor's clock times.
    score: the best score for that name, or a stranger's best score against anyone.
    """

    number: int
    name: str | None
    start: float | None
    end: float | None
    score: float | None
    source: str
    liveness: Liveness
    is_clock: bool = False


class _Sighting(NamedTuple):
    """Where a face was in the log's `frame`th frame. Untracked faces have no `run` or `track`."""

    frame: int
    box: Box
    run: Hashable
    track: int | None


@dataclass(slots=True)
class _Segment:
    """One track, or several that were joined. A track's time as a spoof is a separate segment.

    refused_s: for how long the face was judged to be a stranger or a spoof.
    """

    number: int
    start: float
    end: float
    first: _Sighting
    last: _Sighting
    name: str | None = None
    score: float | None = None
    liveness: Liveness = Liveness.NOT_CHECKED
    is_judged: bool = False
    refused_s: float = 0.0

    @property
    def is_spoof(self) -> bool:
        return self.liveness is Liveness.FAILED

    @property
    def is_refused(self) -> bool:
        return self.name is None and self.refused_s >= _SHORTEST_REFUSAL_S

    def gap_s(self, start: float, end: float) -> float:
        return max(start - self.end, self.start - end)

    def judge(self, result: FaceResult, step_s: float) -> None:
        self.is_judged = True
        if result.name and not self.name:
            self.name, self.score = result.name, None
        scores = (each.score for each in result.candidates if self.name in (None, each.name))
        self.score = _best([self.score, *scores])
        if result.status is Status.SPOOF:
            self.liveness = Liveness.FAILED
        elif result.liveness is Liveness.PASSED:
            self.liveness = Liveness.PASSED
        if result.status in (Status.UNKNOWN, Status.SPOOF):
            self.refused_s += step_s


class VisitLog:
    """Turns each frame's results into visits. It keeps no pixels or templates."""

    def __init__(self) -> None:
        self._finished: list[Visit] = []
        self._segments: list[_Segment] = []  # those that may yet grow or be joined
        self._exported: set[tuple[int, str | None]] = set()
        self._source, self._is_clock = "", False
        self._frames = 0
        self._seconds: float | None = None

    @property
    def visits(self) -> list[Visit]:
        """All visits in order of arrival, including those that are still going on."""
        return in_order([*self._finished, *self.recent])

    @property
    def recent(self) -> list[Visit]:
        """The visits that may still change."""
        return self._as_visits(_joined(self._segments))

    @property
    def unexported(self) -> list[Visit]:
        return [each for each in self.visits if (each.number, each.name) not in self._exported]

    def mark_exported(self, visits: Iterable[Visit]) -> None:
        self._exported.update((each.number, each.name) for each in visits)

    def note(
        self,
        results: Sequence[FaceResult],
        source: str,
        seconds: float | None,
        *,
        is_clock: bool = False,
        run: Hashable = 0,
    ) -> None:
        """Add one frame's results. The same frame may be added again with newer results.

        source: the source's name. Each still needs a name of its own, because it has no `seconds`.
        run: track numbers are compared only within one run, and are ignored if this is None.
        """
        if source != self._source:
            self.finish()
        now = seconds or 0.0
        step_s = abs(now - self._seconds) if self._seconds is not None else 0.0
        self._source, self._is_clock, self._seconds = source, is_clock, seconds
        self._frames += 1
        for result in results:
            is_followed = run is not None and result.track is not None
            following = (run, result.track) if is_followed else (None, None)
            seen = _Sighting(self._frames, result.face.box, *following)
            segment = self._segment_for(result, seen, now)
            if segment is None:
                segment = _Segment(next(_arrivals), now, now, seen, seen)
                self._segments.append(segment)
            segment.start, segment.end = min(segment.start, now), max(segment.end, now)
            segment.last = seen
            if not result.is_pending:
                segment.judge(result, step_s)
        self._finish_the_absent(now)

    def finish(self) -> None:
        """End every visit, as when the source closes."""
        self._finished += self.recent
        self._segments, self._seconds = [], None

    def rename(self, old: str, new: str) -> None:
        self._finished = [replace(v, name=new) if v.name == old else v for v in self._finished]
        self._segments = [replace(p, name=new) if p.name == old else p for p in self._segments]
        self._exported = {(number, new if name == old else name) for number, name in self._exported}

    def forget(self, names: Collection[str]) -> None:
        if names:
            self._finished = [each for each in self._finished if each.name not in names]
            self._segments = [each for each in _joined(self._segments) if each.name not in names]
            self._exported = {each for each in self._exported if each[1] not in names}

    def clear(self) -> None:
        self._finished, self._segments, self._exported = [], [], set()

    def _segment_for(self, result: FaceResult, seen: _Sighting, now: float) -> _Segment | None:
        def fits(segment: _Segment) -> bool:
            if segment.last.frame == seen.frame or segment.is_spoof != (
                result.status is Status.SPOOF
            ):
                return False
            if seen.track is not None:
                is_renamed = segment.name and result.name and segment.name != result.name
                return _is_one_track(segment.last, seen) and not is_renamed
            is_near = (
                segment.last.frame == seen.frame - 1
                and _distance(segment.last, seen) <= _FARTHEST_MOVE
            )
            return segment.name == result.name and is_near and segment.gap_s(now, now) <= _ABSENCE_S

        fitting = filter(fits, reversed(self._segments))
        return min(fitting, key=lambda segment: _distance(segment.last, seen), default=None)

    def _finish_the_absent(self, now: float) -> None:
        """End the visits of those who left, unless a face in view may yet prove to be theirs."""
        present = [segment for segment in self._segments if segment.gap_s(now, now) <= _ABSENCE_S]
        absent = _joined(
            segment for segment in self._segments if segment.gap_s(now, now) > _ABSENCE_S
        )
        self._segments = list(present)
        for segment in absent:
            if any(_may_continue(segment, other) for other in present):
                self._segments.append(segment)
            else:
                self._finished += self._as_visits([segment])
        self._segments.sort(key=lambda segment: segment.number)

    def _as_visits(self, segments: Iterable[_Segment]) -> list[Visit]:
        is_timed = self._seconds is not None
        return [
            Visit(
                number=segment.number,
                name=segment.name,
                start=segment.start if is_timed else None,
                end=segment.end if is_timed else None,
                score=segment.score,
                source=self._source,
                liveness=segment.liveness,
                is_clock=self._is_clock,
            )
            for segment in segments
            if segment.is_judged
        ]


def in_order(visits: Iterable[Visit]) -> list[Visit]:
    return sorted(visits, key=lambda visit: visit.number)


def _joined(segments: Iterable[_Segment]) -> list[_Segment]:
    """Merge the segments of each visit. `segments` are in order of arrival, and are not changed."""
    visits: list[_Segment] = []
    for segment in segments:
        while earlier := [each for each in visits if _is_one_visit(each, segment)]:
            nearest = min(earlier, key=lambda each: _distance(each.last, segment.first))
            visits.remove(nearest)
            segment = _merged(nearest, segment)
        visits.append(segment)
    return visits


def _may_continue(segment: _Segment, other: _Segment) -> bool:
    is_related = (
        other.first.frame > segment.last.frame
        or _is_one_track(segment.last, other.last)
        or (segment.name is not None and segment.name == other.name)
    )
    return is_related and segment.gap_s(other.start, other.end) <= _ABSENCE_S


def _is_one_visit(earlier: _Segment, later: _Segment) -> bool:
    if not _may_continue(earlier, later):
        return False
    if earlier.name and later.name:
        return earlier.name == later.name
    if earlier.name or later.name:
        if earlier.is_refused or later.is_refused:
            return False
    elif earlier.is_refused and later.is_refused and not _is_one_track(earlier.last, later.last):
        lost, found = earlier.last, later.first
        # If one track replaces another at once, the tracker saw that it was a different face.
        is_another = found.frame == lost.frame + 1 and lost.run == found.run is not None
        if is_another or earlier.is_spoof != later.is_spoof:
            return False
    return (
        _is_one_track(earlier.last, later.last)
        or _distance(earlier.last, later.first) <= _FARTHEST_MOVE
    )


def _merged(one: _Segment, other: _Segment) -> _Segment:
    both = one, other
    deciding = [p for p in both if p.name] or [p for p in both if p.is_refused] or both
    found = {segment.liveness for segment in deciding}
    liveness = Liveness.NOT_CHECKED
    if Liveness.FAILED in found:
        liveness = Liveness.FAILED
    elif Liveness.PASSED in found:
        liveness = Liveness.PASSED
    return _Segment(
        number=min(one.number, other.number),
        start=min(one.start, other.start),
        end=max(one.end, other.end),
        first=min(one.first, other.first, key=lambda seen: seen.frame),
        last=max(one.last, other.last, key=lambda seen: seen.frame),
        name=one.name or other.name,
        score=_best(segment.score for segment in deciding),
        liveness=liveness,
        is_judged=one.is_judged or other.is_judged,
        refused_s=one.refused_s + other.refused_s,
    )


def _is_one_track(one: _Sighting, other: _Sighting) -> bool:
    return one.track is not None and (one.run, one.track) == (other.run, other.track)


def _distance(one: _Sighting, other: _Sighting) -> float:
    """Return the distance between two faces, in widths of the smaller one."""
    return math.dist(one.box.centre, other.box.centre) / min(one.box.width, other.box.width)


def _best(scores: Iterable[float | None]) -> float | None:
    return max((score for score in scores if score is not None), default=None)
