"""SVM+ (Vapnik and Vashist, 2009), with the squared loss of Li et al., 2016. Minimise

    ‖w‖² + γ (‖w*‖² + b*²) + Σ Cᵢξᵢ²   such that   yᵢ (w·xᵢ + b) ≥ 1 − ξᵢ

A training sample's slack is not free: it is ξᵢ = w*·x*ᵢ + b*, where x* is its other modality.
As in `svm`, each gallery capture has its own machine. The gallery has no other modality, so its
slacks stay free.
"""

import numpy as np
from numpy.typing import NDArray

from rgbd_app.learning.arrays import Matrix, unit_rows
from rgbd_app.learning.baselines.svm import MOST_NEGATIVES
from rgbd_app.learning.matching import FittedMethod, Method, Modality, PairedFeatures, grid

_HARD_MARGIN = 1e8


def slack_kernel(privileged: Matrix, cost: float, gamma: float) -> Matrix:
    """Return G = (γI + C K*)⁻¹ K*, (n_samples, n_samples), where K* is the privileged kernel.

    `privileged` is (n_samples, n_privileged). The slacks are Gα, where α holds the multipliers of
    the margin constraints.
    """
    kernel = privileged @ privileged.T + 1
    return np.linalg.solve(gamma * np.eye(len(kernel)) + cost * kernel, kernel)


def dual_weights(kernel: Matrix, slacks: Matrix, positive: NDArray[np.bool_]) -> Matrix:
    """Return αᵢyᵢ (n_samples,), so that w = Σ αᵢyᵢxᵢ.

    The dual problem is that of a hard-margin machine with `slacks` added to its `kernel`. Both are
    (n_samples, n_samples), and `positive` is (n_samples,).
    """
    from sklearn.svm import SVC

    signs, weights = np.where(positive, 1, -1), np.zeros(len(positive))
    machine = SVC(C=_HARD_MARGIN, kernel="precomputed")
    machine.fit(kernel + slacks * np.outer(signs, signs), positive)
    weights[machine.support_] = machine.dual_coef_[0]
    return weights


def fit(training: PairedFeatures, seed: int, *, cost: float, gamma: float) -> FittedMethod:
    from scipy.linalg import block_diag

    negatives = training.at_most(MOST_NEGATIVES, seed)
    corrected = {
        "color": slack_kernel(negatives.depth, cost, gamma),
        "depth": slack_kernel(negatives.color, cost, gamma),
    }

    def compare(probes: Matrix, gallery: Matrix, modality: Modality) -> Matrix:
        samples = np.vstack([gallery, negatives.of(modality)])
        kernel, normals = samples @ samples.T, []
        for own in range(len(gallery)):
            slacks = block_diag(np.eye(len(gallery)) / cost, corrected[modality])
            slacks[own, own] /= len(samples) - 1  # the one positive weighs as much as the rest
            normals.append(dual_weights(kernel, slacks, np.arange(len(samples)) == own) @ samples)
        return probes @ unit_rows(np.array(normals)).T

    return FittedMethod(np.asarray, np.asarray, compare)


METHODS = {
    "svm-plus": Method("SVM+", fit, grid(cost=(0.03, 0.3, 3), gamma=(0.01, 1)), cross_modal=False)
}
