"""The dialog that exports an inspected face."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import cast

from PySide6.QtWidgets import QCheckBox, QFormLayout, QSpinBox, QWidget

from rgbd_app.face.canonical.canonical_face import SIZE, SIZES
from rgbd_app.face.canonical.export import Export
from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import Segments, row
from rgbd_app.gui.widgets.dialogs import Dialog, choose_folder
from rgbd_app.gui.widgets.text import Label
from rgbd_app.imaging.pictures import BACKGROUNDS, Background
from rgbd_app.text import file_stem


def ask_export(
    parent: QWidget, state: AppState, inspection: Inspection, name: str, steps: list[str]
) -> None:
    """Ask for the options and a folder, and export the face in the background.

    `steps` names the pictures of the Steps page, which are also saved as one figure.
    """
    size = QSpinBox(minimum=SIZES[0], maximum=SIZES[-1], value=SIZE, suffix=" px", singleStep=128)
    size.setAccessibleName("Size")
    background = Segments("Background", {each: each.title() for each in BACKGROUNDS})
    kind = Segments("Shape", {"mesh": "Mesh", "points": "Points"})
    extras = QCheckBox("Also float arrays, the paper's version and what was filled")
    form = QFormLayout()
    for label, field in (("Size", size), ("Background", background), ("Shape", kind)):
        form.addRow(Label(label), row(field, None))
    text = Label(
        "Pictures are saved as PNG, shapes as PLY, and the light as JSON. "
        "The Steps view is saved as one picture, in PNG and PDF.",
        wrap=True,
    )
    dialog = Dialog(parent, "Export this face", text, form, extras, action="Choose a Folder…")

    def ask_where() -> None:
        behind, side = cast(Background, background.current), size.value()
        options = behind, kind.current == "points", extras.isChecked()

        def save(folder: Path) -> None:
            message = f"Exported the face to {folder}."
            if inspection.why_no_frontal:
                message += f" It has no frontal face. {inspection.why_no_frontal}"
            state.tasks.start(
                lambda _: _save(inspection, Export(folder, *options), file_stem(name), side, steps),
                title="Exporting",
                done=lambda _: state.notify(message, "good"),
            )

        choose_folder(parent, "Export to", save, state.suggested_path(""))

    dialog.accepted.connect(ask_where)
    dialog.open()


def _save(inspection: Inspection, export: Export, name: str, size: int, steps: list[str]) -> None:
    stem = export.reserve(f"{name}_{number}" for number in count(1))
    export.face(replace(inspection.canonical, size=size), stem)
    export.steps(inspection.canonical, steps, stem)
    export.head(inspection.head, stem, size)
