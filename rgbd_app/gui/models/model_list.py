"""The list of models, with buttons to use, open, delete and install them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from rgbd_app.face.features.embedding import RECOMMENDED
from rgbd_app.gui.models.model_choices import ListedModel, ModelChoices, read_models
from rgbd_app.gui.models.progress_panel import ProgressPanel
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import Card, button, column, icon_button, row
from rgbd_app.gui.widgets.text import ElidedLabel, Label, tooltip
from rgbd_app.gui.work.tasks import Latest
from rgbd_app.model import store
from rgbd_app.model.model import Model


class ModelList(QWidget):
    selected = Signal(object)  # a `ListedModel`

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._listed: list[ListedModel] = []
        self._wanted: Path | None = None
        self._reading = Latest(state.tasks)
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
        """Read the models again, and select the one at `select` if that is given."""
        self._wanted = select or self._wanted
        self._reading.start(lambda task: read_models(), done=self._show)

    def use(self, name_or_path: str | Path) -> None:
        if not self.job.busy:
            self.job.start(lambda task: store.use_model(name_or_path), "Opening", self._adopt)

    def install(self, name: str, file: Path | None = None) -> None:
        """Install a model's embedding from `file`, or else download it, and then use the model."""
        if not self.job.busy:
            self.job.start(
                lambda task: store.install_model(name, file, task.progress),
                "Installing",
                self._adopt,
            )

    @property
    def _chosen(self) -> ListedModel:
        return self._listed[self.list.currentRow()]

    @property
    def _choices(self) -> ModelChoices:
        return ModelChoices(self._listed, self._state.model)

    def _adopt(self, model: Model) -> None:
        self.job.say("")
        self._wanted = None
        self._state.set_model(model)

    def _show(self, listed: list[ListedModel]) -> None:
        self.list.setCurrentRow(-1)
        self.list.clear()
        self._listed = listed
        for each in listed:
            item, widget = QListWidgetItem(self.list), QWidget()
            status = ElidedLabel(*self._choices.status(each))
            widget.setLayout(column(ElidedLabel(each.title, "heading"), status, margin=7, gap=1))
            widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{each.title}, {status.text()}")
            item.setToolTip(tooltip(str(each.entry.path)))
            item.setSizeHint(QSize(0, widget.sizeHint().height()))
            self.list.setItemWidget(item, widget)
        self.list.setCurrentRow(self._choices.row_to_select(self._wanted))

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
        self._use.setEnabled(idle and chosen is not None and self._choices.can_use(chosen))
        self._delete.setEnabled(idle and chosen is not None and self._choices.can_delete(chosen))
        if idle:
            self._offer_embedding(chosen)

    def _offer_embedding(self, chosen: ListedModel | None) -> None:
        offered = self._choices.to_install(chosen)
        self._offer.setVisible(offered is not None)
        if offered and (embedding := offered.missing_embedding):
            self._offered = offered.entry.name
            needed = embedding.download if embedding.source else embedding.title
            self._needs.setText(f"“{offered.title}” needs {needed}.")
            self._install.setVisible(bool(embedding.source))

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
