"""The array conventions of this package: rows are samples, and sums are taken in float64."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray


def unit_rows(rows: Matrix) -> Matrix:
    """Each row at length 1. A row of zeros stays so."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def squared_norm(matrix: Matrix) -> float:
    """‖matrix‖², the Frobenius norm squared."""
    return float(np.vdot(matrix, matrix))


def squared_distances(first: Matrix, second: Matrix) -> Matrix:
    """Between each row of `first` and each of `second`."""
    return (first**2).sum(axis=1)[:, None] - 2 * first @ second.T + (second**2).sum(axis=1)


def class_means(samples: Matrix, labels: ArrayLike) -> tuple[Matrix, NDArray, NDArray]:
    """The mean of each class in sorted order, each sample's class index, and the class sizes."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    starts = np.cumsum(sizes) - sizes
    sums = np.add.reduceat(samples[np.argsort(classes, kind="stable")], starts)
    return sums / sizes[:, None], classes, sizes


def one_hot(labels: ArrayLike) -> Matrix:
    """(n_samples, n_classes), with the classes in sorted order."""
    names, classes = np.unique(labels, return_inverse=True)
    return np.eye(len(names))[classes]


def ridge(inputs: Matrix, targets: Matrix, penalty: float) -> Matrix:
    """argmin_W ‖inputs Wᵀ − targets‖² + penalty ‖W‖², of shape (n_targets, n_inputs)."""
    gram = inputs.T @ inputs + penalty * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ targets).T
