"""The card beside the grid: the selected person's captures, and what can be done with them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu

from rgbd_app.gallery.gallery import CaptureInfo
from rgbd_app.gui.people.edits import Edits
from rgbd_app.gui.people.roster import Tile, capture_tile, enrolment_date
from rgbd_app.gui.people.tiles import TileGrid
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Card, button, row, shortcut
from rgbd_app.gui.widgets.text import ElidedLabel, Label, menu_text, tooltip
from rgbd_app.gui.work.tasks import Latest
from rgbd_app.text import counted


class PersonCard(Card):
    """Shows the selected person's captures. For several people it offers only export and delete."""

    def __init__(self, state: AppState, edits: Edits) -> None:
        super().__init__()
        self._state, self._edits, self._reading = state, edits, Latest(state.tasks)
        self._names: Sequence[str] = ()
        self._everyone: Sequence[Tile] = ()
        self._title, self._summary = ElidedLabel(role="title"), Label(role="muted", wrap=True)
        self._problem = Label(role="warning", wrap=True)
        self.captures = TileGrid("Captures", lambda key: state.gallery.thumbnail(key), state.tasks)

        self.rename = button("Rename…", lambda: edits.rename(self._names[0]), tip="F2")
        self._merge = button(
            "Merge…",
            lambda: edits.merge(self._names[0], self._everyone),
            tip="Join two entries that are the same person",
        )
        self._export = button(
            "Export…", lambda: edits.export_people(self._names), tip="Export only the selection"
        )
        self.delete = button(
            "Delete…", lambda: edits.delete_people(self._names), role="danger", tip="Delete"
        )
        self._add = button(
            "Add Captures",
            lambda: state.enrolment_requested.emit(self._names[0]),
            icon="enrol",
            tip="Enrol more views of this person from the open source",
        )
        self._inspect = button(
            "Inspect",
            lambda: state.inspection_requested.emit(self.captures.selected()[0]),
            icon="light",
            tip="Open the capture in Inspect (Enter, or double-click)",
        )
        self._discard = button("Delete Capture…", self._delete_capture, role="danger")

        self._unmerge = button("Undo Merge", tip="Separate someone who was merged in")
        self._merged = QMenu(self._unmerge)
        self._unmerge.setMenu(self._merged)
        self._unmerge.hide()

        self.body.addWidget(self._title)
        self.body.addWidget(self._summary)
        self.body.addLayout(row(self.rename, self._merge, self._export, self.delete))
        self.body.addWidget(self._unmerge)
        self.body.addWidget(self.captures, 1)
        self.body.addWidget(self._problem)
        self.body.addLayout(row(self._inspect, self._add, self._discard))
        self.setFixedWidth(max(self.sizeHint().width(), 400))

        self.captures.selection_changed.connect(self._show_capture)
        self.captures.activated.connect(self._inspect.click)
        shortcut(self.captures, "Del", "Delete the selection", self._discard.click, focused=True)

    def show_people(self, names: Sequence[str], everyone: Sequence[Tile]) -> None:
        """Show the selected people, `names`. A merge may choose from `everyone`."""
        if names != self._names:
            self.captures.set_tiles([])
        self._names, self._everyone = names, everyone
        single = len(names) == 1
        gallery, model = self._state.gallery, self._state.model
        self._reading.cancel()
        self._offer_unmerging([])
        if single:
            self._reading.start(
                lambda _: (gallery.captures(names[0], model), gallery.merged_into(names[0])),
                done=lambda found: self._show_captures(*found),
            )
            title, summary = names[0], counted(self._state.people.get(names[0], 0), "capture")
        elif names:
            title, summary = f"{len(names):,} people", "Select one person to see their captures."
        else:
            title, summary = "Nobody selected", "Select a person to see their captures."
        self._title.setText(title)
        self._title.setToolTip(tooltip(title))
        self._summary.setText(summary)
        self.rename.setEnabled(single)
        self._add.setEnabled(single)
        self._merge.setEnabled(single and len(everyone) > 1)
        self._export.setEnabled(bool(names))
        self.delete.setEnabled(bool(names))

    def _offer_unmerging(self, merged: list[str]) -> None:
        self._merged.clear()
        for name in merged:
            separate = partial(self._edits.unmerge, name, self._names[0])
            self._merged.addAction(menu_text(f"Separate {name}"), separate)
        self._unmerge.setVisible(bool(merged))

    def _show_captures(self, captures: list[CaptureInfo], merged: list[str]) -> None:
        self._offer_unmerging(merged)
        self.captures.set_tiles([capture_tile(each) for each in captures])
        if captures:
            count = counted(len(captures), "capture")
            self._summary.setText(f"{count}, enrolled {enrolment_date(captures[0])}")

    def _show_capture(self) -> None:
        chosen = self.captures.selected()
        self._inspect.setEnabled(bool(chosen))
        self._discard.setEnabled(bool(chosen))
        problem = next((each.problem for each in self.captures.tiles if each.key in chosen), None)
        self._problem.setText(problem or "")
        self._problem.setVisible(bool(problem))

    def _delete_capture(self) -> None:
        is_last = len(self.captures.tiles) == 1
        self._edits.delete_capture(self._names[0], self.captures.selected()[0], is_last=is_last)
