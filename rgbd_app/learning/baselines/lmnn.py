"""Large-margin nearest neighbour (Weinberger and Saul, 2009). With dᵢⱼ = ‖(xᵢ − xⱼ)L‖², minimise

    Σ_{i, j ⇝ i} dᵢⱼ  +  Σ_{i, j ⇝ i} Σ_{l of another class} max(0, 1 + dᵢⱼ − dᵢₗ)

where j ⇝ i are the target neighbours of i: the few nearest samples of its own class, chosen once.
The two terms have equal weight, as with the paper's μ = ½. Stopping early is the only
regularisation, so the number of steps is tuned.
"""

import numpy as np
from numpy.typing import NDArray

from rgbd_app.learning.arrays import Matrix, squared_distances
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid

_N_TARGETS = 3
# The cost of a step grows with the square of the number of samples.
_MOST_SAMPLES = 1500


def lmnn(samples: Matrix, labels: NDArray, max_iter: int) -> Matrix:
    """Return L (n_features, n_features) after `max_iter` quasi-Newton steps from the identity.

    `samples` is (n_samples, n_features) and `labels` is (n_samples,).
    """
    from scipy.optimize import minimize

    same, rows = labels[:, None] == labels, np.arange(len(samples))
    within = np.where(same & (rows[:, None] != rows), squared_distances(samples, samples), np.inf)
    targets = np.argsort(within, axis=1)[:, :_N_TARGETS].T
    start = np.eye(samples.shape[1])

    def loss_and_gradient(flat: Matrix) -> tuple[float, Matrix]:
        mapped = samples @ flat.reshape(start.shape)
        distances = squared_distances(mapped, mapped)
        weights, n_impostors = np.zeros_like(distances), 0  # how often each distance counts
        for target in targets:
            has_target = np.isfinite(within[rows, target])
            is_impostor = (
                (distances < 1 + distances[rows, target, None]) & ~same & has_target[:, None]
            )
            weights -= is_impostor
            weights[rows, target] += has_target + is_impostor.sum(axis=1)
            n_impostors += int(is_impostor.sum())
        laplacian = np.diag(weights.sum(axis=0) + weights.sum(axis=1)) - weights - weights.T
        gradient = 2 * samples.T @ (laplacian @ mapped)
        return float(np.vdot(weights, distances)) + n_impostors, gradient.ravel()

    options = {"maxiter": max_iter}
    found = minimize(loss_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape)


def fit(training: PairedFeatures, seed: int, *, max_iter: int) -> FittedMethod:
    kept = training.at_most(_MOST_SAMPLES, seed)
    color, depth = (lmnn(samples, kept.people, max_iter) for samples in (kept.color, kept.depth))
    return FittedMethod.linear(color, depth)


METHODS = {"lmnn": Method("LMNN", fit, grid(max_iter=(2, 6, 18)), cross_modal=False)}
