"""For labelled data: who the picture shows, whether the answer is right, and the next mistake."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from rgbd_app.datasets.sample import Sample
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import button, row
from rgbd_app.gui.widgets.text import ElidedLabel, set_role
from rgbd_app.gui.work.tasks import Task
from rgbd_app.live.marking import next_mistake
from rgbd_app.recognition.recognizer import Recognizer


class MarkingBar(QWidget):
    """`listed` gives the samples, and the positions of those that the browser lets through."""

    def __init__(
        self, session: Session, listed: Callable[[], tuple[Sequence[Sample], list[int]]]
    ) -> None:
        super().__init__()
        self._session, self._listed = session, listed
        self._search: Task | None = None
        self.truth, self.mark = ElidedLabel(), ElidedLabel()
        self._next = button(
            "Next Mistake", self._find, tip="Go to the next listed picture with a wrong answer"
        )
        self.setLayout(row(self.truth, self.mark, None, self._next, gap=14))
        session.source_changed.connect(self._cancel)

    def refresh(self) -> None:
        update = self._session.update
        labels = update.delivery.reading.labels if update else None
        parts = (labels.subject, labels.session, labels.condition) if labels else ()
        self.truth.setText(" · ".join(part for part in parts if part))
        mark = update.answers.outcome if update and update.answers else None
        self.mark.setText(mark.label if mark else "")
        set_role(self.mark, "bad" if mark and mark.is_mistake else "good")
        self._next.setEnabled(self._search is None and self._session.state.model is not None)

    def _find(self) -> None:
        session, state, replay = self._session, self._session.state, self._session.replay
        model, gallery, use = state.model, state.gallery, session.use
        if not replay or not model:
            return
        session.set_playing(False)
        samples, listed = self._listed()
        later = [position for position in listed if position > replay.position]
        rate = session.preferences.false_accept_rate

        def work(task: Task) -> int | None:
            recognizer = Recognizer(model, gallery, false_accept_rate=rate, reencodes=False)
            return next_mistake(samples, later, recognizer, use, task.progress)

        def done(position: int | None) -> None:
            if position is None:
                state.notify("There is no mistake after this picture.", "good")
            elif session.replay is replay:
                session.seek(position)

        self._search = state.tasks.start(work, title="Looking for the next mistake", done=done)
        self._search.finished.connect(self._over)
        self.refresh()

    def _cancel(self) -> None:
        if self._search:
            self._search.cancel()

    def _over(self) -> None:
        self._search = None
        self.refresh()
