"""Regularised canonical correlation analysis (Hotelling, 1936).

scikit-learn's has no regularisation, without which it fails on few samples of many features.
"""

import numpy as np

from rgbd_app.learning.arrays import Matrix
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid

GRID = grid(shrinkage=(0.1, 0.5, 0.9), n_components=(15, 40, 100))


def shared_space(
    gain: Matrix, color_cost: Matrix, depth_cost: Matrix, shrinkage: float, n_components: int
) -> FittedMethod:
    """Project on the directions w = (colour, depth) with the most wᵀ gain w for their cost.

    Each cost is a covariance, and is first moved by `shrinkage` towards a multiple of I.
    """
    from scipy.linalg import block_diag, eigh
    from sklearn.covariance import shrunk_covariance

    costs = [shrunk_covariance(cost, shrinkage) for cost in (color_cost, depth_cost)]
    n_components = min(n_components, *map(len, costs))
    _, directions = eigh(gain, block_diag(*costs))
    return FittedMethod.linear(*np.vsplit(directions[:, -n_components:], [len(color_cost)]))


def correlation_gain(cross: Matrix) -> Matrix:
    """The gain of `shared_space` that is twice the covariance of the two projections."""
    n_color, n_depth = cross.shape
    return np.block([[np.zeros((n_color, n_color)), cross], [cross.T, np.zeros((n_depth,) * 2)]])


def fit(
    training: PairedFeatures, seed: int, *, shrinkage: float, n_components: int
) -> FittedMethod:
    color, depth = training.color, training.depth
    gain = correlation_gain(color.T @ depth)
    return shared_space(gain, color.T @ color, depth.T @ depth, shrinkage, n_components)


CCA = Method("CCA", fit, GRID)
