"""Who was in view from when to when, for Live's log and `identify --visits`.

Each track is noted as a part of a visit. Parts are joined by name, or else by place and time.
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

_ABSENCE_S = 3.0  # someone unseen for less than this never left
_DOUBT_S = 0.5  # a face that is refused for less than this may still be the person named there
_REACH = 1.5  # face widths between the place where a face is lost and where it is found again
_arrivals = count()  # shared, so that the visits of several logs can be put in order


def seconds_of(source: Source, reading: Reading) -> float | None:
    """From a recording's first frame, or since 1970 for a sensor. A still has no time."""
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
    """`start` and `end` are as `seconds_of` gives them, and `is_clock` is true for a sensor's.

    number: rises in order of arrival.
    score: the best for that name, or a stranger's best against anyone.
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
    """`frame` counts the frames noted. `run` and `track` are None if faces were not followed."""

    frame: int
    box: Box
    run: Hashable
    track: int | None


@dataclass(slots=True)
class _Part:
    """One track, or several that were joined. A track's time as a spoof is a part of its own.

    refused_s: for how long it was judged to be a stranger or a spoof.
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
        return self.name is None and self.refused_s >= _DOUBT_S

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
    """Keeps a few numbers for each visit, and nothing of a frame or a face."""

    def __init__(self) -> None:
        self._finished: list[Visit] = []
        self._parts: list[_Part] = []  # those that may yet grow or be joined
        self._exported: set[tuple[int, str | None]] = set()
        self._source, self._is_clock = "", False
        self._frames = 0
        self._seconds: float | None = None

    @property
    def visits(self) -> list[Visit]:
        """In order of arrival, with those that are still going on."""
        return in_order([*self._finished, *self.recent])

    @property
    def recent(self) -> list[Visit]:
        """The visits that may still change."""
        return self._as_visits(_joined(self._parts))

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
        """Take in one frame's results. The same frame may come again with later ones.

        source: each still needs a name of its own, as it has no `seconds`.
        run: track numbers count only within one run, and not at all if it is None.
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
            if (part := self._part_for(result, seen, now)) is None:
                self._parts.append(part := _Part(next(_arrivals), now, now, seen, seen))
            part.start, part.end, part.last = min(part.start, now), max(part.end, now), seen
            if not result.is_pending:
                part.judge(result, step_s)
        self._finish_the_absent(now)

    def finish(self) -> None:
        """End every visit, as when the source closes."""
        self._finished += self.recent
        self._parts, self._seconds = [], None

    def rename(self, old: str, new: str) -> None:
        self._finished = [replace(v, name=new) if v.name == old else v for v in self._finished]
        self._parts = [replace(p, name=new) if p.name == old else p for p in self._parts]
        self._exported = {(number, new if name == old else name) for number, name in self._exported}

    def forget(self, names: Collection[str]) -> None:
        if names:
            self._finished = [each for each in self._finished if each.name not in names]
            self._parts = [each for each in _joined(self._parts) if each.name not in names]
            self._exported = {each for each in self._exported if each[1] not in names}

    def clear(self) -> None:
        self._finished, self._parts, self._exported = [], [], set()

    def _part_for(self, result: FaceResult, seen: _Sighting, now: float) -> _Part | None:
        def fits(part: _Part) -> bool:
            if part.last.frame == seen.frame or part.is_spoof != (result.status is Status.SPOOF):
                return False
            if seen.track is not None:
                is_renamed = part.name and result.name and part.name != result.name
                return _is_one_track(part.last, seen) and not is_renamed
            is_near = part.last.frame == seen.frame - 1 and _distance(part.last, seen) <= _REACH
            return part.name == result.name and is_near and part.gap_s(now, now) <= _ABSENCE_S

        fitting = filter(fits, reversed(self._parts))
        return min(fitting, key=lambda part: _distance(part.last, seen), default=None)

    def _finish_the_absent(self, now: float) -> None:
        """A part waits while a face that came soon after it may yet prove to be the same person."""
        present = [part for part in self._parts if part.gap_s(now, now) <= _ABSENCE_S]
        absent = _joined(part for part in self._parts if part.gap_s(now, now) > _ABSENCE_S)
        self._parts = list(present)
        for part in absent:
            if any(_may_continue(part, other) for other in present):
                self._parts.append(part)
            else:
                self._finished += self._as_visits([part])
        self._parts.sort(key=lambda part: part.number)

    def _as_visits(self, parts: Iterable[_Part]) -> list[Visit]:
        is_timed = self._seconds is not None
        return [
            Visit(
                number=part.number,
                name=part.name,
                start=part.start if is_timed else None,
                end=part.end if is_timed else None,
                score=part.score,
                source=self._source,
                liveness=part.liveness,
                is_clock=self._is_clock,
            )
            for part in parts
            if part.is_judged
        ]


def in_order(visits: Iterable[Visit]) -> list[Visit]:
    return sorted(visits, key=lambda visit: visit.number)


def _joined(parts: Iterable[_Part]) -> list[_Part]:
    """One for each visit. `parts` are in order of arrival, and are not changed."""
    visits: list[_Part] = []
    for part in parts:
        while earlier := [each for each in visits if _is_one_visit(each, part)]:
            nearest = min(earlier, key=lambda each: _distance(each.last, part.first))
            visits.remove(nearest)
            part = _merged(nearest, part)
        visits.append(part)
    return visits


def _may_continue(part: _Part, other: _Part) -> bool:
    is_related = (
        other.first.frame > part.last.frame
        or _is_one_track(part.last, other.last)
        or (part.name is not None and part.name == other.name)
    )
    return is_related and part.gap_s(other.start, other.end) <= _ABSENCE_S


def _is_one_visit(earlier: _Part, later: _Part) -> bool:
    if not _may_continue(earlier, later):
        return False
    if earlier.name and later.name:
        return earlier.name == later.name
    if earlier.name or later.name:
        if earlier.is_refused or later.is_refused:
            return False
    elif earlier.is_refused and later.is_refused and not _is_one_track(earlier.last, later.last):
        lost, found = earlier.last, later.first
        # A track that takes another's place at once was begun because the face was another's.
        is_another = found.frame == lost.frame + 1 and lost.run == found.run is not None
        if is_another or earlier.is_spoof != later.is_spoof:
            return False
    return _is_one_track(earlier.last, later.last) or _distance(earlier.last, later.first) <= _REACH


def _merged(one: _Part, other: _Part) -> _Part:
    both = one, other
    deciding = [p for p in both if p.name] or [p for p in both if p.is_refused] or both
    found = {part.liveness for part in deciding}
    return _Part(
        number=min(one.number, other.number),
        start=min(one.start, other.start),
        end=max(one.end, other.end),
        first=min(one.first, other.first, key=lambda seen: seen.frame),
        last=max(one.last, other.last, key=lambda seen: seen.frame),
        name=one.name or other.name,
        score=_best(part.score for part in deciding),
        liveness=next(
            (each for each in (Liveness.FAILED, Liveness.PASSED) if each in found),
            Liveness.NOT_CHECKED,
        ),
        is_judged=one.is_judged or other.is_judged,
        refused_s=one.refused_s + other.refused_s,
    )


def _is_one_track(one: _Sighting, other: _Sighting) -> bool:
    return one.track is not None and (one.run, one.track) == (other.run, other.track)


def _distance(one: _Sighting, other: _Sighting) -> float:
    """In widths of the smaller face."""
    return math.dist(one.box.centre, other.box.centre) / min(one.box.width, other.box.width)


def _best(scores: Iterable[float | None]) -> float | None:
    return max((score for score in scores if score is not None), default=None)
