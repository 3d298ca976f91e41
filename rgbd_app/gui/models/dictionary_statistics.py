"""Measures how redundant a model's three dictionaries are."""

from typing import NamedTuple

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model.model import Model


class DictionaryStatistics(NamedTuple):
    """The statistics of one dictionary.

    `coherences` holds each atom's |cosine| with the nearest other atom. `energy[k]` is the share of
    the atoms' energy that lies in their first k + 1 principal directions.
    """

    name: str
    shape: tuple[int, ...]
    alpha: float
    coherences: np.ndarray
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
