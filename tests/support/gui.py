"""Driving the window as a person does: by what is written on things, with clicks and keys."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
)

AWKWARD_NAMES = ["O'Brien", "李雷", "<b>x</b>", "../x", "=1+1"]


class User:
    def __init__(self, qtbot):
        self.qtbot = qtbot

    def wait(self, condition, seconds=90):
        """The condition's first true value. The limit is far off, for a busy machine."""
        seen = []
        self.qtbot.waitUntil(
            lambda: bool(seen.append(condition()) or seen[-1]), timeout=seconds * 1000
        )
        return seen[-1]

    def button(self, within, text):
        """The visible button with this text or accessible name, or None."""
        for each in within.findChildren(QAbstractButton):
            if each.isVisible() and text in (each.text(), each.accessibleName()):
                return each
        return None

    def click(self, within, text):
        """Click a button, once it is visible and enabled."""
        found = self.wait(lambda: (b := self.button(within, text)) and b.isEnabled() and b)
        spot = found.rect().center()
        spot.setX(min(spot.x(), 10))  # a wide tick box takes clicks on its left only
        QTest.mouseClick(found, Qt.MouseButton.LeftButton, pos=spot)

    def type(self, field, text):
        """Replace a field's text. QTest's own typing knows only ASCII."""
        field.selectAll()
        for letter in text:
            press = QKeyEvent(QKeyEvent.Type.KeyPress, 0, Qt.KeyboardModifier.NoModifier, letter)
            QApplication.sendEvent(field, press)

    def dialog(self, kind=QDialog):
        """The open dialog, once there is one."""
        return self.wait(
            lambda: [
                each
                for each in QApplication.topLevelWidgets()
                if isinstance(each, kind) and each.isVisible()
            ]
        )[-1]

    def answer(self, action, text=None):
        """Fill in the open dialog's field, if there is text, and click its button `action`."""
        dialog = self.dialog()
        if text is not None:
            self.type(dialog.findChild(QLineEdit), text)
        self.click(dialog, action)

    def choose(self, path):
        """Type a path into the open file dialog, and accept it."""
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def reads(self, within):
        """The text of every visible label."""
        return "\n".join(each.text() for each in within.findChildren(QLabel) if each.isVisible())
