"""KISSME (Köstinger et al., 2012), the metric of eq. 17, which the S²CDL paper calls LSML."""

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.arrays import Matrix, class_means
from rgbd_app.learning.checks import as_labels, as_matrix, check_weights


def kissme(samples: ArrayLike, labels: ArrayLike, *, regularization: float = 0.1) -> Matrix:
    """Learn the metric M = Σ₁⁻¹ − Σ₂⁻¹, and return L such that LLᵀ is its positive part.

    Σ₁ and Σ₂ are the covariances of the differences of all pairs with equal and with unequal
    labels. `regularization` times Σ₂'s mean eigenvalue is added to the diagonal of both. The
    distance of eq. 17 is then ‖(x − y) L‖².

    `samples` is (n_samples, n_features) and `labels` is (n_samples,). L is (n_features,
    n_components), with the columns in falling order of eigenvalue.
    """
    samples = as_matrix(samples, "samples")
    check_weights(regularization=regularization, may_be_zero=True)
    same, different = pair_covariances(samples, as_labels(labels, len(samples)))
    floor = regularization * different.diagonal().mean() * np.eye(len(same))
    values, vectors = np.linalg.eigh(np.linalg.inv(same + floor) - np.linalg.inv(different + floor))
    kept = np.flatnonzero(values > 1e-9 * np.abs(values).max())[::-1]
    return vectors[:, kept] * np.sqrt(values[kept])


def pair_covariances(samples: Matrix, labels: ArrayLike) -> tuple[Matrix, Matrix]:
    """Return Σ₁ and Σ₂, each (n_features, n_features), without listing the pairs.

    The sum of δδᵀ over the differences δ of all pairs of n points is n times their scatter.
    """
    means, classes, sizes = class_means(samples, labels)
    n_same = (sizes * (sizes - 1)).sum() // 2
    n_different = len(samples) * (len(samples) - 1) // 2 - n_same
    if not n_same or not n_different:
        raise InvalidValueError("KISSME needs two classes or more, and two samples or more in one.")
    within, centered = samples - means[classes], samples - samples.mean(axis=0)
    same = (within * sizes[classes, None]).T @ within
    return same / n_same, (len(samples) * centered.T @ centered - same) / n_different
