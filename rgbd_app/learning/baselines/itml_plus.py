"""ITML+ (Xu, Li and Xu, 2015): information-theoretic metric learning with privileged information.

For pairs whose differences are x in the features and z in the privileged ones, minimise

    D(M, I) + λ D(P, I) + γ Σ D(zᵀPz, bound)

such that xᵀMx is at most zᵀPz for one person, and at least that for two. D is the LogDet
divergence. So a pair that is hard in the other modality gets more slack in this one.
"""

import numpy as np
from numpy.typing import NDArray

from rgbd_app.learning.arrays import Matrix
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid

# Every pair of the samples is listed, so memory grows with the square of their number.
_MOST_SAMPLES = 1500
# This many genuine pairs are used, and as many impostor pairs.
_MOST_PAIRS = 800
# As in ITML, these percentiles of the distances bound genuine and impostor pairs.
_BOUND_PERCENTILES = 5, 95
_LEAST_DISTANCE = 1e-12  # no metric moves equal samples apart


def itml_plus(
    differences: Matrix,
    privileged: Matrix,
    same: NDArray[np.bool_],
    bounds: Matrix,
    *,
    slack_weight: float,
    privileged_weight: float = 0.1,
    sweeps: int = 4,
) -> tuple[Matrix, Matrix]:
    """Minimise the objective above by cyclic Bregman projections, and return M and P.

    A projection moves 1/xᵀMx, 1/zᵀPz and the reciprocal of the pair's slack to their weighted mean,
    unless its multiplier would fall below 0.

    differences: x, (n_pairs, n_features). M is (n_features, n_features).
    privileged: z, (n_pairs, n_privileged). P is (n_privileged, n_privileged).
    same: (n_pairs,), whether a pair shows one person.
    bounds: (n_pairs,).
    slack_weight, privileged_weight: γ and λ.
    """
    from scipy.linalg.blas import dsymv, dsyr

    metric, corrector = (np.eye(each.shape[1], order="F") for each in (differences, privileged))
    signs, inverse_slacks, multipliers = np.where(same, 1, -1), 1 / bounds, np.zeros(len(same))
    total = slack_weight + privileged_weight
    for pair in np.tile(np.arange(len(same)), sweeps):
        x, z, sign = differences[pair], privileged[pair], signs[pair]
        mx, pz = dsymv(1, metric, x), dsymv(1, corrector, z)
        distance, slack = x @ mx, z @ pz
        if min(distance, slack) < _LEAST_DISTANCE:
            continue
        pull = privileged_weight / slack + slack_weight * inverse_slacks[pair]
        step = max(sign * ((1 / distance + pull) / (1 + total) - 1 / distance), -multipliers[pair])
        multipliers[pair] += step
        inverse_slacks[pair] = (pull - sign * step) / total
        dsyr(-sign * step / (1 + sign * step * distance), mx, a=metric, overwrite_a=True)
        dsyr((1 / inverse_slacks[pair] - slack) / slack**2, pz, a=corrector, overwrite_a=True)
    return _symmetric(metric), _symmetric(corrector)


def fit(training: PairedFeatures, seed: int, *, slack_weight: float) -> FittedMethod:
    kept, rng = training.at_most(_MOST_SAMPLES, seed), np.random.default_rng(seed)
    alike = kept.people[:, None] == kept.people
    kinds = [rng.permutation(np.argwhere(np.triu(k, 1)))[:_MOST_PAIRS] for k in (alike, ~alike)]
    first, second = rng.permutation(np.vstack(kinds)).T
    same = alike[first, second]
    color, depth = (samples[first] - samples[second] for samples in (kept.color, kept.depth))

    def factor(differences: Matrix, privileged: Matrix) -> Matrix:
        distances = (differences**2).sum(axis=1)
        bounds = np.percentile(distances[distances >= _LEAST_DISTANCE], _BOUND_PERCENTILES)
        metric, _ = itml_plus(
            differences, privileged, same, np.where(same, *bounds), slack_weight=slack_weight
        )
        return np.linalg.cholesky(metric)

    return FittedMethod.linear(factor(color, depth), factor(depth, color))


def _symmetric(upper: Matrix) -> Matrix:
    """Complete a symmetric matrix, of which BLAS updates only the upper triangle."""
    return np.triu(upper) + np.triu(upper, 1).T


METHODS = {"itml-plus": Method("ITML+", fit, grid(slack_weight=(0.1, 1, 10)), cross_modal=False)}
