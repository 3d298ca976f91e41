"""Sparse coding: the problem behind every code update, in terms of a Gram matrix."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.arrays import Matrix

# LARS adds one atom a step, so it is slow for dense codes over many atoms. ADMM then needs a few
# dozen matrix products, and can start from the last iteration's codes.
_MOST_ATOMS_FOR_LARS = 64
_RELAXATION = 1.6  # Boyd et al. advise 1.5 to 1.8
_STEPS = 8  # between two looks at the objective or the optimality conditions
_MOST_ROUNDS = 25
_BLOCK = 256  # rows that stay in the processor's cache through the steps
_TOLERANCE = 1e-3  # of the optimality conditions, as a share of α/2


class Lasso:
    """min_λ  λᵀGλ − 2qᵀλ + α‖λ‖₁, for one G and many q.

    With G = DDᵀ and q = Dx this is ‖x − Dᵀλ‖² + α‖λ‖₁, with no ½, as the papers write it.
    `gram` is (n_atoms, n_atoms); `correlations` and codes are (n_samples, n_atoms).
    """

    def __init__(self, gram: Matrix, alpha: float) -> None:
        if not alpha > 0:
            raise InvalidValueError(f"The sparsity weight must be above 0, not {alpha}.")
        self.gram = gram
        self.alpha = alpha

    def solve(self, correlations: Matrix) -> Matrix:
        """The minimiser. Rows that ADMM does not settle are finished by SPAMS's LARS."""
        codes = np.zeros_like(correlations)
        unsettled = np.arange(len(codes))
        if len(self.gram) > _MOST_ATOMS_FOR_LARS:
            duals = np.zeros_like(codes)
            for _ in range(_MOST_ROUNDS):
                remaining = correlations[unsettled]
                trial, duals = self._admm(remaining, codes[unsettled], duals)
                codes[unsettled] = trial
                short = self._violations(remaining, trial) > _TOLERANCE * self.alpha / 2
                unsettled, duals = unsettled[short], duals[short]
                if not len(unsettled):
                    return codes
        codes[unsettled] = self.lars(correlations[unsettled])
        return codes

    def improve(self, correlations: Matrix, codes: Matrix) -> Matrix:
        """A few steps from `codes` towards the minimiser. No row's objective rises."""
        residuals = correlations - codes @ self.gram
        duals = np.clip(residuals, -self.alpha / 2, self.alpha / 2) / self._rho
        trial = np.empty_like(codes)
        for start in range(0, len(codes), _BLOCK):
            rows = slice(start, start + _BLOCK)
            single = (part[rows].astype(np.float32) for part in (correlations, codes, duals))
            trial[rows], _ = self._admm(*single)
        step = trial - codes
        change = np.einsum("ij,ij->i", step, step @ self.gram - 2 * residuals)
        change += self.alpha * (np.abs(trial) - np.abs(codes)).sum(axis=1)
        trial[change > 0] = codes[change > 0]
        return trial

    def lars(self, correlations: Matrix) -> Matrix:
        """The minimiser by SPAMS, which takes samples as columns and halves the data term."""
        import spams

        codes, needed = np.zeros_like(correlations), self._needed_atoms
        columns = np.asfortranarray(correlations[:, needed].T)
        # Of the signals SPAMS reads only the length and the energy, as limits on the path.
        signals = np.full(columns.shape, 1e3, order="F")
        gram = np.asfortranarray(self.gram[np.ix_(needed, needed)])
        found = spams.lasso(signals, Q=gram, q=columns, lambda1=self.alpha / 2, numThreads=1)
        codes[:, needed] = found.T.toarray()
        return codes

    def _violations(self, correlations: Matrix, codes: Matrix) -> Matrix:
        """How far each row is from 0 ∈ Gλ − q + (α/2) ∂‖λ‖₁."""
        gaps = np.abs(correlations - codes @ self.gram - self.alpha / 2 * np.sign(codes))
        return (gaps - self.alpha / 2 * (codes == 0)).max(axis=1)

    @cached_property
    def _needed_atoms(self) -> NDArray[np.intp]:
        """The longest atom on each line. No minimiser needs the rest, and ties lead LARS astray."""
        energies = self.gram.diagonal()
        parallel = self.gram**2 >= (1 - 1e-12) * np.outer(energies, energies)
        places = np.argsort(np.argsort(-energies, kind="stable"))
        return np.flatnonzero(~(parallel & (places < places[:, None])).any(axis=1))

    @cached_property
    def _rho(self) -> float:
        return max(0.15 * float(self.gram.diagonal().mean()), self.alpha)

    @cached_property
    def _smoother(self) -> Matrix:
        """ρ(G + ρI)⁻¹, over-relaxed."""
        from scipy.linalg.lapack import dpotrf, dtrtri  # a third of a general inverse's work

        factor, _ = dpotrf(self.gram / self._rho + np.eye(len(self.gram)))
        inverse, _ = dtrtri(factor, overwrite_c=True)
        return _RELAXATION * (inverse @ inverse.T)

    def _admm(self, correlations: Matrix, codes: Matrix, duals: Matrix) -> tuple[Matrix, Matrix]:
        smoother = self._smoother.astype(codes.dtype, copy=False)
        pull, limit = correlations / self._rho, float(self.alpha / 2 / self._rho)
        for _ in range(_STEPS):
            moved = (pull + codes - duals) @ smoother + (1 - _RELAXATION) * codes + duals
            duals = moved.clip(-limit, limit)
            codes = moved - duals
        return codes, duals
