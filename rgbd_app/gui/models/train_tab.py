"""The Train page, which trains a model and plots its objective as it falls."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QStackedWidget,
    QWidget,
)

from rgbd_app.errors import RgbdError
from rgbd_app.face.features.recipes import OWN_EMBEDDING, RECIPES
from rgbd_app.gui.models import work
from rgbd_app.gui.models.data_field import DataField, NetworkField
from rgbd_app.gui.models.objective_plot import ObjectivePlot
from rgbd_app.gui.models.progress_panel import ProgressPanel
from rgbd_app.gui.models.training_form import TrainingForm, TrainingRequest, saved_message
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import GAP, Card, Scroller, Segments, button, column, row
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.gui.widgets.text import Label, tooltip
from rgbd_app.gui.work.process import in_process
from rgbd_app.model.store import list_models
from rgbd_app.model.training import MIN_PEOPLE_TO_CALIBRATE
from rgbd_app.model.training_settings import BLOCKS, EMBEDDING_INPUTS

_MOST_ATOMS = 1000
_ABOUT_OWN = "Dense features and your own network for 112×112 faces."


def _weight_field(about: str) -> QDoubleSpinBox:
    field = QDoubleSpinBox(decimals=5, maximum=99, singleStep=0.01)
    field.setSpecialValueText("Automatic")
    field.setToolTip(tooltip(about))
    return field


def _form_layout() -> QFormLayout:
    form = QFormLayout()
    form.setContentsMargins(0, 0, 0, 0)
    form.setHorizontalSpacing(GAP)
    form.setVerticalSpacing(6)
    return form


class TrainTab(QWidget):
    trained = Signal(Path)
    use_requested = Signal(Path)

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._saved = state, Path()
        self._source = Segments("Train on", {"dataset": "A Data Set", "gallery": "The Gallery"})
        self.data, self.name = DataField(), QLineEdit("my-model")
        self.features, self._about = QComboBox(), Label(role="muted", wrap=True)
        self.features.addItems([*RECIPES, OWN_EMBEDDING])
        self.features.setCurrentText("dense")
        self.embedding, self.embedding_input = NetworkField(), QComboBox()
        self.embedding_input.setAccessibleName("Embedding input")
        for name, pixels in EMBEDDING_INPUTS.items():
            self.embedding_input.addItem(f"{name}: {pixels}", name)
        self.atoms = QSpinBox(maximum=_MOST_ATOMS, singleStep=50)
        self.atoms.setSpecialValueText("Automatic")
        self.atoms.setToolTip(tooltip("The size of each dictionary"))
        self.sparsity = _weight_field("The paper’s α. A higher one makes codes use fewer atoms.")
        self.coupling = _weight_field(
            "The paper’s γ. A higher one holds the codes closer together."
        )
        self.blocks = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.blocks.addItems(["all", *BLOCKS])
        self.blocks.setToolTip(
            tooltip("What is scored: code is S²CDL alone. Join several, as in code+outline.")
        )
        self._tuning, form = QWidget(), _form_layout()
        form.addRow("Atoms", self.atoms)
        form.addRow("Sparsity", self.sparsity)
        form.addRow("Coupling", self.coupling)
        form.addRow("Blocks", self.blocks)
        self._tuning.setLayout(column(Label("S²CDL settings", "heading"), form, None))
        self._tune = button("Settings", tip="S²CDL’s atoms, sparsity, coupling and blocks")
        self._tune.setCheckable(True)

        self._form, form = QWidget(), _form_layout()
        form.addRow(column(Label("Train on"), self._source, self.data, gap=4))
        form.addRow("Features", self.features)
        form.addRow(self._about)
        form.addRow(self.embedding)
        form.addRow(self.embedding_input)
        form.addRow("Name", self.name)
        self._form.setLayout(column(form, None))
        self._rows = form
        self._start = button("Train", self._ask, icon="play", role="primary")
        settings = Card("", Scroller(self._form), row(self._tune, self._start))
        settings.setFixedWidth(280)

        self.job, self.plot = ProgressPanel(state), ObjectivePlot()
        self._use = button("Use the New Model", lambda: self.use_requested.emit(self._saved))
        self._use.hide()
        self._pages = QStackedWidget()
        self._pages.addWidget(
            EmptyState(
                "model",
                "Learn a model of your own",
                f"Choose faces with colour and depth, of {MIN_PEOPLE_TO_CALIBRATE} people or more "
                "with several captures each, and press Train.",
            )
        )
        self._pages.addWidget(self.plot)
        result = Card("", self._tuning, self._pages, row(self.job, self._use))
        result.body.setStretch(0, 1)
        result.body.setStretch(1, 1)
        self.setLayout(row(settings, result))
        self.setFocusProxy(self.data.field)

        state.model_changed.connect(self._use.hide)
        self._source.chosen.connect(self._update)
        self._tune.toggled.connect(self._update)
        self.features.currentTextChanged.connect(self._update)
        self.job.busy_changed.connect(self._update)
        self.name.returnPressed.connect(self._start.click)
        self.data.field.returnPressed.connect(self._start.click)
        self._update()

    def _update(self) -> None:
        for each in (self._form, self._tune, self._start):
            each.setEnabled(not self.job.busy)
        self._tuning.setVisible(self._tune.isChecked())
        self._pages.setVisible(not self._tune.isChecked())
        self.data.setEnabled(self._source.current == "dataset")
        recipe = RECIPES.get(self.features.currentText())
        self._about.setText(recipe.description if recipe else _ABOUT_OWN)
        for field in self.embedding, self.embedding_input:
            self._rows.setRowVisible(field, recipe is None)

    def _ask(self) -> None:
        try:
            request = self._filled_form().request()
        except RgbdError as error:
            self.job.say(str(error), "bad")
            return
        if not request.out.exists():
            self._train(request)
            return
        text = f"You already have a model called {request.out.stem}. It stays until training ends."
        dialogs.confirm(
            self, "Replace the model?", text, "Replace", lambda: self._train(request), danger=True
        )

    def _filled_form(self) -> TrainingForm:
        is_gallery = self._source.current == "gallery"
        return TrainingForm(
            data=self._state.gallery.path if is_gallery else self.data.path,
            is_gallery=is_gallery,
            name=self.name.text(),
            features=self.features.currentText(),
            embedding=self.embedding.path,
            embedding_input=self.embedding_input.currentData(),
            n_atoms=self.atoms.value(),
            sparsity=self.sparsity.value(),
            coupling=self.coupling.value(),
            blocks=self.blocks.currentText(),
        )

    def _train(self, request: TrainingRequest) -> None:
        self._use.hide()
        self._tune.setChecked(False)
        self.plot.reset()
        self._pages.setCurrentWidget(self.plot)
        task = self.job.start(
            in_process(work.train_and_save, request), "Training", partial(self._offer, request.out)
        )
        task.reported.connect(self.plot.add)

    def _offer(self, path: Path, result: tuple[bool, str]) -> None:
        self._saved = path
        self.job.say(*saved_message(path, *result))
        self.trained.emit(path)
        if any(entry.current and entry.path == path for entry in list_models()):
            self.use_requested.emit(path)  # It has replaced the model in use.
        else:
            self._use.show()
