"""The pairwise term of DDL-PC, ½ Σᵢⱼ |Mᵢⱼ| ‖λᵢ − sign(Mᵢⱼ) λⱼ‖² = tr(ΛᵀLΛ)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, class_means


@dataclass(frozen=True)
class PairGraph:
    """The pairs of samples whose codes should be alike (Mᵢⱼ = 1) or unlike (Mᵢⱼ = −1).

    laplacian: maps the codes Λ (n_samples, n_atoms) to LΛ, where L = diag(Σⱼ|Mᵢⱼ|) − M. Taking the
        degrees from |M| keeps L positive semi-definite. With signed degrees, the objective would
        have no lower bound.
    bound: an upper bound on L's largest eigenvalue.
    """

    laplacian: Callable[[Matrix], Matrix]
    bound: float

    @classmethod
    def from_labels(cls, labels: ArrayLike) -> "PairGraph":
        """Set Mᵢⱼ to 1 within a class and to 0 elsewhere, without listing the pairs."""

        def laplacian(codes: Matrix) -> Matrix:
            means, classes, sizes = class_means(codes, labels)
            return sizes[classes, None] * (codes - means[classes])

        return cls(laplacian, float(np.unique(labels, return_counts=True)[1].max()))

    @classmethod
    def from_pairs(cls, pairs: ArrayLike, same: ArrayLike, n_samples: int) -> "PairGraph":
        """Set Mᵢⱼ for each row of `pairs` (n_pairs, 2): 1 where `same` (n_pairs,), else −1."""
        from scipy import sparse

        first, second = np.asarray(pairs).T
        signs = np.where(same, 1.0, -1.0)
        half = sparse.csr_array((signs, (first, second)), shape=(n_samples, n_samples))
        weights = half + half.T
        degrees = abs(weights).sum(axis=1)
        matrix = sparse.diags_array(degrees) - weights
        return cls(matrix.dot, float((degrees[first] + degrees[second]).max()))

    def energy(self, codes: Matrix) -> float:
        """Return the pairwise term, tr(ΛᵀLΛ)."""
        return float(np.vdot(codes, self.laplacian(codes)))

    def anchors(self, codes: Matrix) -> Matrix:
        """Return A (n_samples, n_atoms) such that bound·‖Λ‖² − 2⟨A, Λ⟩ majorises the energy.

        Up to a constant, that function equals the energy at `codes` and is nowhere below it. It has
        no term that joins two samples, so all samples can be coded at once, and the true objective
        falls at least as much as the function does.
        """
        return self.bound * codes - self.laplacian(codes)
