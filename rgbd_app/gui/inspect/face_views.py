"""Two views of one face: rebuilt from its sparse code, and predicted from its other modality."""

from collections import Counter

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from rgbd_app.evaluation.plot_style import SERIES
from rgbd_app.gui.inspect.atoms_view import DICTIONARIES
from rgbd_app.gui.inspect.codes_card import CodeBars
from rgbd_app.gui.models.plot import Plot
from rgbd_app.gui.widgets.controls import Card, column, row
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Latest, Tasks
from rgbd_app.imaging.frame import Use
from rgbd_app.model.illustration.drawing import face_picture, outline_picture
from rgbd_app.model.illustration.examples import SENSED
from rgbd_app.model.illustration.visualiser import SPARSITY_STEPS, ModelVisualiser, Rebuilt

_NAMES = {use: DICTIONARIES[use].lower() for use in SENSED}


class FaceChoice(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Which face")
        self.setFixedWidth(240)

    def offer(self, visualiser: ModelVisualiser | None) -> None:
        self.clear()
        counts = Counter[str]()
        for example in visualiser.examples if visualiser else ():
            counts[example.person] += 1
            self.addItem(f"{example.person}, face {counts[example.person]}")


class RebuildingView(QWidget):
    hint = (
        "The error is the share of the features' energy that the code does not explain. The "
        "pictures come from a regression that was fitted on this face too, which flatters them."
    )

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._coding = Latest(tasks)
        self._visualiser: ModelVisualiser | None = None
        self._paths: dict[Use, list[Rebuilt]] = {}
        self.true = {use: ImageView(f"True {name}") for use, name in _NAMES.items()}
        self.rebuilt = {use: ImageView("Rebuilt") for use in SENSED}
        self._newest = {use: ImageView() for use in SENSED}
        self.bars = {use: CodeBars(DICTIONARIES[use]) for use in SENSED}
        self._plot = Plot("Error", "Atoms in use", "Error (%)")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(SPARSITY_STEPS - 1)
        self.slider.setAccessibleName("Sparsity")
        self.slider.setValue(self.slider.maximum())
        pictures = column(*(row(self.true[u], self.rebuilt[u], self._newest[u]) for u in SENSED))
        side = column(Card("", *self.bars.values()), self._plot)
        upper = row(pictures, side)
        for layout in (side, upper):
            layout.setStretch(0, 1)
            layout.setStretch(1, 1)
        self.setLayout(column(upper, row(Label("No atom"), self.slider, Label("The model's α"))))
        self.slider.valueChanged.connect(self._show_step)

    def show_model(self, visualiser: ModelVisualiser | None, face: int) -> None:
        self._coding.cancel()
        self._visualiser, self._paths = visualiser, {}
        self._plot.clear()
        for view in self.findChildren(ImageView):
            view.set_image(None)
        for bars in self.bars.values():
            bars.set_code(None, "")
        if visualiser:
            for use, view in self.true.items():
                view.set_image(face_picture(visualiser.examples[face].pictures[use]))
            self._coding.start(
                lambda _: {use: visualiser.sparsity_path(face, use) for use in SENSED},
                done=self._show_paths,
            )

    def _show_paths(self, paths: dict[Use, list[Rebuilt]]) -> None:
        self._paths = paths
        self._show_step(self.slider.value())

    def _show_step(self, step: int) -> None:
        if (visualiser := self._visualiser) is None:
            return
        self._plot.clear()
        for (use, path), color in zip(self._paths.items(), SERIES, strict=False):
            alpha, code, error, newest = path[step]
            used = [np.count_nonzero(each.code) for each in path]
            self.rebuilt[use].set_image(face_picture(visualiser.rebuilt(code, use)))
            view, picture = self._newest[use], None
            view.caption = "" if newest is None else f"Last added: atom {newest + 1}"
            if newest is not None:
                picture = face_picture(visualiser.atom(use, newest, use, np.sign(code[newest])))
            view.set_image(picture, "No atom")
            note = f"α {alpha:.2g}, {used[step]} of {len(code)} atoms, error {error:.0%}"
            self.bars[use].set_code(code, note)
            self._plot.curve(used, [100 * each.error for each in path], color, DICTIONARIES[use])
            self._plot.plot([used[step]], [100 * error], symbol="o", symbolBrush=color)


class PredictionView(QWidget):
    hint = (
        "Each modality is predicted from the other's code, by a regression fitted on the other "
        "people. An outline is drawn as its difference from the mean."
    )

    def __init__(self) -> None:
        super().__init__()
        self.true = {use: ImageView(f"True {name}") for use, name in _NAMES.items()}
        self.predicted = {
            Use.RGB: ImageView("Predicted from the depth"),
            Use.DEPTH: ImageView("Predicted from the colour"),
        }
        self._means = {use: ImageView("Mean of the others") for use in SENSED}
        self._outlines = {use: ImageView(f"Outline from {name}") for use, name in _NAMES.items()}
        self._portrait, self.errors = ImageView("Portrait from depth"), Label("", wrap=True)
        ends = {Use.RGB: self._portrait, Use.DEPTH: Card("", self.errors)}
        rows = [
            row(self.true[use], self.predicted[use], self._means[use], self._outlines[use], end)
            for use, end in ends.items()
        ]
        for each in rows:
            for place in range(each.count()):
                each.setStretch(place, 1)
        self.setLayout(column(*rows))

    def show_model(self, visualiser: ModelVisualiser | None, face: int) -> None:
        for view in self.findChildren(ImageView):
            view.set_image(None)
        if visualiser is None:
            return
        example, recipe, lines = visualiser.examples[face], visualiser.model.recipe, []
        for wanted, given, unit in zip(SENSED, SENSED[::-1], ("levels", "mm"), strict=True):
            prediction = visualiser.predict(face, given, wanted)
            self.true[wanted].set_image(face_picture(example.pictures[wanted]))
            self.predicted[wanted].set_image(face_picture(prediction.picture))
            self._means[wanted].set_image(face_picture(prediction.mean))
            self._outlines[wanted].set_image(outline_picture(visualiser.outline(face, wanted)))
            lines.append(
                f"The predicted {_NAMES[wanted]} is off by {prediction.error:.1f} {unit}, "
                f"and the mean by {prediction.error_of_mean:.1f}."
            )
        self._portrait.set_image(face_picture(example.portrait))
        if not recipe.embedding:
            unused = "portrait" if recipe.n_outline else "outline or portrait"
            lines.append(f"This model uses no {unused}.")
        self.errors.setText("\n\n".join(lines))
