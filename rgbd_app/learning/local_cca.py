"""Canonical correlation analysis in small patches, for features that each have a place.

A few dozen people cannot show which of thousands of features go together. But what one modality
sees at a place can only be tied to what the other sees near it, and a patch has few features.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rgbd_app.learning.arrays import Matrix, class_means

Patch = tuple[NDArray[np.intp], NDArray[np.intp]]


def local_cca(
    first: Matrix,
    second: Matrix,
    labels: NDArray,
    patches: Sequence[Patch],
    *,
    weights: Matrix,
    noise: Matrix,
    n_each: int = 16,
    floor: float = 0.2,
) -> tuple[Matrix, Matrix]:
    """For each of two centred (n_samples, n_features) arrays, its map to their shared directions.

    A patch lists its columns in each, and gives `n_each` directions, scaled by their correlation.
    Each sample of `first` is paired with its class's mean of `second`, and counts by `weights`.
    The rows of `noise` are changes to `second` that its directions should not see. `floor` times
    the mean variance is added to each covariance's diagonal.
    """
    from scipy.linalg import cholesky, solve_triangular

    means, classes, _ = class_means(second, labels)
    roots = np.sqrt(weights / weights.sum()).astype(np.float32)[:, None]
    one, paired = (first * roots).T.copy(), (means.astype(np.float32)[classes] * roots).T.copy()
    other = np.vstack([second * roots, noise / len(noise) ** 0.5]).T.copy()
    floors = [floor * np.square(each).sum() / len(each) for each in (one, other[:, : len(first)])]
    maps = [np.zeros((len(each), len(patches), n_each), np.float32) for each in (one, other)]
    for index, patch in enumerate(patches):
        whiteners = []
        for part, least in zip((one[patch[0]], other[patch[1]]), floors, strict=True):
            identity = np.eye(len(part), dtype=part.dtype)
            whiteners.append(solve_triangular(cholesky(part @ part.T + least * identity), identity))
        cross = whiteners[0].T @ (one[patch[0]] @ paired[patch[1]].T) @ whiteners[1]
        left, correlations, right = np.linalg.svd(cross, full_matrices=False)
        for side, directions in enumerate((left, right.T)):
            found = whiteners[side] @ (directions * correlations)[:, :n_each]
            maps[side][patch[side], index, : found.shape[1]] = found
    return maps[0].reshape(len(one), -1), maps[1].reshape(len(other), -1)
