"""The array conventions of this package: rows are samples, and sums are taken in float64."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray


def unit_rows(rows: Matrix) -> Matrix:
    """Scale each row to length 1. A row of zeros stays zero."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def squared_norm(matrix: Matrix) -> float:
    """Return the squared Frobenius norm."""
    return float(np.vdot(matrix, matrix))


def squared_distances(first: Matrix, second: Matrix) -> Matrix:
    """Return the squared distances (n_first, n_second) between the rows of two matrices."""
    return (first**2).sum(axis=1)[:, None] - 2 * first @ second.T + (second**2).sum(axis=1)


def class_means(samples: Matrix, labels: ArrayLike) -> tuple[Matrix, NDArray, NDArray]:
    """Return each class's mean, each sample's class index, and each class's size.

    Their shapes are (n_classes, n_features), (n_samples,) and (n_classes,). The classes are in
    sorted order.
    """
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    starts = np.cumsum(sizes) - sizes
    sums = np.add.reduceat(samples[np.argsort(classes, kind="stable")], starts)
    return sums / sizes[:, None], classes, sizes


def one_hot(labels: ArrayLike) -> Matrix:
    """Return the labels as an indicator matrix (n_samples, n_classes), in sorted order of class."""
    names, classes = np.unique(labels, return_inverse=True)
    return np.eye(len(names))[classes]


def ridge(inputs: Matrix, targets: Matrix, penalty: float) -> Matrix:
    """Minimise ‖inputs Wᵀ − targets‖² + penalty ‖W‖², and return W (n_targets, n_inputs).

    `inputs` is (n_samples, n_inputs) and `targets` is (n_samples, n_targets).
    """
    gram = inputs.T @ inputs + penalty * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ targets).T
