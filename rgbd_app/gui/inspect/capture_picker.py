"""Choosing one of the gallery's captures."""

from collections.abc import Callable, Sequence
from datetime import datetime

from PySide6.QtWidgets import QLineEdit, QWidget

from rgbd_app.gallery.gallery import CaptureInfo
from rgbd_app.gui.people.roster import Tile, matching
from rgbd_app.gui.people.tiles import TileGrid
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.dialogs import Dialog


def pick_capture(
    parent: QWidget, state: AppState, captures: Sequence[CaptureInfo], then: Callable[[int], object]
) -> None:
    tiles = [
        Tile(each.id, each.name, f"{each.use.label}, {datetime.fromtimestamp(each.created):%d %b}")
        for each in sorted(captures, key=lambda each: each.name.casefold())
    ]
    search = QLineEdit(placeholderText="Search by name")
    search.setAccessibleName("Search by name")
    grid = TileGrid("Enrolled captures", state.gallery.thumbnail, state.tasks)
    grid.setMinimumSize(400, 180)
    dialog = Dialog(parent, "Inspect an enrolled capture", search, grid, action="Inspect")
    search.textChanged.connect(lambda text: grid.set_tiles(matching(tiles, text)))
    grid.selection_changed.connect(lambda: dialog.ok.setEnabled(bool(grid.selected())))
    grid.doubleClicked.connect(dialog.accept)
    dialog.accepted.connect(lambda: then(grid.selected()[0]))
    grid.set_tiles(tiles)
    dialog.resize(660, 480)
    dialog.open()
    search.setFocus()
