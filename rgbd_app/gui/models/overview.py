"""The Overview page, with the selected model's training, thresholds and dictionaries."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from rgbd_app.gui.models.dictionaries import DictionaryView
from rgbd_app.gui.models.dictionary_statistics import DictionaryStatistics, measure_model
from rgbd_app.gui.models.model_choices import ListedModel, describe
from rgbd_app.gui.models.thresholds import Thresholds
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Card, Scroller, button, column, row
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.gui.widgets.text import ElidedLabel, Label
from rgbd_app.model.model import Model

_HEIGHT_FOR_ALL = 535  # pixels, for the thresholds and the dictionaries together


class Overview(QStackedWidget):
    """The Overview page. On a short screen, a button opens the dictionaries in a dialog."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._model: Model | None = None
        self._statistics: list[DictionaryStatistics] = []
        self._empty = EmptyState("model", "Reading the models…", "")
        self._title, self._facts = ElidedLabel(role="title"), Label(role="muted", wrap=True)
        self.thresholds, self.dictionaries = Thresholds(state), DictionaryView()
        self._lower = Card("", self.dictionaries)
        self._more = button("Dictionaries…", self._open_dictionaries)
        about = Card("", self._title, self._facts, None, self._more)
        top = row(about, Card("Thresholds", self.thresholds))
        top.setStretch(0, 1)
        top.setStretch(1, 2)
        details, layout = QWidget(), column(top, self._lower)
        layout.setStretch(1, 1)
        details.setLayout(layout)
        self.addWidget(self._empty)
        self.addWidget(Scroller(details))

    def show_model(self, listed: ListedModel) -> None:
        self._model = model = listed.model
        self.setCurrentIndex(int(model is not None))
        if model is None:
            self._empty.say("This model cannot be opened", listed.problem)
            return
        self._title.setText(listed.title)
        self._facts.setText(describe(model))
        self.thresholds.show_model(model, usable=listed.entry.available)

        def show(found: list[DictionaryStatistics]) -> None:
            if model is self._model:
                self._statistics = found
                self.dictionaries.show_statistics(found)

        self._state.tasks.start(lambda task: measure_model(model), done=show)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_short = self.height() < _HEIGHT_FOR_ALL
        self._lower.setVisible(not is_short)
        self._more.setVisible(is_short)

    def _open_dictionaries(self) -> None:
        view = DictionaryView()
        dialog = Dialog(self, "Dictionaries", view)
        view.show_statistics(self._statistics)
        dialog.resize(720, 440)
        dialog.open()
