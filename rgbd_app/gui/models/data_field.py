"""Fields for the path of a data set or of a network, typed or chosen."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import icon_button, row
from rgbd_app.paths import expanded


class _PathField(QWidget):
    def __init__(self, name: str, hint: str, action: str, choose: Callable[[], None]) -> None:
        super().__init__()
        self.field = QLineEdit(placeholderText=hint)
        self.field.setAccessibleName(name)
        self.setLayout(row(self.field, icon_button("open", action, choose), gap=4))

    @property
    def path(self) -> Path | None:
        text = self.field.text().strip()
        return expanded(text) if text else None

    def _take(self, path: Path) -> None:
        self.field.setText(str(path))


class DataField(_PathField):
    def __init__(self) -> None:
        hint = "A data set’s folder or CSV file"
        super().__init__("Data set", hint, "Choose a folder", self._choose)

    def _choose(self) -> None:
        dialogs.choose_folder(self, "Choose a data set", self._take)


class NetworkField(_PathField):
    def __init__(self) -> None:
        super().__init__("Embedding", "Your network’s ONNX file", "Choose a network", self._choose)

    def _choose(self) -> None:
        dialogs.choose_file(self, "Choose a face embedding", "Networks (*.onnx)", self._take)
