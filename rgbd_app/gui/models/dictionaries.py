"""A table and plots of the statistics of a model's dictionaries."""

import numpy as np
from PySide6.QtWidgets import QWidget

from rgbd_app.evaluation.plot_style import SERIES
from rgbd_app.gui.models.dictionary_statistics import DictionaryStatistics
from rgbd_app.gui.models.plot import Plot
from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.widgets.controls import column, row

_COLUMNS = {
    "Dictionary": "",
    "Atoms": "The number of atoms in the dictionary",
    "Features": "The length of an atom",
    "Coherence": "The largest |cosine| between two atoms; near 1, two are copies",
    "Rank (95%)": "How many directions hold 95% of the atoms' energy",
    "α": "The weight of the sparsity term",
}


class DictionaryView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table = TableView("Dictionaries", _COLUMNS)
        self._energy = Plot("Spectrum", "Directions", "Energy (%)")
        self._coherences = Plot("Nearest other atom", "|Cosine|", "Atoms (%)")
        layout = column(self.table, row(self._energy, self._coherences))
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_statistics(self, dictionaries: list[DictionaryStatistics]) -> None:
        self.table.set_rows(
            [
                (
                    d.name,
                    *map(str, d.shape),
                    f"{d.coherences.max():.2f}",
                    str(d.rank),
                    f"{d.alpha:g}",
                )
                for d in dictionaries
            ]
        )
        self._energy.clear()
        self._coherences.clear()
        for each, color in zip(dictionaries, SERIES, strict=False):
            directions = np.arange(1, len(each.energy) + 1)
            self._energy.curve(directions, 100 * each.energy, color, each.name)
            self._coherences.histogram(
                each.coherences, np.linspace(0, 1.0001, 26), color, each.name
            )
