"""The error analysis of the open data set. Once asked for, it keeps up with what it depends on."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from rgbd_app.evaluation.trial import Trial
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.live.probes import DatasetIdentifier, Probe, trial_of, write_probes
from rgbd_app.progress import Progress
from rgbd_app.recognition.outcome import enrolled_as
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted, lost_zeros

_TELL_MS = 300  # filtering a large data set at every answer would stall the window


class ErrorAnalysis(QObject):
    """`probes` are all of the present gallery, model, modalities and rate.

    They are by position, and the frames of a take share one.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self.state = session, session.state
        self.probes: dict[int, Probe] = {}
        self._people: Sequence[str] = ()
        self._chosen: dict[int, str | None] = {}
        self._work, self._wanted = Latest(self.state.tasks), False
        self._choices = self._present_choices()
        self._telling = QTimer(self, singleShot=True, interval=_TELL_MS)
        self._telling.timeout.connect(self.changed)
        session.releasing.connect(self._leave)
        session.controls_changed.connect(self._follow_choices)
        self.state.gallery_replaced.connect(self._chosen.clear)
        self.state.people_left.connect(self._forget)
        self.state.gallery_changed.connect(self._start_again)

    @property
    def source(self) -> DatasetReplay | None:
        source = self._session.feed and self._session.feed.source
        return source if isinstance(source, DatasetReplay) else None

    @property
    def running(self) -> bool:
        return self._work.task is not None

    @property
    def complete(self) -> bool:
        return bool(self.source and len(self.probes) == len(self.source))

    @property
    def takes(self) -> list[Probe]:
        """Each still or take once, in the set's order."""
        return [probe for at, probe in sorted(self.probes.items()) if at == probe.position]

    def trial(self) -> Trial:
        return trial_of(self.takes, self._people)

    def prober(self) -> Callable[[Progress], DatasetIdentifier]:
        """For a task: it answers as things are now."""
        source, (model, gallery, use, rate) = self.source, self._present_choices()
        assert source and model
        return partial(
            DatasetIdentifier, model, gallery, source.dataset, use, rate, set(self._chosen)
        )

    def run_after_enrolling(self, chosen: Collection[int]) -> None:
        assert self.source
        self._chosen.update({at: enrolled_as(self.source.labels(at)) for at in chosen})
        self._wanted = True
        self._start_again()

    def run(self) -> None:
        """Answer for the pictures that have no answer yet, from the one on screen onwards."""
        source, replay = self.source, self._session.replay
        if not (source and replay and self.state.model) or self.running or self.complete:
            return
        here, total, make, answered = replay.position, len(source), self.prober(), set(self.probes)
        gallery = self.state.gallery

        def work(task: Task) -> list[str]:
            prober = make(task.progress)
            left = [rows for rows in prober.takes if rows[0] not in answered]
            for done, rows in enumerate(sorted(left, key=lambda rows: rows[-1] < here), 1):
                task.report((prober.probe(rows), prober.people))
                task.progress("Recognising", done, len(left))
            subjects = (source.labels(at).subject for at in range(total))
            return lost_zeros((person.name for person in gallery.people()), subjects)

        def warn(warnings: list[str]) -> None:
            for warning in warnings:
                self.state.notify(warning, "warning")

        def note(news: tuple[Probe, Sequence[str]]) -> None:
            if self._work.task is task:
                probe, self._people = news
                self.probes |= dict.fromkeys(probe.rows, probe)
                if not self._telling.isActive():
                    self._telling.start()

        def over() -> None:
            self._wanted &= self.running or self.complete  # not once it is cancelled, or has failed
            self.changed.emit()

        task = self._work.start(work, title="Finding errors", done=warn)
        task.reported.connect(note)
        task.finished.connect(over)
        self._wanted = True
        self.changed.emit()

    def export(self, path: Path) -> None:
        probes = self.takes
        news = f"Exported {counted(len(probes), 'row')} to {path}."
        self.state.tasks.start(
            lambda _: write_probes(probes, path), done=lambda _: self.state.notify(news, "good")
        )

    def _present_choices(self) -> tuple:
        session, state = self._session, self.state
        return state.model, state.gallery, session.use, session.preferences.false_accept_rate

    def _follow_choices(self) -> None:
        if self._choices != (choices := self._present_choices()):
            self._choices = choices
            self._start_again()

    def _forget(self, names: list[str]) -> None:
        if gone := [at for at, name in self._chosen.items() if name in names]:
            for at in gone:
                del self._chosen[at]
            self._start_again()

    def _leave(self) -> None:
        self._chosen.clear()
        self._wanted = False
        self._start_again()

    def _start_again(self) -> None:
        self._work.cancel()
        self.probes = {}
        self.run() if self._wanted else self.changed.emit()
