"""The two coupling matrices T, and a map that joins each person's colour and depth codes."""

import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from rgbd_app.evaluation.plot_style import SERIES
from rgbd_app.gui.inspect.atoms_view import DICTIONARIES
from rgbd_app.gui.models.plot import Plot
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.widgets.text import Label
from rgbd_app.model.illustration.drawing import signed_picture
from rgbd_app.model.illustration.examples import SENSED
from rgbd_app.model.illustration.visualiser import ModelVisualiser


class CouplingView(QWidget):
    hint = (
        "T has a row for each canonical atom; blue is positive and orange negative. On the map a "
        "line joins a person's mean codes, and the chosen person's is bold."
    )

    def __init__(self) -> None:
        super().__init__()
        self.matrices = {use: ImageView() for use in SENSED}
        self._titles = {use: Label("", "heading", wrap=True) for use in SENSED}
        self.map = Plot("Canonical codes", "First principal axis", "Second principal axis")
        self.summary = Label("", wrap=True)
        matrices = [column(self._titles[use], self.matrices[use]) for use in SENSED]
        layout = row(*matrices, column(self.map, self.summary))
        for place, stretch in enumerate((2, 2, 3)):
            layout.setStretch(place, stretch)
        self.setLayout(layout)

    def show_model(self, visualiser: ModelVisualiser | None, face: int) -> None:
        self.map.clear()
        if visualiser is None:
            return
        people, places, matched = visualiser.code_map()
        colors, chosen = theme.colors(), people.index(visualiser.people[face])
        self.map.plot(places.swapaxes(0, 1).reshape(-1, 2), connect="pairs", pen=colors.disabled)
        self.map.curve(places[:, chosen, 0], places[:, chosen, 1], colors.text, width=3)
        for use, points, color, symbol in zip(SENSED, places, SERIES, "ot", strict=False):
            name, transform = DICTIONARIES[use], visualiser.coders[use].transform
            self._titles[use].setText(f"T of {name.lower()}, up to ±{abs(transform).max():.2f}")
            self.matrices[use].set_image(signed_picture(transform))
            self.map.curve([], [], color, name)  # adds an entry to the legend
            self.map.addItem(pg.ScatterPlotItem(pos=points, brush=color, pen=None, symbol=symbol))
        self.summary.setText(
            f"For {matched} of {len(people)} people, the depth code nearest to their colour code "
            "is their own."
        )
