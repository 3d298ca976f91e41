"""Everyone in the gallery, with search, import and export."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QListView, QStackedWidget, QWidget

from rgbd_app.gallery.names import LONGEST_NAME
from rgbd_app.gui.people.edits import Edits
from rgbd_app.gui.people.person import PersonCard
from rgbd_app.gui.people.roster import Tile, matching, read_people
from rgbd_app.gui.people.tiles import TileGrid
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import GAP, button, column, row, shortcut
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Latest
from rgbd_app.text import counted


class PeopleWorkspace(QWidget):
    """The grid of people, which is read in the background and only while it is shown."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._edits = state, Edits(state, self)
        self._people: list[Tile] = []
        self._stale, self._reading = True, Latest(state.tasks)
        self._name_to_select: str | None = None  # the new name of someone renamed or merged

        self.search = QLineEdit(placeholderText="Search by name", clearButtonEnabled=True)
        self.search.setAccessibleName("Search by name")
        self.search.setMaxLength(LONGEST_NAME)
        self.search.setFixedWidth(240)
        self._count, self._badge = Label(role="muted"), Label(role="badge")
        self._import = button(
            "Import…", self._edits.import_people, icon="import", tip="Add an export (Ctrl+I)"
        )
        self._export = button(
            "Export All…", self._edits.export_people, icon="export", tip="To a folder (Ctrl+S)"
        )
        enrol = button(
            "Enrol Someone",
            lambda: state.enrolment_requested.emit(""),
            icon="enrol",
            role="primary",
        )
        bar = row(self.search, self._count, self._badge, None, self._import, self._export, enrol)

        self.grid = TileGrid("People", lambda name: state.gallery.portrait(name), state.tasks)
        self.grid.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.card = PersonCard(state, self._edits)
        self._empty = EmptyState("people", "Reading the gallery…", "")
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self.grid)
        self.setLayout(column(bar, row(self._pages, self.card), margin=GAP))
        self.card.hide()
        self._connect()

    def shutdown(self) -> None:
        """Do nothing, since all the work is in `state.tasks`, which the window stops."""

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def _connect(self) -> None:
        self._state.gallery_changed.connect(self._invalidate)
        self._state.gallery_replaced.connect(self._clear)
        self._state.model_changed.connect(self._invalidate)
        self._state.person_renamed.connect(self._follow_rename)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.grid.setFocus)
        self.grid.selection_changed.connect(self._show_selection)
        shortcut(self, "Ctrl+F", "Search by name", self._start_search)
        shortcut(self, "Ctrl+I", "Import", self._import.click)
        shortcut(self, "Ctrl+S", "Export all", self._export.click)
        shortcut(self, "F2", "Rename", self.card.rename.click)
        shortcut(self.grid, "Del", "Delete the selection", self.card.delete.click, focused=True)
        shortcut(self.search, "Esc", "Clear the search", self.search.clear, focused=True)

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _follow_rename(self, old: str, new: str) -> None:
        self._name_to_select = new

    def _clear(self) -> None:
        """Clear the grid at once, so that the old gallery's people cannot be edited in the new."""
        self._reading.cancel()
        self._show_people([])
        self._empty.say("Reading the gallery…", "")

    def _invalidate(self) -> None:
        self._stale = True
        self.grid.forget_pictures()
        self.card.captures.forget_pictures()
        self._read()

    def _read(self) -> None:
        self._badge.setText(f"Gallery: {self._state.gallery_name}")
        self._badge.setVisible(self._state.is_demo_gallery or self._state.is_temporary_gallery)
        if not self._stale or self._reading.task or not self.isVisible():
            return
        self._stale = False
        gallery, model = self._state.gallery, self._state.model
        self._reading.start(
            lambda task: read_people(gallery, model), done=self._show_people, failed=self._fail
        ).finished.connect(self._read)

    def _show_people(self, people: list[Tile]) -> None:
        self._people = people
        renamed = [each for each in people if each.key == self._name_to_select]
        if renamed and not matching(renamed, self.search.text()):
            self.search.clear()
        self._filter()
        if renamed:
            self.grid.select(self._name_to_select)
            self._name_to_select = None

    def _fail(self, message: str) -> None:
        self._show_people([])
        self._empty.say("The gallery cannot be read", message)

    def _filter(self) -> None:
        shown = matching(self._people, self.search.text())
        self.grid.set_tiles(shown)
        total = counted(len(self._people), "person", "people")
        self._count.setText(
            total if len(shown) == len(self._people) else f"{len(shown):,} of {total}"
        )
        self._export.setEnabled(bool(self._people))
        self.card.setVisible(bool(self._people))
        self._pages.setCurrentWidget(self.grid if shown else self._empty)
        if self._people:
            self._empty.say("No name matches", "Try fewer letters, or press Esc to see everyone.")
        else:
            self._empty.say(
                "Nobody is enrolled yet",
                "Open a sensor or a recording and choose Enrol Someone, or import an export.",
            )

    def _show_selection(self) -> None:
        self.card.show_people(self.grid.selected(), self._people)
