"""Canonical correlation analysis in small patches, for features that each have a position.

A few dozen people are too few to show which of thousands of features are correlated. But a feature
of one modality can depend only on the other modality's features near the same position, and a patch
has few features.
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
    """Find the most correlated directions of two modalities in each patch.

    Return a map (n_features, n_patches · n_each) for each modality. Its columns are the directions,
    scaled by their correlations.

    first, second: centred arrays (n_samples, n_features). Each sample of `first` is paired with the
        mean of its class in `second`.
    labels, weights: (n_samples,), each sample's class and its weight.
    patches: for each patch, its columns in `first` and its columns in `second`.
    noise: (n_changes, n_features), changes to `second` that its directions should ignore.
    n_each: the number of directions in a patch.
    floor: this multiple of the mean variance is added to each covariance's diagonal.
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
