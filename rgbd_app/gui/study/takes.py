"""One participant's takes, with those that are still missing, in the order of capture."""

from pathlib import Path

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QColor, QIcon

from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.study import forms
from rgbd_app.gui.study.open_study import OpenStudy
from rgbd_app.gui.study.player import Player
from rgbd_app.gui.widgets import dialogs, theme
from rgbd_app.gui.widgets.controls import Card, button, icon_button, row
from rgbd_app.gui.widgets.image_view import to_pixmap
from rgbd_app.gui.widgets.text import tooltip
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.study.preview import TakePreview, preview_take
from rgbd_app.study.takes import PlannedTake, Take
from rgbd_app.text import counted

_THUMBNAIL = QSize(36, 36)


class Takes(Card):
    chosen = Signal()

    def __init__(self, state: AppState, opened: OpenStudy) -> None:
        super().__init__()
        self._state, self._opened, self._previewing = state, opened, Latest(state.tasks)
        self._rows: list[tuple[PlannedTake, Take | None]] = []
        self._previews: dict[Path, TakePreview] = {}
        columns = {"Session": "", "Condition": "", "Take": ""}
        self.table = TableView("Takes", columns, selectable=True, scrolls=True)
        self.table.setIconSize(_THUMBNAIL)
        self.table.setStyleSheet(f"QTreeView::item {{ height: {_THUMBNAIL.height() + 2}px; }}")
        self._edits = [
            button("Play", self._play, icon="play", tip="Play this take"),
            button(
                "Correct Labels…",
                self._correct,
                tip="Move this take to another person, session or condition",
            ),
            icon_button("delete", "Erase this take", self._ask_to_erase),
        ]
        self.body.addWidget(self.table)
        self.body.addLayout(row(*self._edits[:2], None, self._edits[2], gap=4))
        self.body.setContentsMargins(8, 6, 8, 8)
        self.setFixedWidth(290)
        self.table.itemSelectionChanged.connect(self.chosen)
        self.chosen.connect(self._update)
        opened.changed.connect(self._update)
        state.theme_changed.connect(self._describe)

    @property
    def selected(self) -> tuple[PlannedTake, Take | None] | None:
        index = self.table.currentIndex().row()
        return self._rows[index] if index >= 0 else None

    def show_participant(self, name: str | None) -> None:
        """List a participant's takes. Keep the selected slot, or select the first empty one."""
        study, before = self._opened.study, self.selected
        rows = study.checklist(name) if study and name else []
        self.table.clear()
        self._rows, folders = rows, {take.folder for _, take in rows if take}
        self._previews = {key: each for key, each in self._previews.items() if key in folders}
        self.table.set_rows([[slot.session, slot.condition, ""] for slot, _ in rows])
        self._describe()
        gaps = (slot for slot, take in rows if take is None)
        self.select(before[0] if before and before[0] in dict(rows) else next(gaps, None))
        self._read_previews()

    def select(self, slot: PlannedTake | None) -> None:
        index = next((n for n, (each, _) in enumerate(self._rows) if each == slot), 0)
        self.table.setCurrentIndex(self.table.model().index(index, 0))
        self.chosen.emit()

    def _update(self) -> None:
        self.table.setEnabled(not self._opened.is_capturing)
        for each in self._edits:
            each.setEnabled(self._opened.is_idle and bool(self.selected and self.selected[1]))

    def _read_previews(self) -> None:
        model = self._state.model
        unread = [take for _, take in self._rows if take and take.folder not in self._previews]

        def work(task: Task) -> dict[Path, TakePreview]:
            assert model is not None
            finder = model.finder()
            return {take.folder: preview_take(take, finder) for take in unread}

        def done(found: dict[Path, TakePreview]) -> None:
            self._previews |= found
            self._describe()

        if unread and model:
            self._previewing.start(work, done=done)

    def _describe(self) -> None:
        for index, (_, take) in enumerate(self._rows):
            item = self.table.topLevelItem(index)
            assert item is not None
            text, tone, preview = "Missing", "muted", None
            if take:
                text, tone = counted(take.n_frames, "frame"), "text"
                preview = self._previews.get(take.folder)
            if preview and preview.problem:
                text, tone = preview.problem, "warning"
                item.setToolTip(
                    2, tooltip(f"{preview.problem}. Retake it, unless that is intended.")
                )
            if preview and preview.thumbnail is not None:
                icon = QIcon(picture := to_pixmap(preview.thumbnail))
                icon.addPixmap(picture, QIcon.Mode.Selected)  # or Qt tints it
                item.setIcon(2, icon)
            item.setText(2, text)
            item.setForeground(2, QColor(getattr(theme.colors(), tone)))

    def _play(self) -> None:
        assert self.selected and self.selected[1]
        take = self.selected[1]
        Player(self, self._state, take.folder, take.slot.title).open()

    def _correct(self) -> None:
        assert self.selected and self.selected[1]
        forms.ask_labels(self, self._opened, self.selected[1])

    def _ask_to_erase(self) -> None:
        assert self.selected and self.selected[1]
        take = self.selected[1]
        text = f"{take.slot.title}: its frames are erased for good."

        def erase() -> None:
            self._opened.change(lambda study: study.erase_take(take))

        dialogs.confirm(self, "Erase this take?", text, "Erase", erase, danger=True)
