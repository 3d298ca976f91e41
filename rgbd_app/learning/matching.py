"""The one interface through which S²CDL and its baselines are trained, tuned and compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rgbd_app.learning.arrays import Matrix, unit_rows
from rgbd_app.learning.kissme import kissme

Modality = Literal["color", "depth"]
Setting = dict[str, Any]
Embed = Callable[[Matrix], Matrix]
METRIC = "metric_regularization"  # the setting of the KISSME that follows a method


@dataclass(frozen=True, eq=False)
class PairedFeatures:
    """Centred features of unit length. Row i of each array belongs to one capture."""

    color: Matrix
    depth: Matrix
    canonical: Matrix
    people: NDArray

    def of(self, modality: Modality) -> Matrix:
        return self.color if modality == "color" else self.depth

    def at_most(self, n_captures: int, seed: int) -> "PairedFeatures":
        """Captures drawn at random, for a method whose cost grows with their square."""
        rows = np.random.default_rng(seed).permutation(len(self.people))[:n_captures]
        return PairedFeatures(**{name: array[rows] for name, array in vars(self).items()})


def cosines(probes: Matrix, gallery: Matrix, modality: Modality) -> Matrix:
    return unit_rows(probes) @ unit_rows(gallery).T


@dataclass(frozen=True, eq=False)
class FittedMethod:
    """A trained method: a map of each modality into the space where `compare` scores them.

    `compare` takes mapped probes, the mapped gallery and the gallery's modality, and gives
    (n_probes, n_gallery). `atoms_in_use` gives the mean over the training samples' codes.
    """

    color: Embed
    depth: Embed
    compare: Callable[[Matrix, Matrix, Modality], Matrix] = cosines
    atoms_in_use: Callable[[], float] | None = None

    @staticmethod
    def linear(color: Matrix, depth: Matrix) -> "FittedMethod":
        """From each modality's (n_features, n_components) matrix."""
        return FittedMethod(lambda samples: samples @ color, lambda samples: samples @ depth)

    def embed(self, samples: Matrix, modality: Modality) -> Matrix:
        return (self.color if modality == "color" else self.depth)(samples)


@dataclass(frozen=True)
class Method:
    """`fit(training, seed, **setting)` gives a `FittedMethod`, for each setting in `grid`.

    A method that is not `cross_modal` leaves colour and depth in unrelated spaces. One with
    `metrics` is followed by KISSME, whose regularisation is tuned among those values.
    `settable` are the settings that a user may fix, which `fit` then takes as well.
    """

    label: str
    fit: Callable[..., FittedMethod]
    grid: Sequence[Setting] = ({},)
    metrics: Sequence[float | None] = (None,)
    cross_modal: bool = True
    settable: Sequence[str] = ()

    def settings(self, **fixed: Any) -> list[Setting]:
        """All that tuning tries, each with the values in `fixed`."""
        settings: list[Setting] = []
        for setting, metric in product(self.grid, self.metrics):
            each = {**setting, **fixed} | ({} if metric is None else {METRIC: metric})
            settings += [] if each in settings else [each]
        return settings


def grid(**choices: Sequence[Any]) -> list[Setting]:
    """Every combination of the choices."""
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def with_metric(
    fitted: FittedMethod, mapped: Sequence[Matrix], people: NDArray, regularization: float
) -> FittedMethod:
    """Compare under a metric learnt on `mapped`, the training set in one or both modalities.

    The cosine under M ranks as eq. 17 does once the codes have unit length under M.
    """
    if not np.ptp(np.vstack(mapped), axis=0).any():  # as when a high sparsity empties every code
        return fitted
    # M is zero outside the span of the samples, and that is often much the smaller space.
    basis, spanned = np.linalg.qr(np.vstack(mapped).T)
    regularization *= basis.shape[1] / len(basis)  # it is relative to a mean over the dimensions
    factor = basis @ kissme(spanned.T, np.tile(people, len(mapped)), regularization=regularization)
    return replace(fitted, compare=lambda p, g, modality: cosines(p @ factor, g @ factor, modality))
