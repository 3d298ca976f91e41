"""The list of models, beside the selected one's overview, training and evaluation."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from rgbd_app.face.features.embedding import RECOMMENDED
from rgbd_app.gui.models.evaluate_tab import EvaluateTab
from rgbd_app.gui.models.model_list import ModelList
from rgbd_app.gui.models.overview import Overview
from rgbd_app.gui.models.train_tab import TrainTab
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import GAP, Pages, Segments, column, row, shortcut


class ModelsWorkspace(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.models = ModelList(state)
        self.overview, self.train = Overview(state), TrainTab(state)
        self.evaluate = EvaluateTab(state)
        pages = {"Overview": self.overview, "Train": self.train, "Evaluate": self.evaluate}
        tabs, stack = Segments("Page", {name: name for name in pages}, "tab"), Pages()

        def turn_to(name: str) -> None:
            tabs.select(name)
            stack.setCurrentWidget(pages[name])
            pages[name].setFocus()

        for number, (name, page) in enumerate(pages.items(), 1):
            stack.addWidget(page)
            shortcut(self, f"Alt+{number}", f"Show {name}", partial(turn_to, name))
            tabs.buttons[name].setToolTip(f"Alt+{number}")
        self.setLayout(row(self.models, column(row(tabs, None), stack), margin=GAP))

        tabs.chosen.connect(turn_to)
        self.models.selected.connect(self.overview.show_model)
        self.models.selected.connect(lambda listed: self.evaluate.set_entry(listed.entry))
        self.train.trained.connect(self.models.refresh)
        self.train.use_requested.connect(self.models.use)

    def install_recommended(self) -> None:
        """Download the embedding, and recognise with its model from then on."""
        self.models.install(RECOMMENDED.name)

    def shutdown(self) -> None:
        for page in (self.models, self.overview.thresholds, self.train, self.evaluate):
            page.job.cancel()

    def showEvent(self, event: QShowEvent) -> None:
        self.models.refresh()  # A command may have trained or installed a model.
