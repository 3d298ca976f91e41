"""How the open file or folder was understood, and the user's corrections to that."""

from dataclasses import astuple, replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QFrame, QLineEdit, QScrollArea, QWidget

from rgbd_app.datasets.corrections import BY_FILES, NOBODY, Corrections
from rgbd_app.datasets.notes import examples
from rgbd_app.datasets.sample import Dataset, FolderSummary
from rgbd_app.datasets.saving import save_manifest
from rgbd_app.datasets.typed_numbers import parse_depth_scale, parse_intrinsics
from rgbd_app.datasets.words import PictureKind
from rgbd_app.errors import InputError
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.dialogs import Dialog, tell
from rgbd_app.gui.widgets.text import Label
from rgbd_app.imaging.frame import Use
from rgbd_app.paths import expanded
from rgbd_app.sources.base import Replay
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted

_KINDS = {
    kind: "Leave out" if kind is PictureKind.OTHER else kind.label.capitalize()
    for kind in PictureKind
}
_MOST_GROUPS = 40
_WIDTH, _MOST_HEIGHT = 620, 400  # so that it fits a small screen


class ContentsDialog(Dialog):
    """Describes the open source and, if it is a folder of pictures, takes corrections.

    Apply reopens the folder with the corrections, and Save Manifest keeps them in the folder.
    """

    def __init__(self, parent: QWidget, session: Session) -> None:
        assert session.replay
        assert session.request
        source, self._session, self._request = session.replay.source, session, session.request
        dataset = source.dataset if isinstance(source, DatasetReplay) else None
        summary = dataset and dataset.summary
        self._before = self._request.options.corrections or Corrections()
        self._form, self._problem = QFormLayout(), Label(role="bad", wrap=True)
        self.summary = Label(_summary(source, dataset), wrap=True)
        self.people, self.intrinsics, self.depth_unit = QComboBox(), QLineEdit(), QLineEdit()
        self.kinds: dict[str, QComboBox] = {}
        self.color_alone = button("Use Colour Alone", self._use_color)
        self.save = button("Save Manifest", self._save)
        self.save.setToolTip("Keep these choices in the folder as manifest.csv, which you can edit")
        refusal = dataset and dataset.refusal
        self.notes = [
            Label(n, "warning" if n == refusal else "muted", wrap=True) for n in source.notes
        ]
        self.notes.sort(key=lambda note: note.text() != refusal)
        body = QWidget()
        offer = [row(self.color_alone, None)] if refusal else []
        body.setLayout(column(self._form, *self.notes[:1], *offer, *self.notes[1:], None, gap=10))
        if summary:
            self._add_choices(summary)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(body)
        super().__init__(
            parent,
            f"Contents of {source.name}",
            self.summary,
            scroll,
            self._problem,
            action="Apply" if summary else "",
            others=[self.save] if summary and summary.rows else [],
        )
        body.ensurePolished()
        height = max(body.heightForWidth(_WIDTH - 20), body.minimumSizeHint().height())
        scroll.setMinimumSize(_WIDTH, min(height + 8, _MOST_HEIGHT))
        scroll.setVisible(bool(summary or self.notes))
        self._check()
        if summary:
            self.accepted.connect(self._apply)

    def _add_choices(self, found: FolderSummary) -> None:
        is_corrected = self._before.people is not None
        self.people.addItem(
            "Automatic" if is_corrected else f"Automatic: {found.people or 'nobody'}"
        )
        for level, names in enumerate(found.levels, 1):
            self.people.addItem(f"Folders at level {level}: {names}", level)
        self.people.addItem("The files' names", BY_FILES)
        self.people.addItem("Nobody", NOBODY)
        self.people.setCurrentIndex(max(self.people.findData(self._before.people), 0))
        self.people.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._add_row("People are named by", self.people)
        for group in found.groups[:_MOST_GROUPS]:
            choice = self.kinds[group.pattern] = QComboBox()
            for kind, text in _KINDS.items():
                choice.addItem(text, kind.value)
            choice.setCurrentIndex(choice.findData(group.kind.value))
            choice.setProperty("found", group.kind.value)
            choice.currentIndexChanged.connect(lambda: self._check())
            pattern = choice.fontMetrics().elidedText(
                group.pattern, Qt.TextElideMode.ElideMiddle, 220
            )
            self._add_row(f"{pattern}, {counted(group.count, 'file')}", choice)
        if not found.groups:  # the folder holds recordings, whose manifests give the rest
            return
        camera, scale = self._before.camera, self._before.depth_scale
        self.intrinsics.setText(", ".join(f"{n:g}" for n in astuple(camera)) if camera else "")
        self.intrinsics.setPlaceholderText(
            f"From {found.intrinsics}" if found.intrinsics and not camera else "fx, fy, cx, cy"
        )
        self.depth_unit.setText(f"{scale:g}" if scale else "")
        self.depth_unit.setPlaceholderText((not scale and found.depth_unit) or "1")
        self._add_row("Intrinsics in pixels", self.intrinsics)
        self._add_row("Millimetres per depth unit", self.depth_unit)
        for field in (self.intrinsics, self.depth_unit):
            field.textChanged.connect(lambda: self._check())

    def _add_row(self, text: str, field: QWidget) -> None:
        field.setAccessibleName(text)
        self._form.addRow(Label(text), field)

    def _corrections(self) -> Corrections:
        intrinsics, unit = self.intrinsics.text().strip(), self.depth_unit.text().strip()
        changed = {
            pattern: PictureKind(choice.currentData())
            for pattern, choice in self.kinds.items()
            if choice.currentData() != choice.property("found")
        }
        if {each.currentData() for each in self.kinds.values()} == {PictureKind.OTHER}:
            raise InputError("Every picture is left out; keep some.")
        return Corrections(
            people=self.people.currentData(),
            depth_scale=parse_depth_scale(unit) if unit else None,
            camera=parse_intrinsics(intrinsics) if intrinsics else None,
            kinds={**self._before.kinds, **changed},
        )

    def _check(self) -> None:
        try:
            self._corrections()
            self._problem.clear()
        except InputError as error:
            self._problem.setText(str(error))
        self._problem.setVisible(bool(self._problem.text()))
        for action in (self.ok, self.save):
            action.setEnabled(not self._problem.text())

    def _apply(self) -> None:
        if (corrections := self._corrections()) != self._before:
            options = replace(self._request.options, corrections=corrections)
            self._session.reopen(options)

    def _save(self) -> None:
        session, request, corrections = self._session, self._request, self._corrections()
        folder, parent = expanded(request.spec), self.parentWidget()
        assert parent

        def reopen(saved: tuple[Path, tuple[str, ...]]) -> None:
            if session.request is request:
                session.reopen(replace(request.options, corrections=None))
            text = f"The folder is now read by {saved[0]}. Correct it in a spreadsheet, or delete "
            tell(parent, "Manifest Saved", text + "it to have the folder read by its names again.")

        session.state.tasks.start(
            lambda _: save_manifest(folder, corrections),
            done=reopen,
            failed=lambda message: tell(parent, "Manifest Not Saved", message),
        )
        self.reject()

    def _use_color(self) -> None:
        self._session.set_use(Use.RGB)
        self.reject()


def _summary(source: Replay, dataset: Dataset | None) -> str:
    """Describe the source's frames and people in a line."""
    labels = [sample.labels for sample in dataset.samples] if dataset else []
    text = counted(len(source), "still")
    if source.is_video:
        text = f"{counted(len(source), 'frame')} of video at {source.fps:.3g} a second"
    elif recordings := {each.recording for each in labels} - {None}:
        text = f"{counted(len(source), 'frame')} in {counted(len(recordings), 'recording')}"
    if not dataset:
        return f"{text}."
    text += ", with depth" if dataset.has_depth else ", without depth"
    people = list(dict.fromkeys(each.subject for each in labels if each.subject))
    who = f"{counted(len(people), 'person', 'people')}: {examples(people)}"
    return f"{text}. {who if people else 'Nobody is named.'}"
