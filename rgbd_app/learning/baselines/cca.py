"""Regularised canonical correlation analysis (Hotelling, 1936).

CCA finds the directions of colour and of depth whose projections are most correlated.
scikit-learn's CCA has no regularisation, so it fails on few samples of many features.
"""

import numpy as np

from rgbd_app.learning.arrays import Matrix
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid

GRID = grid(shrinkage=(0.1, 0.5, 0.9), n_components=(15, 40, 100))


def shared_space(
    gain: Matrix, color_cost: Matrix, depth_cost: Matrix, shrinkage: float, n_components: int
) -> FittedMethod:
    """Project on the directions w that maximise wᵀ gain w / wᵀ cost w.

    Each w is a direction of colour followed by one of depth. The cost is block-diagonal, and each
    of its blocks is first moved by `shrinkage` towards a multiple of I.

    gain: (n_color + n_depth, n_color + n_depth), symmetric.
    color_cost, depth_cost: covariances, (n_color, n_color) and (n_depth, n_depth).
    """
    from scipy.linalg import block_diag, eigh
    from sklearn.covariance import shrunk_covariance

    costs = [shrunk_covariance(cost, shrinkage) for cost in (color_cost, depth_cost)]
    n_components = min(n_components, *map(len, costs))
    _, directions = eigh(gain, block_diag(*costs))
    return FittedMethod.linear(*np.vsplit(directions[:, -n_components:], [len(color_cost)]))


def correlation_gain(cross: Matrix) -> Matrix:
    """Return CCA's `gain` for `shared_space`, from the cross-covariance (n_color, n_depth)."""
    n_color, n_depth = cross.shape
    return np.block([[np.zeros((n_color, n_color)), cross], [cross.T, np.zeros((n_depth,) * 2)]])


def fit(
    training: PairedFeatures, seed: int, *, shrinkage: float, n_components: int
) -> FittedMethod:
    color, depth = training.color, training.depth
    gain = correlation_gain(color.T @ depth)
    return shared_space(gain, color.T @ color, depth.T @ depth, shrinkage, n_components)


METHODS = {"cca": Method("CCA", fit, GRID)}
