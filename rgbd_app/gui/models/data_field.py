"""A field for the path of a data set, typed or chosen."""

import os
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import icon_button, row


class DataField(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.field = QLineEdit(placeholderText="A data set’s folder or CSV file")
        self.field.setAccessibleName("Data set")
        self.setLayout(row(self.field, icon_button("open", "Choose a folder", self._choose), gap=4))

    @property
    def path(self) -> Path | None:
        text = self.field.text().strip()
        return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 - never raises

    def _choose(self) -> None:
        dialogs.choose_folder(self, "Choose a data set", lambda path: self.field.setText(str(path)))
