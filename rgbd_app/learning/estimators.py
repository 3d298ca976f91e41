"""Adapters between the compared methods and scikit-learn's `fit` and `transform`, both ways."""

from copy import deepcopy
from functools import partial
from inspect import signature
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.arrays import Matrix, unit_rows
from rgbd_app.learning.catalogue import MATCHING_METHODS
from rgbd_app.learning.checks import as_labels, as_matrix
from rgbd_app.learning.classification import ClassifierMethod
from rgbd_app.learning.kissme import kissme
from rgbd_app.learning.matching import METRIC, FittedMethod, Method, PairedFeatures, cosines


class Estimator(Protocol):
    """A user's own learner, of one modality or of two.

    A learner of one modality is like scikit-learn's PCA. It has `fit(X, y)`, where y labels the
    people, and `transform(X)`.

    A learner of two is like scikit-learn's CCA. It has `fit(color, depth)`, and `transform(color,
    depth)`, which returns both in one space. Its `fit` is also given `canonical` and `labels` if it
    has parameters of those names.
    """

    def fit(self, *args: Any, **kwargs: Any) -> Any: ...

    def transform(self, *args: Any, **kwargs: Any) -> Any: ...


class Baseline:
    """The learner of a built-in method, such as `Baseline("cca", n_components=15)`.

    It takes centred rows of unit length. `settings` are those that `evaluate` tunes and reports,
    and default to the middle of the values that it tries. After `fit`, `compare(probes, gallery,
    modality)` scores transformed rows, where `modality` is the gallery's, "color" or "depth".
    """

    def __init__(self, name: str, *, random_state: int = 0, **settings: Any) -> None:
        if name not in MATCHING_METHODS:
            raise InvalidValueError(
                f"There is no method {name!r}; choose from {', '.join(MATCHING_METHODS)}."
            )
        self._method, self.random_state = MATCHING_METHODS[name], random_state
        self.cross_modal = self._method.cross_modal
        tried = self._method.settings()
        choices = {key: list(dict.fromkeys(each[key] for each in tried)) for key in tried[0]}
        if unknown := settings.keys() - {*choices, *self._method.settable}:
            raise InvalidValueError(f"{name} has no setting {min(unknown)!r}.")
        self.settings = {key: each[len(each) // 2] for key, each in choices.items()} | settings

    def fit(
        self, color: ArrayLike, depth: ArrayLike, canonical: ArrayLike, labels: ArrayLike
    ) -> "Baseline":
        """Learn from three arrays (n_samples, n_features) and their `labels` (n_samples,).

        Row i of each array belongs to the same capture.
        """
        given = {"color": color, "depth": depth, "canonical": canonical}
        views = [as_matrix(samples, name) for name, samples in given.items()]
        for view in views:
            people = as_labels(labels, len(view))
        own = {name: value for name, value in self.settings.items() if name != METRIC}
        training = PairedFeatures(views[0], views[1], views[2], people)
        self._fitted = self._method.fit(training, self.random_state, **own)
        self.compare, self._widths = self._fitted.compare, [view.shape[1] for view in views]
        self._metrics: list[Matrix] = []
        if METRIC in self.settings:
            learn = partial(kissme, regularization=self.settings[METRIC])
            mapped = self._map(training.color, training.depth)
            if self.cross_modal:
                self._metrics = [learn(np.vstack(mapped), np.tile(people, 2))] * 2
            else:
                self._metrics = [learn(each, people) for each in mapped]
        return self

    def transform(self, color: ArrayLike, depth: ArrayLike) -> tuple[Matrix, Matrix]:
        """Map each array (n_samples, n_features) to (n_samples, n_components).

        The two results are in one space if the method is `cross_modal`.
        """
        first, second = self._map(color, depth)
        if self._metrics:
            return first @ self._metrics[0], second @ self._metrics[1]
        return first, second

    def _map(self, color: ArrayLike, depth: ArrayLike) -> tuple[Matrix, Matrix]:
        return (
            self._fitted.color(as_matrix(color, "color", self._widths[0])),
            self._fitted.depth(as_matrix(depth, "depth", self._widths[1])),
        )


def as_method(label: str, estimator: Estimator) -> Method:
    """Wrap an estimator as a `Method`. Only copies of `estimator` are fitted."""

    def fit_each(training: PairedFeatures, seed: int) -> FittedMethod:
        views = training.color, training.depth
        color, depth = (Transformer(label, estimator, view, training.people) for view in views)
        return FittedMethod(color, depth)

    def fit_both(training: PairedFeatures, seed: int) -> FittedMethod:
        fitted, data = deepcopy((estimator, training))
        extras = {"canonical": data.canonical, "labels": data.people}
        wanted = signature(fitted.fit).parameters
        fitted.fit(data.color, data.depth, **{k: v for k, v in extras.items() if k in wanted})

        def embed(side: int, samples: Matrix) -> Matrix:
            # The other modality is blank, so that a depth's result never depends on its colour.
            views = [np.zeros((len(samples), view.shape[1])) for view in (data.color, data.depth)]
            views[side] = samples.copy()
            both = fitted.transform(*views)
            if len(both) != 2 or np.ndim(both[side]) != 2:
                raise InvalidValueError(f"{label}'s transform must give two matrices.")
            if cross_modal and np.shape(both[0]) != np.shape(both[1]):
                raise InvalidValueError(f"{label}'s transform must give matrices of one shape.")
            return _checked(label, both[side], len(samples))

        compare = getattr(fitted, "compare", cosines)
        return FittedMethod(partial(embed, 0), partial(embed, 1), compare)

    if not _takes_two_modalities(estimator):
        return Method(label, fit_each, cross_modal=False)
    cross_modal = getattr(estimator, "cross_modal", True)
    return Method(label, fit_both, cross_modal=cross_modal)


class Transformer:
    """A copy of an estimator of one modality, fitted to `samples`. Call it to transform rows."""

    def __init__(
        self, label: str, estimator: Estimator, samples: Matrix, labels: ArrayLike
    ) -> None:
        if _takes_two_modalities(estimator):
            raise InvalidValueError(f"{label} needs colour and depth; this protocol has no depth.")
        self._label, self._fitted = label, deepcopy(estimator)
        self._fitted.fit(samples.copy(), np.array(labels))

    def __call__(self, samples: Matrix) -> Matrix:
        return _checked(self._label, self._fitted.transform(samples.copy()), len(samples))


class _NearestTransformed:
    """Scores a class by the cosine to its nearest training sample, once both are transformed."""

    def __init__(self, label: str, estimator: Estimator) -> None:
        self._learn = partial(Transformer, label, estimator)

    def fit(self, samples: Matrix, labels: ArrayLike) -> "_NearestTransformed":
        self._transform, self._labels = self._learn(samples, labels), np.asarray(labels)
        self._known = unit_rows(self._transform(samples))
        return self

    def class_scores(self, samples: Matrix) -> Matrix:
        scores = unit_rows(self._transform(samples)) @ self._known.T
        classes = (self._labels == label for label in np.unique(self._labels))
        return np.column_stack([scores[:, own].max(axis=1) for own in classes])


def as_classifier(label: str, estimator: Estimator) -> ClassifierMethod:
    """Wrap an estimator of one modality as a nearest-neighbour classifier."""
    return ClassifierMethod(label, lambda n_atoms, seed: _NearestTransformed(label, estimator))


def _takes_two_modalities(estimator: Estimator) -> bool:
    """Whether `transform` takes a second modality, and not an option such as `copy=None`."""
    parameters = list(signature(estimator.transform).parameters.values())
    if len(parameters) < 2:
        return False
    second = parameters[1]
    is_positional = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return is_positional and (second.default is second.empty or second.name in ("y", "Y", "depth"))


def _checked(label: str, transformed: ArrayLike, n_samples: int) -> Matrix:
    matrix = as_matrix(transformed, f"The result of {label}'s transform")
    if len(matrix) != n_samples:
        raise InvalidValueError(f"{label}'s transform gave {len(matrix)} rows for {n_samples}.")
    return matrix
