"""Large-margin nearest neighbour (Weinberger and Saul, 2009). With dᵢⱼ = ‖(xᵢ − xⱼ)L‖², minimise

    Σ_{i, j ⇝ i} dᵢⱼ  +  Σ_{i, j ⇝ i} Σ_{l of another class} max(0, 1 + dᵢⱼ − dᵢₗ)

where j ⇝ i are i's targets: its nearest few of its own class, chosen once. The two terms count
alike, as their μ = ½ has it. Nothing else holds L near I, so the number of steps is tuned.
"""

import numpy as np
from numpy.typing import NDArray

from rgbd_app.learning.arrays import Matrix, squared_distances
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid

_N_TARGETS = 3
_MOST_SAMPLES = 1500  # a step costs their square


def lmnn(samples: Matrix, labels: NDArray, max_iter: int) -> Matrix:
    """L, of shape (n_features, n_features), after `max_iter` quasi-Newton steps from I."""
    from scipy.optimize import minimize

    same, rows = labels[:, None] == labels, np.arange(len(samples))
    within = np.where(same & (rows[:, None] != rows), squared_distances(samples, samples), np.inf)
    targets = np.argsort(within, axis=1)[:, :_N_TARGETS].T
    start = np.eye(samples.shape[1])

    def loss_and_gradient(flat: Matrix) -> tuple[float, Matrix]:
        mapped = samples @ flat.reshape(start.shape)
        distances = squared_distances(mapped, mapped)
        weights, n_intruders = np.zeros_like(distances), 0  # how often each distance counts
        for target in targets:
            has_one = np.isfinite(within[rows, target])
            intrudes = (distances < 1 + distances[rows, target, None]) & ~same & has_one[:, None]
            weights -= intrudes
            weights[rows, target] += has_one + intrudes.sum(axis=1)
            n_intruders += int(intrudes.sum())
        laplacian = np.diag(weights.sum(axis=0) + weights.sum(axis=1)) - weights - weights.T
        gradient = 2 * samples.T @ (laplacian @ mapped)
        return float(np.vdot(weights, distances)) + n_intruders, gradient.ravel()

    options = {"maxiter": max_iter}
    found = minimize(loss_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape)


def fit(training: PairedFeatures, seed: int, *, max_iter: int) -> FittedMethod:
    kept = training.at_most(_MOST_SAMPLES, seed)
    color, depth = (lmnn(samples, kept.people, max_iter) for samples in (kept.color, kept.depth))
    return FittedMethod.linear(color, depth)


LMNN = Method("LMNN", fit, grid(max_iter=(2, 6, 18)), cross_modal=False)
