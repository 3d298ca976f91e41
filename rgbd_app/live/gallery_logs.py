"""Live's logs of visits, one for each gallery, and the file that they may be written to."""

from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

from rgbd_app.enrolment.demo_gallery import demo_gallery_path
from rgbd_app.errors import RgbdError
from rgbd_app.live.loop import Update
from rgbd_app.live.visit_file import VisitFile
from rgbd_app.live.visits import VisitLog, seconds_of
from rgbd_app.sources.base import Replay, Source


class GalleryLogs:
    """A log for each gallery that has been open, by the gallery's path.

    A failed write of `file` is tried again at the next one, because a spreadsheet may hold the file
    for a while. `write_failed` is called with the error, but not again for one of the same kind.
    """

    def __init__(self, write_failed: Callable[[Exception], object]) -> None:
        self._write_failed = write_failed
        self._logs: defaultdict[Path, VisitLog] = defaultdict(VisitLog)
        self._reported: type[Exception] | None = None
        self.file: VisitFile | None = None

    def __getitem__(self, gallery: Path) -> VisitLog:
        return self._logs[gallery]

    def note(self, source: Source, update: Update) -> None:
        """Add an update's results to the log of the gallery that they came from."""
        delivery, log = update.delivery, self[update.settings.gallery.path]
        log.note(
            update.results,
            source.name if source.is_video else f"{source.name}: frame {delivery.reading.index}",
            seconds_of(source, delivery.reading),
            is_clock=not isinstance(source, Replay),
            run=None if delivery.alone else (delivery.run, id(update.settings.model)),
        )
        if self.file:
            self.file.logs.add(log)

    def finish(self) -> None:
        for log in self._logs.values():
            log.finish()

    def forget(self, names: Collection[str]) -> None:
        for log in self._logs.values():
            log.forget(names)

    def clear(self, gallery: Path) -> None:
        """Empty one log. If it is being written, writing stops first, so the file is kept."""
        if self.is_written(gallery):
            self.stop_writing()
        self[gallery].clear()

    def unexported(self) -> list[VisitLog]:
        """Return the logs that have rows in no file, except the demo's, which is no loss."""
        self._write(VisitFile.flush)
        demo = demo_gallery_path().absolute()
        return [log for path, log in self._logs.items() if path != demo and log.unexported]

    def is_written(self, gallery: Path) -> bool:
        return self.file is not None and self[gallery] in self.file.logs

    def start_writing(self, path: Path, gallery: Path) -> None:
        """Keep writing this gallery's log to `path`, and any other log that grows meanwhile."""
        self.file, self._reported = VisitFile(path, self[gallery]), None

    def write_changes(self) -> None:
        self._write(VisitFile.update)

    def stop_writing(self) -> None:
        self._reported = None  # this is the last attempt, so its failure is always reported
        self._write(VisitFile.close)
        self.file = None

    def _write(self, step: Callable[[VisitFile], None]) -> None:
        try:
            if self.file:
                step(self.file)
        except (RgbdError, OSError) as error:
            if type(error) is not self._reported:
                self._reported = type(error)
                self._write_failed(error)
