"""What the coupled dictionary learners share. Equation numbers are the S²CDL paper's.

A domain is one kind of data: colour, depth or the canonical face.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, squared_norm, unit_rows
from rgbd_app.learning.checks import as_matrix, as_numbers, seeded
from rgbd_app.learning.dictionary import learn_dictionary, update_dictionary
from rgbd_app.learning.lasso import Lasso


@dataclass(frozen=True, eq=False)
class Coder:
    """Turns one modality's features into sparse codes (Algorithms 2 and 3).

    The methods take (n_samples, n_features) and return (n_samples, n_atoms). They also take one
    sample as (n_features,).

    dictionary: D, (n_atoms, n_features).
    alpha: the weight α of sparsity.
    transform: the paper's T, (n_atoms, n_atoms), which maps a code to the canonical face's.
    """

    dictionary: np.ndarray
    alpha: float
    transform: np.ndarray

    def codes(self, samples: ArrayLike) -> Matrix:
        """Return the codes Λ that minimise ‖X − ΛD‖² + α‖Λ‖₁."""
        samples = as_numbers(samples, "samples")
        rows = as_matrix(np.atleast_2d(samples), "samples", self._atoms.shape[1])
        # With more atoms than features, ADMM seldom settles, and LARS would have to start again.
        solve = self._lasso.lars if len(self._atoms) > rows.shape[1] else self._lasso.solve
        return solve(rows @ self._atoms.T).reshape(*samples.shape[:-1], -1)

    def canonical_codes(self, samples: ArrayLike) -> Matrix:
        """Return ΛTᵀ, the estimate of the canonical face's codes."""
        return self.codes(samples) @ self.transform.T

    @cached_property
    def _atoms(self) -> Matrix:
        return self.dictionary.astype(np.float64)

    @cached_property
    def _lasso(self) -> Lasso:
        return Lasso(self._atoms @ self._atoms.T, self.alpha)


@dataclass
class Domain:
    """One kind of data, and its unknowns during a fit.

    samples: X, (n_samples, n_features).
    dictionary: D, (n_atoms, n_features).
    codes: Λ, (n_samples, n_atoms).
    transform: T, (n_atoms, n_atoms).
    """

    name: str
    samples: Matrix
    alpha: float
    dictionary: Matrix
    codes: Matrix
    transform: Matrix

    @staticmethod
    def coded(name: str, samples: Matrix, alpha: float, dictionary: Matrix) -> "Domain":
        """Start a domain by coding the samples over `dictionary`, with T as the identity."""
        zeros = np.zeros((len(samples), len(dictionary)))
        codes = Lasso(dictionary @ dictionary.T, alpha).improve(samples @ dictionary.T, zeros)
        return Domain(name, samples, alpha, dictionary, codes, np.eye(len(dictionary)))

    def normal_equations(self) -> tuple[Matrix, Matrix]:
        """Return DDᵀ and XDᵀ, which state the term ‖X − ΛD‖² for `Lasso`."""
        return self.dictionary @ self.dictionary.T, self.samples @ self.dictionary.T

    def update_dictionary(self) -> None:
        """Lower ‖X − ΛD‖² over the dictionary (eq. 11)."""
        self.dictionary = update_dictionary(self.dictionary, self.samples, self.codes)

    def update_codes(self, gamma: float, transform: Matrix, target: Matrix) -> None:
        """Lower this domain's terms plus γ‖Λ transformᵀ − target‖² over the codes (eq. 13)."""
        gram, correlations = self.normal_equations()
        gram += gamma * transform.T @ transform
        correlations += target @ (gamma * transform)
        self.codes = Lasso(gram, self.alpha).improve(correlations, self.codes)

    def terms(self) -> dict[str, float]:
        """Return this domain's terms of the objective (eq. 6), by name."""
        return {
            f"{self.name} error": squared_norm(self.samples - self.codes @ self.dictionary),
            f"{self.name} sparsity": self.alpha * float(np.abs(self.codes).sum()),
        }

    def coder(self) -> Coder:
        return Coder(self.dictionary, self.alpha, self.transform)


def initial_domains(
    data: dict[str, Matrix], alphas: Sequence[float], n_atoms: int, *, joint: bool, seed: int
) -> list[Domain]:
    """Learn an initial dictionary for each named array (n_samples, n_features) in `data`.

    If `joint`, the dictionaries are learnt together, with shared codes (eq. 10). Otherwise each is
    learnt by itself.
    """
    rng = seeded(seed)
    parts = list(data.values())
    if joint:
        stacked = learn_dictionary(np.hstack(parts), n_atoms, alphas[0], rng)
        ends = np.cumsum([part.shape[1] for part in parts])
        dictionaries = [unit_rows(atoms) for atoms in np.hsplit(stacked, ends[:-1])]
    else:
        dictionaries = [
            learn_dictionary(part, n_atoms, alpha, rng)
            for part, alpha in zip(parts, alphas, strict=True)
        ]
    return [
        Domain.coded(name, samples, alpha, atoms)
        for (name, samples), alpha, atoms in zip(data.items(), alphas, dictionaries, strict=True)
    ]
