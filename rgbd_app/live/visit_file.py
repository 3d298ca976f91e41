"""Visits as a CSV file, written once or kept up to date."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from rgbd_app.live.csv_file import write_csv
from rgbd_app.live.visits import Visit, VisitLog, in_order
from rgbd_app.outputs import VISITS


def write_visits(visits: Iterable[Visit], path: Path) -> None:
    header = ["name", "start", "end", "score", "source", "liveness"]
    write_csv(VISITS, path, header, map(_row, visits))


def _row(visit: Visit) -> list[object]:
    start, end = _time(visit.start, visit.is_clock), _time(visit.end, visit.is_clock)
    return [visit.name, start, end, visit.score, visit.source, visit.liveness]


def _time(seconds: float | None, is_clock: bool) -> float | str | None:
    if seconds is None or not is_clock:
        return seconds
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="milliseconds")


class VisitFile:
    """A CSV file that is kept equal to `logs`. It is rewritten whole, so deleted names go too."""

    def __init__(self, path: Path, log: VisitLog) -> None:
        VISITS.check(path)
        self.path, self.logs = path, {log}
        self._writer = ThreadPoolExecutor(1, "visits")
        self._writing: tuple[Future[None], list[Visit]] | None = None
        self._written: list[Visit] | None = None

    def update(self) -> None:
        """Begin to write any changes, unless a write is under way. Raise if the last one failed."""
        if self._writing and not self._writing[0].done():
            return
        self._wait()
        visits = in_order(visit for log in self.logs for visit in log.visits)
        if visits != self._written:
            self._writing = self._writer.submit(write_visits, visits, self.path), visits

    def flush(self) -> None:
        """Return once the file is up to date."""
        if self._writing:
            self._writing[0].exception()  # the write that follows makes up for a failure
            self._writing = self._written = None
        self.update()
        self._wait()

    def close(self) -> None:
        with self._writer:
            self.flush()

    def _wait(self) -> None:
        if self._writing:
            (write, visits), self._writing = self._writing, None
            write.result()
            self._written = visits
            for log in self.logs:
                log.mark_exported(visits)
