"""A message bar that does not interrupt the user."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame

from rgbd_app.gui.widgets.controls import button, icon_button, row
from rgbd_app.gui.widgets.text import Label, set_role

_LINGER_MS = 8000
_LONGEST = 600  # characters; more would push the workspace out of the window


class Notice(QFrame):
    """A bar that is hidden until it has a message.

    Failures, warnings and messages with a button stay until they are closed. Others disappear after
    a few seconds.
    """

    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._then: Callable[[], object] | None = None
        self._action = button("", self._act)
        layout = row(self.label, self._action, icon_button("close", "Dismiss", self._dismiss))
        layout.setContentsMargins(10, 3, 4, 3)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=_LINGER_MS)
        self._timer.timeout.connect(self.clear)
        self.hide()

    def say(
        self,
        text: str,
        tone: str = "info",
        action: str = "",
        then: Callable[[], object] | None = None,
    ) -> None:
        self.label.setText(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")
        set_role(self, tone, "tone")
        self._action.setText(action)
        self._action.setVisible(bool(action))
        self._then = then
        self._timer.stop()
        if tone in ("info", "good") and not action:
            self._timer.start()
        self.show()

    def clear(self) -> None:
        self._timer.stop()
        self.label.clear()
        self.hide()

    def clear_stale(self) -> None:
        """Clear the message if it is one that would disappear by itself."""
        if self._timer.isActive():
            self.clear()

    def forget(self, names: Iterable[str]) -> None:
        if any(name in self.label.text() for name in names):
            self.clear_stale()

    def _act(self) -> None:
        self.clear()
        if self._then:
            self._then()

    def _dismiss(self) -> None:
        self.clear()
        self.dismissed.emit()
