"""Dialogs that do not block. The answer is passed to `then`, and Cancel calls nothing."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QLineEdit, QPushButton, QWidget

from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import Label


class Dialog(QDialog):
    """A dialog with a heading, some content, and the buttons Cancel and `action`.

    Without an action it has only Close. With `danger`, Cancel is the default button.
    """

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        *content: QWidget | QLayout,
        action: str = "",
        danger: bool = False,
        others: Sequence[QPushButton] = (),
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self.ok = button(action or "Close", self.accept, role="danger" if danger else "primary")
        buttons = (
            [button("Cancel", self.reject), *others, self.ok] if action else [*others, self.ok]
        )
        heading = Label(title, "heading", wrap=True)
        self.setLayout(column(heading, *content, row(None, *buttons), margin=18, gap=12))
        buttons[0 if danger else -1].setDefault(True)

    def open(self) -> None:
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.ensurePolished()
            self.resize(self.sizeHint().width(), 0)
        self.fit()
        super().open()

    def fit(self) -> None:
        """Grow until all wrapped text is visible, as far as the screen allows."""
        height = max(self.height(), self.heightForWidth(self.width()))
        self.resize(QSize(self.width(), height).boundedTo(room_on_screen(self)))


def room_on_screen(window: QWidget) -> QSize:
    """Return the largest size that fits on the screen, allowing for the frame and title bar."""
    return window.screen().availableSize() - QSize(8, 36)


def tell(parent: QWidget, title: str, text: str) -> None:
    Dialog(parent, title, Label(text, wrap=True)).open()


def confirm(
    parent: QWidget,
    title: str,
    text: str,
    action: str,
    then: Callable[[], object],
    *content: QWidget,
    danger: bool = False,
) -> None:
    dialog = Dialog(parent, title, *content, Label(text, wrap=True), action=action, danger=danger)
    dialog.accepted.connect(then)
    dialog.open()


def ask_text(
    parent: QWidget, title: str, text: str, action: str, then: Callable[[str], object]
) -> None:
    """Ask for one line, starting from `text`."""
    field = QLineEdit(text)
    field.setAccessibleName(title)
    field.selectAll()
    dialog = Dialog(parent, title, field, action=action)
    dialog.accepted.connect(lambda: then(field.text()))
    dialog.open()
    field.setFocus()


def choose_file(parent: QWidget, title: str, kinds: str, then: Callable[[Path], object]) -> None:
    """Ask for an existing file. `kinds` is a Qt name filter, such as "Models (*.npz)"."""
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _open(dialog, then)


def choose_folder(
    parent: QWidget, title: str, then: Callable[[Path], object], start: str = ""
) -> None:
    dialog = QFileDialog(parent, title, start)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    _open(dialog, then)


def choose_save(
    parent: QWidget,
    title: str,
    name: str,
    kinds: str,
    then: Callable[[Path], object],
    *,
    replaces: bool = True,
) -> None:
    """Ask where to save, suggesting `name`, which is a file name or a whole path."""
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    _open(dialog, then)


def _open(dialog: QFileDialog, then: Callable[[Path], object]) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda path: then(Path(path)))
    dialog.open()
