"""A dialog to choose the models of an evaluation, and the captures to enrol and probe with."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QWidget

from rgbd_app.evaluation.roles import Roles
from rgbd_app.gui.models.evaluation_form import (
    ROLE_LABELS,
    EvaluationChoices,
    EvaluationRequest,
    split_blocks,
)
from rgbd_app.gui.widgets.controls import Scroller, column
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label, menu_text
from rgbd_app.model.training_settings import BLOCKS


class EvaluationDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        choices: EvaluationChoices,
        ticked: Path | None,
        roles: Roles,
        then: Callable[[EvaluationRequest], object],
    ) -> None:
        models = {entry.path: QCheckBox(menu_text(entry.path.stem)) for entry in choices.models}
        for entry in choices.models:
            models[entry.path].setChecked(entry.path == ticked if ticked else entry.current)
        listing, grid, boxes = QWidget(), QGridLayout(), dict[str, QComboBox]()
        listing.setLayout(column(*models.values(), None, gap=4))
        for line, (part, title) in enumerate({"enrol": "Enrol", "probe": "Probe with"}.items()):
            grid.addWidget(Label(title), line, 0)
            for place, label in enumerate(ROLE_LABELS, 1):
                box = boxes[f"{part}_{label}"] = _choice(label, choices.labels[label])
                box.setAccessibleName(f"{title} {label}")
                box.setCurrentIndex(max(box.findData(getattr(roles, f"{part}_{label}")), 0))
                grid.addWidget(box, line, place)
                grid.setColumnStretch(place, 1)
        blocks, fault = QLineEdit(placeholderText="all"), Label(role="bad", wrap=True)
        blocks.setAccessibleName("Blocks")
        blocks.setToolTip(
            f"What is scored, from {', '.join(BLOCKS)}; code is S²CDL alone. "
            "A list such as “all, code, detail+outline” gives a result for each."
        )
        grid.addWidget(Label("Blocks"), 2, 0)
        grid.addWidget(blocks, 2, 1, 1, 2)
        grid.addWidget(fault, 3, 1, 1, 2)
        force = QCheckBox("Enrol captures that the checks would refuse")
        super().__init__(
            parent,
            f"Evaluate on {choices.data.name}",
            Label("Tick several models to set them side by side.", "muted"),
            Scroller(listing),
            grid,
            Label(
                "If you choose nothing to enrol, each person’s neutral or first capture is "
                "enrolled. An enrolled capture is never a probe.",
                "muted",
                wrap=True,
            ),
            force,
            action="Evaluate",
        )
        self.models, self.boxes, self._force, self._choices = models, boxes, force, choices
        self.blocks, self._fault = blocks, fault
        blocks.textChanged.connect(self._update)
        for tick in models.values():
            tick.toggled.connect(self._update)
        self.accepted.connect(lambda: then(self._request()))
        self._update()

    def _update(self) -> None:
        request = self._request()
        self._fault.setText(request.problem)
        self._fault.setVisible(bool(request.problem))
        self.ok.setEnabled(bool(request.models) and not request.problem)

    def _request(self) -> EvaluationRequest:
        ticked = (path for path, box in self.models.items() if box.isChecked())
        roles = Roles(**{name: box.currentData() for name, box in self.boxes.items()})
        blocks = split_blocks(self.blocks.text())
        return EvaluationRequest(
            self._choices.data, tuple(ticked), roles, self._force.isChecked(), blocks
        )


def _choice(label: str, values: list[str]) -> QComboBox:
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItem(f"Any {label}")
    for value in values:
        box.addItem(f"{label.capitalize()} {value}", value)
    box.setEnabled(bool(values))
    return box
