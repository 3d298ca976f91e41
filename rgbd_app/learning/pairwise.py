"""The pairwise term of DDL-PC, ½ Σᵢⱼ |Mᵢⱼ| ‖λᵢ − sign(Mᵢⱼ) λⱼ‖² = tr(ΛᵀLΛ)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, class_means


@dataclass(frozen=True)
class PairGraph:
    """Which samples should have like codes (Mᵢⱼ = 1) and which unlike (Mᵢⱼ = −1).

    `laplacian` maps Λ to LΛ, where L = diag(Σⱼ|Mᵢⱼ|) − M. Taking the degrees from |M| keeps L
    positive semi-definite; with signed degrees the objective has no lower bound.
    `bound` is at least L's largest eigenvalue.
    """

    laplacian: Callable[[Matrix], Matrix]
    bound: float

    @classmethod
    def from_labels(cls, labels: ArrayLike) -> "PairGraph":
        """Mᵢⱼ = 1 within a class, else 0. The pairs are never listed."""

        def laplacian(codes: Matrix) -> Matrix:
            means, classes, sizes = class_means(codes, labels)
            return sizes[classes, None] * (codes - means[classes])

        return cls(laplacian, float(np.unique(labels, return_counts=True)[1].max()))

    @classmethod
    def from_pairs(cls, pairs: ArrayLike, same: ArrayLike, n_samples: int) -> "PairGraph":
        """Mᵢⱼ = ±1 for each row (i, j) of `pairs`, as `same` is true or false."""
        from scipy import sparse

        first, second = np.asarray(pairs).T
        signs = np.where(same, 1.0, -1.0)
        half = sparse.csr_array((signs, (first, second)), shape=(n_samples, n_samples))
        weights = half + half.T
        degrees = abs(weights).sum(axis=1)
        matrix = sparse.diags_array(degrees) - weights
        return cls(matrix.dot, float((degrees[first] + degrees[second]).max()))

    def energy(self, codes: Matrix) -> float:
        """tr(ΛᵀLΛ)."""
        return float(np.vdot(codes, self.laplacian(codes)))

    def anchors(self, codes: Matrix) -> Matrix:
        """A such that bound·‖Λ‖² − 2⟨A, Λ⟩, plus a constant, meets the energy at `codes`.

        It is nowhere below the energy, and it couples no two samples. So all samples can be
        coded at once against it, and the true objective falls at least as much.
        """
        return self.bound * codes - self.laplacian(codes)
