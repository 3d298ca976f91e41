"""Who was recognised when. It is held in memory only, until the user exports it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from rgbd_app.live.csv_file import write_csv
from rgbd_app.outputs import LOG
from rgbd_app.recognition.result import FaceResult, Liveness

_ABSENCE_S = 3.0  # someone unseen for less than this never left
_ABSENCE_FRAMES = 10  # nor did someone in a replay that was only paused


@dataclass(frozen=True)
class Sighting:
    time: datetime
    name: str
    score: float
    source: str
    frame: int
    liveness: Liveness


class SightingLog:
    """One row for each visit, oldest first."""

    def __init__(self) -> None:
        self.sightings: list[Sighting] = []
        self._exported: set[datetime] = set()  # the rows' times
        self._present: dict[str, tuple[datetime, int]] = {}  # when and where last seen
        self._source = ""

    @property
    def unexported(self) -> list[Sighting]:
        return [each for each in self.sightings if each.time not in self._exported]

    def mark_exported(self, sightings: Iterable[Sighting]) -> None:
        self._exported.update(each.time for each in sightings)

    def note(
        self, results: Sequence[FaceResult], time: datetime, source: str, frame: int, *, still: bool
    ) -> bool:
        """Take in one frame's answers, and say if a row was added. Each still is its own visit."""

        if source != self._source:
            self._source, self._present = source, {}

        def has_left(last_time: datetime, last_frame: int) -> bool:
            if still:
                return last_frame != frame
            unseen_s = (time - last_time).total_seconds()
            return unseen_s > _ABSENCE_S and abs(frame - last_frame) > _ABSENCE_FRAMES

        self._present = {name: seen for name, seen in self._present.items() if not has_left(*seen)}
        added = False
        for result in results:
            if result.name is None:
                continue
            if result.name not in self._present:
                score = next(each.score for each in result.candidates if each.name == result.name)
                seen = Sighting(time, result.name, score, source, frame, result.liveness)
                self.sightings.append(seen)
                added = True
            self._present[result.name] = (time, frame)
        return added

    def rename(self, old: str, new: str) -> None:
        self.sightings = [replace(s, name=new) if s.name == old else s for s in self.sightings]
        if old in self._present:
            self._present[new] = self._present.pop(old)

    def forget(self, names: Collection[str]) -> None:
        self.sightings = [each for each in self.sightings if each.name not in names]
        self._present = {name: seen for name, seen in self._present.items() if name not in names}


def write_sightings(sightings: Iterable[Sighting], path: Path) -> None:
    rows = (
        (s.time.isoformat(timespec="seconds"), s.name, s.score, s.source, s.frame, s.liveness)
        for s in sightings
    )
    write_csv(LOG, path, ["time", "name", "score", "source", "frame", "liveness"], rows)
