"""The error analysis of the open data set. Once asked for, it keeps up with what it depends on."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from rgbd_app.gui.state.session import Session
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.live.probes import RANKS, Probe, probe_all, write_probes
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted, lost_zeros

_TELL_MS = 300  # filtering a large data set at every answer would stall the window


class Analysis(QObject):
    """`probes` are by position, and are all of the present gallery, model, modalities and rate."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self.state = session, session.state
        self.probes: dict[int, Probe] = {}
        self._work, self._wanted = Latest(self.state.tasks), False
        self._choices = self._present_choices()
        self._telling = QTimer(self, singleShot=True, interval=_TELL_MS)
        self._telling.timeout.connect(self.changed)
        session.releasing.connect(self._leave)
        session.controls_changed.connect(self._follow_choices)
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

    def prober(self) -> Callable[[Iterable[int]], Iterator[Probe]]:
        """For a task: it answers for the pictures at some positions, as things are now."""
        source, (model, gallery, use, rate) = self.source, self._present_choices()
        assert source and model

        def probe(indices: Iterable[int]) -> Iterator[Probe]:
            recognizer = Recognizer(
                model, gallery, false_accept_rate=rate, top=RANKS, reencodes=False
            )
            return probe_all(source, indices, recognizer, use)

        return probe

    def run(self) -> None:
        """Answer for the pictures that have no answer yet, from the one on screen onwards."""
        source, replay = self.source, self._session.replay
        if not (source and replay and self.state.model) or self.running or self.complete:
            return
        here, total, probe = replay.position, len(source), self.prober()
        left = [at for at in (*range(here, total), *range(here)) if at not in self.probes]
        gallery = self.state.gallery

        def work(task: Task) -> list[str]:
            for done, each in enumerate(probe(left), total - len(left) + 1):
                task.report(each)
                task.progress("Recognising", done, total)
            subjects = (source.labels(at).subject for at in range(total))
            return lost_zeros((person.name for person in gallery.people()), subjects)

        def warn(warnings: list[str]) -> None:
            for warning in warnings:
                self.state.notify(warning, "warning")

        def note(each: Probe) -> None:
            if self._work.task is task:
                self.probes[each.index] = each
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
        probes = [probe for _, probe in sorted(self.probes.items())]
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

    def _leave(self) -> None:
        self._wanted = False
        self._start_again()

    def _start_again(self) -> None:
        self._work.cancel()
        self.probes = {}
        self.run() if self._wanted else self.changed.emit()
