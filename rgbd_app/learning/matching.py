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
# This key of a setting holds the regularisation of the KISSME metric that follows a method.
METRIC = "metric_regularization"


@dataclass(frozen=True, eq=False)
class PairedFeatures:
    """A training set, in which row i of each array belongs to the same capture.

    color, depth, canonical: features (n_samples, n_features), centred and of unit length. Each has
        its own number of features.
    people: (n_samples,), the label of each capture's person.
    """

    color: Matrix
    depth: Matrix
    canonical: Matrix
    people: NDArray

    def of(self, modality: Modality) -> Matrix:
        return self.color if modality == "color" else self.depth

    def at_most(self, n_captures: int, seed: int) -> "PairedFeatures":
        """Draw captures at random, for a method that is too slow on all of them."""
        rows = np.random.default_rng(seed).permutation(len(self.people))[:n_captures]
        return PairedFeatures(**{name: array[rows] for name, array in vars(self).items()})


def cosines(probes: Matrix, gallery: Matrix, modality: Modality) -> Matrix:
    return unit_rows(probes) @ unit_rows(gallery).T


@dataclass(frozen=True, eq=False)
class FittedMethod:
    """A trained method, which maps each modality into a space where samples can be compared.

    color, depth: functions from features (n_samples, n_features) to (n_samples, n_components).
    compare: takes the mapped probes, the mapped gallery and the gallery's modality. It returns
        scores (n_probes, n_gallery), which are cosines by default.
    atoms_in_use: for a dictionary method, returns the mean number of atoms in a training code.
    """

    color: Embed
    depth: Embed
    compare: Callable[[Matrix, Matrix, Modality], Matrix] = cosines
    atoms_in_use: Callable[[], float] | None = None

    @staticmethod
    def linear(color: Matrix, depth: Matrix) -> "FittedMethod":
        """Map each modality by its own matrix (n_features, n_components)."""
        return FittedMethod(lambda samples: samples @ color, lambda samples: samples @ depth)

    def embed(self, samples: Matrix, modality: Modality) -> Matrix:
        return (self.color if modality == "color" else self.depth)(samples)


@dataclass(frozen=True)
class Method:
    """A way to match people who were not in the training set, with the settings to tune.

    label: its name in tables and figures.
    fit: `fit(training, seed, **setting)` takes `PairedFeatures` and returns a `FittedMethod`.
    grid: the settings that tuning tries.
    metrics: the regularisations that tuning tries for a KISSME metric, which is learnt on the
        method's output. None stands for no metric.
    cross_modal: whether colour and depth are mapped into one space, and so can be compared with
        each other.
    settable: the settings that a user may fix. `fit` must take these too.
    """

    label: str
    fit: Callable[..., FittedMethod]
    grid: Sequence[Setting] = ({},)
    metrics: Sequence[float | None] = (None,)
    cross_modal: bool = True
    settable: Sequence[str] = ()

    def settings(self, **fixed: Any) -> list[Setting]:
        """Return every distinct setting that tuning tries, with the values in `fixed` imposed."""
        settings: list[Setting] = []
        for setting, metric in product(self.grid, self.metrics):
            each = setting | fixed
            if metric is not None:
                each[METRIC] = metric
            if each not in settings:
                settings.append(each)
        return settings


def grid(**choices: Sequence[Any]) -> list[Setting]:
    """Return every combination of the choices."""
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def with_metric(
    fitted: FittedMethod, mapped: Sequence[Matrix], people: NDArray, regularization: float
) -> FittedMethod:
    """Make `fitted` compare samples under a KISSME metric M that is learnt on `mapped`.

    `mapped` holds the mapped training set (n_samples, n_components) in one or both modalities, and
    `people` is (n_samples,). The score is the cosine under M. It ranks a gallery as eq. 17 does
    once the codes have unit length under M.
    """
    # No metric can be learnt from equal samples, as when a high sparsity empties every code.
    if not np.ptp(np.vstack(mapped), axis=0).any():
        return fitted
    # M is zero outside the span of the samples, and that is often much the smaller space.
    basis, spanned = np.linalg.qr(np.vstack(mapped).T)
    # KISSME scales its regularisation by the mean variance, which is higher in the smaller space.
    regularization *= basis.shape[1] / len(basis)
    factor = basis @ kissme(spanned.T, np.tile(people, len(mapped)), regularization=regularization)
    return replace(fitted, compare=lambda p, g, modality: cosines(p @ factor, g @ factor, modality))
