"""The Model page, which illustrates the model in use with its atoms and example faces."""

from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.datasets.sample import Dataset
from rgbd_app.gui.inspect.atoms_view import AtomsView
from rgbd_app.gui.inspect.coupling_view import CouplingView
from rgbd_app.gui.inspect.face_views import FaceChoice, PredictionView, RebuildingView
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Pages, Scroller, Segments, button, column, row
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.imaging.frame import Use
from rgbd_app.model.illustration.examples import gather
from rgbd_app.model.illustration.visualiser import ModelVisualiser


class ModelPage(QWidget):
    """Shows one of four views of a `ModelVisualiser` of the model.

    The faces are read only while the page is shown. They are dropped when the model, the gallery or
    the data set changes.
    """

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._reading = state, Latest(state.tasks)
        self._dataset: Dataset | None = state.dataset
        self._deleted: set[str] = set()  # people deleted since the data set was opened
        self.visualiser: ModelVisualiser | None = None
        self.atoms, self.coupling = AtomsView(), CouplingView()
        self.rebuilding, self.prediction = RebuildingView(state.tasks), PredictionView()
        self._views: dict[str, AtomsView | RebuildingView | PredictionView | CouplingView] = {
            "Atoms": self.atoms,
            "Rebuild": self.rebuilding,
            "Predict": self.prediction,
            "Coupling": self.coupling,
        }
        self._tabs = Segments("View of the model", {name: name for name in self._views}, "tab")
        self.face, self.note = FaceChoice(), Label("", "muted", wrap=True)
        self._again = button("Try Again", self._restart)
        self._empty, self._stack = EmptyState("model", "", "", self._again), Pages()
        for page in (self._empty, *self._views.values()):
            self._stack.addWidget(page)
        layout = column(row(self._tabs, None, self.face), Scroller(self._stack), self.note)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self._tabs.chosen.connect(self._show)
        for use, bars in self.rebuilding.bars.items():
            bars.chosen.connect(partial(self.show_atom, use))
        self.face.activated.connect(self._show)
        state.model_changed.connect(self._restart)
        state.gallery_replaced.connect(self._restart)
        state.gallery_changed.connect(self._restart)
        state.people_left.connect(self._forget)
        state.frame_changed.connect(self._follow_source)

    def show_atom(self, dictionary: Use, atom: int) -> None:
        self._tabs.select("Atoms")
        self.atoms.choose(dictionary, atom)
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        if not (self.visualiser or self._reading.task):
            self._restart()

    def hideEvent(self, event: QHideEvent) -> None:
        self._reading.cancel()

    def _follow_source(self) -> None:
        if self._state.dataset is not self._dataset:
            self._dataset, self._deleted = self._state.dataset, set()
            self._restart()

    def _forget(self, names: list[str]) -> None:
        if names:
            self._deleted.update(name.casefold() for name in names)
            self._restart()

    def _restart(self) -> None:
        model, gallery, deleted = self._state.model, self._state.gallery, set(self._deleted)
        samples = self._dataset.samples if self._dataset else ()
        self._reading.cancel()
        self._set_visualiser(None)
        if model is None:
            self._show_message("No model is open", "Choose one in Models.")
        if model is None or not self.isVisible():
            return

        def work(task: Task) -> ModelVisualiser:
            kept = [s for s in samples if (s.labels.subject or "").casefold() not in deleted]
            sources = {"the open data set": kept, "the gallery": gallery.samples()}
            return ModelVisualiser(model, *gather(model, sources, task.progress))

        def stop(why: str = "It was cancelled.") -> None:
            if not (self.visualiser or self._reading.task):
                self._show_message("The model was not drawn", why, again=True)

        self._show_message(
            "Drawing the model…", "Its pictures are made from faces, which are being read."
        )
        task = self._reading.start(
            work, title="Drawing the model", done=self._set_visualiser, failed=stop
        )
        task.cancelled.connect(stop)

    def _show_message(self, title: str, text: str, *, again: bool = False) -> None:
        self._empty.say(title, text)
        self._again.setVisible(again)

    def _set_visualiser(self, visualiser: ModelVisualiser | None) -> None:
        self.visualiser = visualiser
        self.face.offer(visualiser)
        self._show()

    def _show(self) -> None:
        visualiser, shown = self.visualiser, self._views[self._tabs.current]
        for view in self._views.values():
            view.show_model(visualiser if view is shown else None, self.face.currentIndex())
        self._stack.setCurrentWidget(shown if visualiser else self._empty)
        self.face.setVisible(visualiser is not None and shown is not self.atoms)
        self.note.setText(f"{shown.hint} {visualiser.origin}" if visualiser else "")
