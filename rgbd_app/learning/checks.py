"""Checks of a learner's input. Each `name` is the argument that the error message blames."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.arrays import Matrix


def as_numbers(values: ArrayLike, name: str) -> Matrix:
    """Return `values` as a finite float64 array of any shape."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"{name} must hold numbers, in rows of one length.") from error
    if not np.isfinite(array).all():
        raise InvalidValueError(f"{name} holds NaN or infinity; every value must be finite.")
    return array


def as_matrix(samples: ArrayLike, name: str, n_features: int | None = None) -> Matrix:
    """Return `samples` as a finite float64 array (n_samples, n_features)."""
    matrix = as_numbers(samples, name)
    if matrix.ndim != 2 or not matrix.size or n_features not in (None, matrix.shape[1]):
        raise InvalidValueError(
            f"{name} must have shape (n_samples, {n_features or 'n_features'}), not {matrix.shape}."
        )
    return matrix


def as_labels(labels: ArrayLike, n_samples: int, name: str = "labels") -> NDArray:
    """Return `labels` as an array (n_samples,)."""
    array = np.asarray(labels)
    if array.shape != (n_samples,):
        raise InvalidValueError(
            f"{name} must have shape ({n_samples},), one for each sample, not {array.shape}."
        )
    return array


def check_counts(**counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < 1:
            raise InvalidValueError(f"{name} must be above 0 and a whole number, not {count!r}.")


def check_weights(*, may_be_zero: bool = False, **weights: ArrayLike) -> None:
    for name, weight in weights.items():
        values = as_numbers(weight, name)
        if (values < 0 if may_be_zero else values <= 0).any():
            least = "0 or more" if may_be_zero else "above 0"
            raise InvalidValueError(f"{name} must be {least}, not {weight!r}.")


def seeded(random_state: int) -> np.random.Generator:
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(
            f"random_state must be a whole number from 0 up, not {random_state!r}."
        ) from error
