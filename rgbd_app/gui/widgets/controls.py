"""Buttons, cards and layouts in the window's style."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFrame,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.text import Label, tooltip

GAP = 8  # pixels between neighbours, and around a workspace


def row(*items: QWidget | QLayout | None, margin: int = 0, gap: int = GAP) -> QBoxLayout:
    """Lay out items from left to right. None stands for a stretch."""
    return _filled(QHBoxLayout(), items, margin, gap)


def column(*items: QWidget | QLayout | None, margin: int = 0, gap: int = GAP) -> QBoxLayout:
    """Lay out items from top to bottom. None stands for a stretch."""
    return _filled(QVBoxLayout(), items, margin, gap)


def _filled(layout: QBoxLayout, items: tuple, margin: int, gap: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def button(
    text: str,
    clicked: Callable[[], object] | None = None,
    *,
    icon: str = "",
    role: str = "",
    tip: str = "",
) -> QPushButton:
    """Make a push button. Its role may be "danger", or "primary" for one button in a view."""
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setToolTip(tooltip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that Space still plays after a click
    if icon:
        theme.set_icon(made, icon, {"primary": "on_accent", "danger": "bad"}.get(role, "text"))
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def icon_button(icon: str, name: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    """Make a button with no text. `name` is its tooltip, and what a screen reader says."""
    made = QToolButton()
    made.setIconSize(QSize(18, 18))
    made.setAccessibleName(name)
    made.setToolTip(tooltip(name))
    theme.set_icon(made, icon)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def action(
    owner: QWidget, text: str, keys: str, triggered: Callable[[], object], icon: str = ""
) -> QAction:
    """Make an action for a menu or a tool button. Its tooltip names its shortcut."""
    made = QAction(text, owner)
    if keys:
        made.setShortcut(QKeySequence(keys))
        made.setToolTip(
            f"{text} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
    if icon:
        theme.set_icon(made, icon)
        made.setIconVisibleInMenu(False)
    made.triggered.connect(lambda: triggered())
    return made


def shortcut(
    owner: QWidget, keys: str, purpose: str, act: Callable[[], object], *, focused: bool = False
) -> None:
    """Add a key that works while `owner` is shown or, with `focused`, while it has the focus.

    The list of keys under F1 shows it with its `purpose`.
    """
    made = QShortcut(QKeySequence(keys), owner, act)
    made.setWhatsThis(purpose)
    if focused:
        made.setContext(Qt.ShortcutContext.WidgetShortcut)


class Card(QFrame):
    """A raised panel with an optional heading. Further widgets go in the layout `body`."""

    def __init__(self, heading: str = "", *items: QWidget | QLayout | None) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.body = column(*items, margin=12)
        if heading:
            self.body.insertWidget(0, Label(heading, "heading"))
        self.setLayout(self.body)


class Scroller(QScrollArea):
    """A scroll area that scrolls only when it is smaller than its content's minimum size."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(40)
        self.hold(content)

    def hold(self, content: QWidget) -> None:
        holder = _Holder()
        holder.setLayout(row(content))
        self.setWidget(holder)
        holder.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # the arrow keys step through the replay


class _Holder(QWidget):
    def heightForWidth(self, width: int) -> int:
        """Give the minimum height, as Qt would demand the preferred one for wrapped text."""
        layout = self.layout()
        return layout.minimumHeightForWidth(width) if layout else -1


class Pages(QStackedWidget):
    """A stack of pages that can shrink to their minimum size.

    If any page has wrapped text, a plain `QStackedWidget` demands the tallest page's preferred
    height.
    """

    def hasHeightForWidth(self) -> bool:
        return False


class Segments(QWidget):
    """A row of buttons of which one is checked. `chosen` emits the key of a clicked button."""

    chosen = Signal(str)

    def __init__(self, name: str, texts: Mapping[str, str], role: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.buttons = {key: button(text, role=role) for key, text in texts.items()}
        group = QButtonGroup(self)
        for each in self.buttons.values():
            each.setCheckable(True)
            group.addButton(each)
        group.buttonClicked.connect(self._announce)
        self.setLayout(row(*self.buttons.values(), gap=3))
        self.select(next(iter(texts)))

    @property
    def current(self) -> str:
        return next(key for key, each in self.buttons.items() if each.isChecked())

    def select(self, key: str) -> None:
        self.buttons[key].setChecked(True)

    def _announce(self) -> None:
        self.chosen.emit(self.current)
