"""The workspaces. Each is imported and built when it is first wanted."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import Scroller
from rgbd_app.gui.widgets.empty_state import EmptyState

# Each workspace's icon and purpose.
WORKSPACES = {
    "live": ("face", "Watch the source, recognise and enrol"),
    "inspect": ("light", "See how a face is relit"),
    "people": ("people", "Look after the enrolled people"),
    "models": ("model", "Choose, train and evaluate models"),
    "study": ("check", "Lead participants through a study"),
}


def _import_slowest(_: object) -> None:
    """Import SciPy in the background, so that the window stays responsive meanwhile."""
    import scipy.optimize  # noqa: F401


def _new_workspace(name: str, session: Session) -> QWidget:
    """Import and make a workspace. PyInstaller finds only literal imports.

    Only the Qt thread may call this, because PySide creates a class when it is first imported, and
    crashes if another thread uses it meanwhile.
    """
    if name == "inspect":
        from rgbd_app.gui.inspect.workspace import InspectWorkspace

        return InspectWorkspace(session.state)
    if name == "people":
        from rgbd_app.gui.people.workspace import PeopleWorkspace

        return PeopleWorkspace(session.state)
    if name == "models":
        from rgbd_app.gui.models.workspace import ModelsWorkspace

        return ModelsWorkspace(session.state)
    if name == "study":
        from rgbd_app.gui.study.workspace import StudyWorkspace

        return StudyWorkspace(session)
    from rgbd_app.gui.live.workspace import LiveWorkspace

    return LiveWorkspace(session)


class Workspaces(QStackedWidget):
    visited = Signal(str)
    created = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.built: dict[str, Any] = {}
        self._pages: dict[str, Scroller] = {}
        self.name = "live"
        self._waiting = EmptyState("face", "", "")
        self.addWidget(self._waiting)

    def visit(self, name: str, then: Callable[[Any], object] | None = None) -> None:
        """Show a workspace, and once it is there call `then` with it."""

        def arrive() -> None:
            if self.name == name:
                self.setCurrentWidget(self._pages[name])
            if then:
                then(self.built[name])

        if name != self.name:
            self.setFocus()  # or Qt hands it to some button, which then takes the space bar
        self.name = name
        self.visited.emit(name)
        if name not in self.built:
            self._waiting.say(f"Opening {name.capitalize()}…", WORKSPACES[name][1])
            self.setCurrentWidget(self._waiting)
        self.build(name, arrive)

    def build(self, name: str, then: Callable[[], object]) -> None:
        def add(_: object) -> None:
            if name not in self.built:
                self.built[name] = _new_workspace(name, self._session)
                self._pages[name] = Scroller(self.built[name])
                self.addWidget(self._pages[name])
                self.created.emit(name)
            then()

        def fail(message: str) -> None:
            self._waiting.say(f"{name.capitalize()} cannot be opened", message)

        if name in self.built:
            then()
        else:
            self._session.state.tasks.start(_import_slowest, done=add, failed=fail)

    def shutdown(self) -> None:
        for workspace in self.built.values():
            workspace.shutdown()
