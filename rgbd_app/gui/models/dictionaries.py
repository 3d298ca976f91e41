"""How rich and how redundant a model's three dictionaries are."""

from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QWidget

from rgbd_app.evaluation.plot_style import SERIES
from rgbd_app.gui.models.plot import Plot
from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model.model import Model

_COLUMNS = {
    "Dictionary": "",
    "Atoms": "Its rows",
    "Features": "The length of an atom",
    "Coherence": "The largest |cosine| between two atoms; near 1, two are copies",
    "Rank (95%)": "How many directions hold 95% of the atoms' energy",
    "α": "The weight of the sparsity term",
}


class DictionaryStatistics(NamedTuple):
    """`likeness` is each atom's |cosine| to the nearest other. `energy` rises to 1 by direction."""

    name: str
    shape: tuple[int, ...]
    alpha: float
    likeness: np.ndarray
    energy: np.ndarray

    @property
    def rank(self) -> int:
        return int(np.searchsorted(self.energy, 0.95)) + 1


def measure(name: str, dictionary: np.ndarray, alpha: float) -> DictionaryStatistics:
    atoms = unit_rows(dictionary)
    gram = atoms @ atoms.T
    energy = np.cumsum(np.linalg.eigvalsh(gram)[::-1])
    np.fill_diagonal(gram, 0)
    return DictionaryStatistics(
        name, dictionary.shape, alpha, np.abs(gram).max(axis=1), energy / energy[-1]
    )


def measure_model(model: Model) -> list[DictionaryStatistics]:
    coders = {"Colour": model.color, "Depth": model.depth, "Canonical": model.canonical}
    return [measure(name, coder.dictionary, coder.alpha) for name, coder in coders.items()]


class DictionaryView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table = TableView("Dictionaries", _COLUMNS)
        self._energy = Plot("Spectrum", "Directions", "Energy (%)")
        self._likeness = Plot("Nearest other atom", "|Cosine|", "Atoms (%)")
        layout = column(self.table, row(self._energy, self._likeness))
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_statistics(self, dictionaries: list[DictionaryStatistics]) -> None:
        self.table.set_rows(
            [
                (d.name, *map(str, d.shape), f"{d.likeness.max():.2f}", str(d.rank), f"{d.alpha:g}")
                for d in dictionaries
            ]
        )
        self._energy.clear()
        self._likeness.clear()
        for each, color in zip(dictionaries, SERIES, strict=False):
            directions = np.arange(1, len(each.energy) + 1)
            self._energy.curve(directions, 100 * each.energy, color, each.name)
            self._likeness.histogram(each.likeness, np.linspace(0, 1.0001, 26), color, each.name)
