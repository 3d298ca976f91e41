"""Sparse coding, stated in terms of a Gram matrix so that every update of codes can use it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.arrays import Matrix

# LARS adds one atom a step, so it is slow for dense codes over many atoms. ADMM then needs a few
# dozen matrix products, and can start from the last iteration's codes.
_MOST_ATOMS_FOR_LARS = 64
_RELAXATION = 1.6  # Boyd et al. advise 1.5 to 1.8
# ADMM takes this many steps between checks of the objective or of the optimality conditions.
_STEPS = 8
_MOST_ROUNDS = 25
# This many rows stay in the processor's cache through the steps.
_BLOCK = 256
# The optimality conditions must hold to within this fraction of α/2.
_TOLERANCE = 1e-3


class Lasso:
    """Minimises λᵀGλ − 2qᵀλ + α‖λ‖₁ over the code λ, for one Gram matrix G and many q.

    With G = DDᵀ and q = Dx this is ‖x − Dᵀλ‖² + α‖λ‖₁, with no ½, as the papers write it.
    `gram` is (n_atoms, n_atoms); `correlations` and codes are (n_samples, n_atoms).
    """

    def __init__(self, gram: Matrix, alpha: float) -> None:
        if not alpha > 0:
            raise InvalidValueError(f"The sparsity weight must be above 0, not {alpha}.")
        self.gram = gram
        self.alpha = alpha

    def solve(self, correlations: Matrix) -> Matrix:
        """Return the optimal codes. SPAMS's LARS finishes the rows on which ADMM is too slow."""
        codes = np.zeros_like(correlations)
        unsettled = np.arange(len(codes))
        if len(self.gram) > _MOST_ATOMS_FOR_LARS:
            duals = np.zeros_like(codes)
            for _ in range(_MOST_ROUNDS):
                remaining = correlations[unsettled]
                trial, duals = self._admm(remaining, codes[unsettled], duals)
                codes[unsettled] = trial
                is_unsettled = self._violations(remaining, trial) > _TOLERANCE * self.alpha / 2
                unsettled, duals = unsettled[is_unsettled], duals[is_unsettled]
                if not len(unsettled):
                    return codes
        codes[unsettled] = self.lars(correlations[unsettled])
        return codes

    def improve(self, correlations: Matrix, codes: Matrix) -> Matrix:
        """Take a few steps from `codes` towards the optimum. No row's objective rises."""
        residuals = correlations - codes @ self.gram
        duals = np.clip(residuals, -self.alpha / 2, self.alpha / 2) / self._rho
        trial = np.empty_like(codes)
        for start in range(0, len(codes), _BLOCK):
            rows = slice(start, start + _BLOCK)
            as_float32 = (part[rows].astype(np.float32) for part in (correlations, codes, duals))
            trial[rows], _ = self._admm(*as_float32)
        step = trial - codes
        change = np.einsum("ij,ij->i", step, step @ self.gram - 2 * residuals)
        change += self.alpha * (np.abs(trial) - np.abs(codes)).sum(axis=1)
        trial[change > 0] = codes[change > 0]
        return trial

    def lars(self, correlations: Matrix) -> Matrix:
        """Return the optimal codes by SPAMS, which takes columns and halves the data term."""
        import spams

        codes, needed = np.zeros_like(correlations), self._needed_atoms
        columns = np.asfortranarray(correlations[:, needed].T)
        # Given a Gram matrix, SPAMS uses the signals only to stop early, by their length and
        # energy. These stand-ins are large enough that it never does.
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
        """The indices of the atoms, less any that is parallel to a longer or an earlier one.

        The optimum does not need those, and their ties make LARS go wrong.
        """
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
        # Inverting the Cholesky factor takes a third of the work of a general inverse.
        from scipy.linalg.lapack import dpotrf, dtrtri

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
