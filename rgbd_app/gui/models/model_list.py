"""The models to choose from: using, opening, deleting, and installing their embeddings."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from rgbd_app.errors import ModelError
from rgbd_app.face.features.embedding import RECOMMENDED, Embedding
from rgbd_app.gui.models.progress_panel import ProgressPanel
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import Card, button, column, icon_button, row
from rgbd_app.gui.widgets.text import ElidedLabel, Label, tooltip
from rgbd_app.model import store
from rgbd_app.model.model import Model
from rgbd_app.model.store import ModelEntry


class ListedModel(NamedTuple):
    """A model as read from its file, or else the `problem` with that."""

    entry: ModelEntry
    model: Model | None
    problem: str = ""

    @property
    def title(self) -> str:
        return self.entry.path.stem

    @property
    def missing(self) -> Embedding | None:
        return store.missing_embedding(self.model) if self.model else None


def read_models() -> list[ListedModel]:
    listed = []
    for entry in store.list_models():
        try:
            listed.append(ListedModel(entry, store.read_model(entry.path)))
        except ModelError as error:
            listed.append(ListedModel(entry, None, str(error)))
    return listed


class ModelList(QWidget):
    selected = Signal(object)  # a `ListedModel`

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._listed: list[ListedModel] = []
        self._wanted: Path | None = None
        self._readings = 0
        self.list, self.job = QListWidget(), ProgressPanel(state)
        self.list.setAccessibleName("Models")
        self.list.setStyleSheet(
            "QListView { outline: 0; } QListView::item { border-radius: 5px; }"
            "QListView::item:selected { background: palette(alternate-base);"
            " border: 1px solid palette(highlight); }"
        )
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._use = button(
            "Use This Model",
            lambda: self.use(self._chosen.entry.name),
            tip="Recognise with it. The gallery is re-encoded in the background, and loses nobody.",
        )
        self._open = icon_button("open", "Use a model file", self._ask_for_model)
        self._delete = icon_button("delete", "Delete this model", self._ask_to_delete)
        self._install = button("Install", lambda: self.install(self._offered), role="primary")
        self._from_file = button("From a File…", self._ask_for_embedding, tip="For working offline")
        self._offered, self._needs = RECOMMENDED.name, Label("", "muted", wrap=True)
        self._offer = Card("Not installed", self._needs, row(self._install, self._from_file))
        self._offer.hide()
        models = Card("Models", self.list, self.job, row(self._use, self._open, self._delete))
        self.setLayout(column(models, self._offer))
        self.setFixedWidth(260)

        self.list.currentRowChanged.connect(self._select)
        self.list.activated.connect(self._use.click)
        self.job.busy_changed.connect(self._update)
        state.model_changed.connect(self.refresh)
        self._update()

    def refresh(self, select: Path | None = None) -> None:
        """Read the models again. Only the latest reading is shown."""
        self._wanted = select or self._wanted
        self._readings = reading = self._readings + 1
        self._state.tasks.start(
            lambda task: read_models(),
            done=lambda listed: self._show(listed) if reading == self._readings else None,
        )

    def use(self, name_or_path: str | Path) -> None:
        if not self.job.busy:
            self.job.start(lambda task: store.use_model(name_or_path), "Opening", self._adopt)

    def install(self, name: str, file: Path | None = None) -> None:
        """From `file`, or else by download."""
        if not self.job.busy:
            self.job.start(
                lambda task: store.install_model(name, file, task.progress),
                "Installing",
                self._adopt,
            )

    @property
    def _chosen(self) -> ListedModel:
        return self._listed[self.list.currentRow()]

    def _in_use(self, listed: ListedModel) -> bool:
        ours, used = listed.model, self._state.model
        return bool(
            ours and used and (ours.name, ours.fingerprint) == (used.name, used.fingerprint)
        )

    def _adopt(self, model: Model) -> None:
        self.job.say("")
        self._wanted = None
        self._state.set_model(model)

    def _show(self, listed: list[ListedModel]) -> None:
        row_number = max(
            range(len(listed)),
            key=lambda n: (listed[n].entry.path == self._wanted, self._in_use(listed[n])),
        )
        self.list.setCurrentRow(-1)
        self.list.clear()
        self._listed = listed
        for each in listed:
            item, face = QListWidgetItem(self.list), QWidget()
            status = ElidedLabel(*self._status(each))
            face.setLayout(column(ElidedLabel(each.title, "heading"), status, margin=7, gap=1))
            face.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{each.title}, {status.text()}")
            item.setToolTip(tooltip(str(each.entry.path)))
            item.setSizeHint(QSize(0, face.sizeHint().height()))
            self.list.setItemWidget(item, face)
        self.list.setCurrentRow(row_number)

    def _status(self, listed: ListedModel) -> tuple[str, str]:
        """A line of text, and its tone."""
        if listed.model is None:
            return "Cannot be opened", "bad"
        if self._in_use(listed):
            return "In use", "good"
        if listed.missing:
            return "Not installed", "warning"
        return (
            "Built in" if listed.entry.built_in else f"{listed.model.recipe.name} features",
            "muted",
        )

    def _select(self, row_number: int) -> None:
        self._update()
        if row_number >= 0:
            self._wanted = self._chosen.entry.path
            self.selected.emit(self._chosen)

    def _update(self) -> None:
        idle = not self.job.busy
        for each in (self._open, self._install, self._from_file):
            each.setEnabled(idle)
        chosen = self._chosen if self.list.currentRow() >= 0 else None
        free = idle and chosen is not None and not self._in_use(chosen)
        self._use.setEnabled(bool(free and chosen and chosen.model and not chosen.missing))
        self._delete.setEnabled(bool(free and chosen and not chosen.entry.built_in))
        if idle:
            self._offer_embedding(chosen)

    def _offer_embedding(self, chosen: ListedModel | None) -> None:
        """The one that the chosen model lacks, or else the recommended one."""
        best = [each for each in self._listed if each.entry.name == RECOMMENDED.name]
        for each in (chosen, *best):
            if each and (missing := each.missing):
                self._offered = each.entry.name
                needed = missing.download if missing.source else missing.title
                self._needs.setText(f"“{each.title}” needs {needed}.")
                self._install.setVisible(bool(missing.source))
                self._offer.show()
                return
        self._offer.hide()

    def _ask_for_model(self) -> None:
        dialogs.choose_file(self, "Use a model file", "Models (*.npz)", self.use)

    def _ask_for_embedding(self) -> None:
        install, kinds = partial(self.install, self._offered), "Networks (*.onnx *.dat *.bz2)"
        dialogs.choose_file(self, "Choose the face embedding’s file", kinds, install)

    def _ask_to_delete(self) -> None:
        chosen = self._chosen

        def delete() -> None:
            self._state.tasks.start(
                lambda task: store.delete_model(chosen.entry.name),
                done=lambda _: self.refresh(),
            )

        text = f"{chosen.title} is deleted for good. Everyone stays enrolled."
        dialogs.confirm(self, "Delete this model?", text, "Delete", delete, danger=True)
