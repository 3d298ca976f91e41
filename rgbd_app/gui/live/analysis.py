"""Running the error analysis of the open data set."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.imaging.frame import Use
from rgbd_app.live.probe_results import ProbeResults
from rgbd_app.live.probes import DatasetIdentifier, Probe, write_probes
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress
from rgbd_app.recognition.outcome import enrolled_as
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted, lost_zeros

_REFRESH_MS = 300  # filtering a large data set after every result would stall the window


class _Inputs(NamedTuple):
    """The user's choices on which the results depend."""

    model: Model | None
    gallery: Gallery
    use: Use
    false_accept_rate: float


class ErrorAnalysis(QObject):
    """Identifies every sample of the open data set in the background, into `results`.

    Once it has been run, it runs again whenever the gallery, model, modalities or rate change.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self.state = session, session.state
        self.results = ProbeResults()
        self._enrolled: dict[int, str | None] = {}  # the name of each position that was enrolled
        self._work, self._wanted = Latest(self.state.tasks), False
        self._inputs = self._present_inputs()
        self._refresh_timer = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._refresh_timer.timeout.connect(self.changed)
        session.releasing.connect(self._leave_source)
        session.controls_changed.connect(self._follow_inputs)
        self.state.gallery_replaced.connect(self._enrolled.clear)
        self.state.people_left.connect(self._forget)
        self.state.gallery_changed.connect(self._start_again)

    @property
    def source(self) -> DatasetReplay | None:
        source = self._session.feed and self._session.feed.source
        return source if isinstance(source, DatasetReplay) else None

    @property
    def running(self) -> bool:
        return self._work.task is not None

    def identifier_factory(self) -> Callable[[Progress], DatasetIdentifier]:
        """Return a function with which a task makes an identifier for the present choices."""
        source, (model, gallery, use, rate) = self.source, self._present_inputs()
        assert source and model
        enrolled = set(self._enrolled)
        return partial(DatasetIdentifier, model, gallery, source.dataset, use, rate, enrolled)

    def run_after_enrolling(self, positions: Collection[int]) -> None:
        assert self.source
        self._enrolled.update({at: enrolled_as(self.source.labels(at)) for at in positions})
        self._wanted = True
        self._start_again()

    def run(self) -> None:
        """Identify the samples that have no result yet, starting at the one on screen."""
        source, replay, results = self.source, self._session.replay, self.results
        if not (source and replay and self.state.model) or self.running or results.is_complete:
            return
        results.n_samples = len(source)
        here, identified = replay.position, set(results.probes)
        make_identifier, gallery = self.identifier_factory(), self.state.gallery

        def work(task: Task) -> list[str]:
            identifier = make_identifier(task.progress)
            left = [rows for rows in identifier.takes if rows[0] not in identified]
            for done, rows in enumerate(sorted(left, key=lambda rows: rows[-1] < here), 1):
                task.report((identifier.probe(rows), identifier.people))
                task.progress("Recognising", done, len(left))
            subjects = (sample.labels.subject for sample in source.dataset.samples)
            return lost_zeros((person.name for person in gallery.people()), subjects)

        def warn(warnings: list[str]) -> None:
            for warning in warnings:
                self.state.notify(warning, "warning")

        def add(reported: tuple[Probe, Sequence[str]]) -> None:
            if self._work.task is task:
                probe, results.people = reported
                results.add(probe)
                if not self._refresh_timer.isActive():
                    self._refresh_timer.start()

        def finish() -> None:
            if not (self.running or self.results.is_complete):  # it was cancelled, or it failed
                self._wanted = False
            self.changed.emit()

        task = self._work.start(work, title="Finding errors", done=warn)
        task.reported.connect(add)
        task.finished.connect(finish)
        self._wanted = True
        self.changed.emit()

    def export(self, path: Path) -> None:
        probes = self.results.takes
        news = f"Exported {counted(len(probes), 'row')} to {path}."
        self.state.tasks.start(
            lambda _: write_probes(probes, path), done=lambda _: self.state.notify(news, "good")
        )

    def _present_inputs(self) -> _Inputs:
        rate = self._session.preferences.false_accept_rate
        return _Inputs(self.state.model, self.state.gallery, self._session.use, rate)

    def _follow_inputs(self) -> None:
        inputs = self._present_inputs()
        if inputs != self._inputs:
            self._inputs = inputs
            self._start_again()

    def _forget(self, names: list[str]) -> None:
        if gone := [at for at, name in self._enrolled.items() if name in names]:
            for at in gone:
                del self._enrolled[at]
            self._start_again()

    def _leave_source(self) -> None:
        self._enrolled.clear()
        self._wanted = False
        self._start_again()

    def _start_again(self) -> None:
        self._work.cancel()
        self.results = ProbeResults()
        if self._wanted:
            self.run()
        else:
            self.changed.emit()
