"""The changes that a user can make to the gallery, each with its dialog and its report."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from rgbd_app.erasure import AffectedRuns
from rgbd_app.errors import RgbdError
from rgbd_app.gallery.gallery import LEFT_AFTER_DELETE, Gallery
from rgbd_app.gallery.names import LONGEST_NAME, clean_name
from rgbd_app.gallery.transfer import Imported, export_gallery, import_gallery
from rgbd_app.gui.people.roster import Tile, matching
from rgbd_app.gui.people.tiles import TileGrid
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.preferences import Preferences
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.text import counted, file_stem


class _Portraits(FacePair):
    """The portraits of a person and of the person that they would be merged into."""

    def __init__(self, state: AppState, name: str, into: str = "") -> None:
        super().__init__(name, into)
        self._gallery, self._name, self._reading = state.gallery, name, Latest(state.tasks)
        self.destroyed.connect(lambda _, reading=self._reading: reading.cancel())
        self.choose(into)

    def choose(self, into: str = "") -> None:
        gallery, names = self._gallery, (self._name, into)
        self.name(*names)
        self._reading.start(
            lambda _: [gallery.portrait(name) if name else None for name in names],
            done=lambda pictures: self.show_faces(*pictures),
        )


class Edits(QObject):
    """Asks about a change to the gallery, makes it in the background, and reports the outcome.

    A change applies to the gallery that was open when it began, even if another is opened
    meanwhile.
    """

    def __init__(self, state: AppState, view: QWidget) -> None:
        super().__init__(view)
        self._state = state

    @property
    def _view(self) -> QWidget:
        view = self.parent()
        assert isinstance(view, QWidget)
        return view

    def rename(self, old: str) -> None:
        gallery = self._state.gallery

        def renamed(new: str, runs: AffectedRuns) -> None:
            self._state.person_renamed.emit(old, new)
            if details := self._forget_paths([old], runs, new):
                self._state.notify(" ".join(["Renamed.", *details]), "warning")

        def rename_to(text: str) -> None:
            try:
                new = clean_name(text)
            except RgbdError as error:
                self._state.complain(str(error))
                return
            if new == old:
                return
            if new not in self._state.people:
                self._start("", lambda _: gallery.rename(old, new), partial(renamed, new))
                return
            dialogs.confirm(
                self._view,
                "That name is taken",
                f"{new} is already enrolled. If {old} is the same person, merge the two.",
                "Merge",
                lambda: self._merge(gallery, old, new),
                _Portraits(self._state, old, new),
                danger=True,
            )

        dialogs.ask_text(self._view, "Rename this person", old, "Rename", rename_to)

    def merge(self, name: str, people: Sequence[Tile]) -> None:
        gallery = self._state.gallery
        others = [each for each in people if each.key != name]
        search = QLineEdit(placeholderText="Search", maxLength=LONGEST_NAME)
        search.setAccessibleName("Search")
        grid = TileGrid("Merge into", gallery.portrait, self._state.tasks)
        grid.setMinimumSize(400, 180)
        outcome, pair = Label(wrap=True), _Portraits(self._state, name)
        title = "Merge with the same person under another name"
        choice = row(column(search, grid), pair)
        pair.setFixedSize(pair.sizeHint())
        dialog = dialogs.Dialog(self._view, title, choice, outcome, action="Merge")
        dialog.resize(820, 440)

        def describe() -> None:
            pair.choose(*grid.selected())
            dialog.ok.setEnabled(bool(grid.selected()))
            outcome.setText(
                f"Every capture of {name} goes to {grid.selected()[0]}. You can undo this."
                if grid.selected()
                else f"Choose who is the same person as {name}."
            )

        grid.selection_changed.connect(describe)
        search.textChanged.connect(lambda text: grid.set_tiles(matching(others, text)))
        dialog.accepted.connect(lambda: self._merge(gallery, name, grid.selected()[0]))
        grid.set_tiles(others)
        grid.clearSelection()  # so that Enter alone merges nobody
        dialog.open()
        search.setFocus()

    def unmerge(self, name: str, out_of: str) -> None:
        gallery = self._state.gallery
        self._start(
            "",
            lambda _: gallery.unmerge(name, out_of),
            lambda _: self._state.notify(f"{name} is a separate person again.", "good"),
        )

    def delete_people(self, names: Sequence[str]) -> None:
        gallery, count = self._state.gallery, counted(len(names), "person", "people")
        whose = f"{names[0]}’s name" if len(names) == 1 else "Their names"
        text = f"{whose}, captures and templates are erased for good."
        self._delete(count, text, names, lambda _: gallery.delete(*names))

    def delete_capture(self, name: str, capture_id: int, *, is_last: bool) -> None:
        gallery = self._state.gallery
        text = "Its pictures and templates are erased for good."
        if is_last:
            text += f" It is the only capture of {name}, whose name goes with it."
        names = [name] if is_last else []
        self._delete("1 capture", text, names, lambda _: gallery.delete_capture(capture_id))

    def export_people(self, names: Sequence[str] | None = None) -> None:
        """Export these people, or everyone if `names` is None."""
        gallery = self._state.gallery

        def export_to(folder: Path) -> None:
            self._start(
                "Exporting",
                lambda task: export_gallery(gallery, folder, task.progress, names=names),
                lambda count: self._state.notify(
                    f"Exported {counted(count, 'capture')}. "
                    "The folder holds names and faces, so keep it private.",
                    "good",
                ),
            )

        name = file_stem(names[0]) if names and len(names) == 1 else "people"
        dialogs.choose_save(self._view, "Export to a new folder", name, "", export_to)

    def import_people(self) -> None:
        gallery, model = self._state.gallery, self._state.model
        if model is None:
            self._state.complain("Importing needs a model; wait for it, or choose one in Models.")
            return

        def import_from(folder: Path) -> None:
            self._start(
                "Importing",
                lambda task: import_gallery(gallery, folder, model, task.progress),
                self._report_import,
            )

        dialogs.choose_folder(self._view, "Import an exported folder", import_from)

    def _report_import(self, outcome: Imported) -> None:
        text = f"Imported {counted(outcome.added, 'capture')}"
        text += f"; {outcome.already_there:,} already here." if outcome.already_there else "."
        if not outcome.problems:
            self._state.notify(text, "good")
            return
        problems = QPlainTextEdit(readOnly=True, plainText="\n".join(outcome.problems))
        problems.setAccessibleName("Problems")
        advice = Label(
            f"{text} Correct these and import again; nothing is stored twice.", wrap=True
        )
        title = f"The import had {counted(len(outcome.problems), 'problem')}"
        dialogs.Dialog(self._view, title, advice, problems).open()

    def _merge(self, gallery: Gallery, name: str, into: str) -> None:
        merged = self._state.person_renamed
        self._start("", lambda _: gallery.merge(name, into), lambda _: merged.emit(name, into))

    def _forget_paths(self, names: Sequence[str], runs: AffectedRuns, *new_names: str) -> list[str]:
        """Forget the recent paths that hold `names`, and describe everything that was erased."""
        others = [*self._state.people, *new_names]
        dropped = Preferences(self._state.settings).drop_recent(names, others)
        sentences = runs.sentences()
        if dropped:
            sentences.append(f"Forgot {counted(dropped, 'recent path')}.")
        return sentences

    def _delete(
        self,
        what: str,
        consequence: str,
        names: Sequence[str],
        work: Callable[[Task], AffectedRuns],
    ) -> None:
        def report(runs: AffectedRuns) -> None:
            details = self._forget_paths(names, runs)
            text = " ".join([f"Deleted {what}.", *details, LEFT_AFTER_DELETE])
            self._state.notify(text, "warning" if details else "good")

        dialogs.confirm(
            self._view,
            f"Delete {what}?",
            f"{consequence}\n\n{LEFT_AFTER_DELETE}",
            "Delete",
            lambda: self._start("Deleting", work, report),
            danger=True,
        )

    def _start(self, title: str, work: Callable[[Task], object], done: Callable) -> None:
        task = self._state.tasks.start(work, title=title, done=done)
        task.finished.connect(self._state.check_gallery)
