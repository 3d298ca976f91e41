"""K-SVD (Aharon, Elad and Bruckstein, 2006), with a ridge classifier on its codes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, one_hot, ridge, unit_rows
from rgbd_app.learning.checks import as_labels, as_matrix, check_counts, check_weights, seeded
from rgbd_app.learning.dictionary import class_atoms


def pursuit(dictionary: Matrix, samples: Matrix, sparsity: int) -> Matrix:
    """Codes of at most `sparsity` unit atoms, by SPAMS's orthogonal matching pursuit."""
    import spams

    signals, atoms = np.asfortranarray(samples.T), np.asfortranarray(dictionary.T)
    return spams.omp(signals, atoms, L=sparsity, eps=1e-12, numThreads=1).T.toarray()


def ksvd(dictionary: Matrix, samples: Matrix, sparsity: int, n_iter: int) -> Matrix:
    """Improve `dictionary`. As in Rubinstein et al., one power step stands for each SVD."""
    dictionary = unit_rows(dictionary)
    for _ in range(n_iter):
        codes = pursuit(dictionary, samples, sparsity)
        residuals = samples - codes @ dictionary
        for j in np.flatnonzero(codes.any(axis=0)):
            users = np.flatnonzero(codes[:, j])
            without = residuals[users] + np.outer(codes[users, j], dictionary[j])
            dictionary[j] = unit_rows(codes[users, j] @ without)
            residuals[users] = without - np.outer(without @ dictionary[j], dictionary[j])
    return dictionary


@dataclass(kw_only=True, eq=False)
class KSVD:
    """Minimises ‖Y − XD‖² with at most `sparsity` atoms a sample, then fits the classifier."""

    n_atoms: int
    sparsity: int = 30
    ridge_penalty: float = 0.1
    max_iter: int = 15
    random_state: int = 0

    def fit(self, samples: Matrix, labels: ArrayLike) -> "KSVD":
        samples = as_matrix(samples, "samples")
        labels = as_labels(labels, len(samples))
        check_counts(n_atoms=self.n_atoms, sparsity=self.sparsity, max_iter=self.max_iter)
        check_weights(ridge_penalty=self.ridge_penalty)
        rng = seeded(self.random_state)
        atoms, owners = class_atoms(samples, labels, self.n_atoms, rng)
        targets = one_hot(labels)
        self._learn(atoms, samples, targets, targets[:, owners])
        return self

    def class_scores(self, samples: Matrix) -> Matrix:
        samples = as_matrix(samples, "samples", self.dictionary_.shape[1])
        return pursuit(self.dictionary_, samples, self.sparsity) @ self.classifier_.T

    def _learn(self, atoms: Matrix, samples: Matrix, targets: Matrix, own_atoms: Matrix) -> None:
        self.dictionary_ = ksvd(atoms, samples, self.sparsity, self.max_iter)
        self.classifier_ = self._regression(self.dictionary_, samples, targets)

    def _regression(self, atoms: Matrix, samples: Matrix, targets: Matrix) -> Matrix:
        return ridge(pursuit(atoms, samples, self.sparsity), targets, self.ridge_penalty)

    def _learn_beside(self, atoms: Matrix, samples: Matrix, extra: Matrix) -> tuple[Matrix, Matrix]:
        """K-SVD on `samples` and `extra` side by side: unit atoms, and their map to `extra`."""
        start = np.hstack([atoms, self._regression(atoms, samples, extra).T])
        stacked = ksvd(start, np.hstack([samples, extra]), self.sparsity, self.max_iter)
        atoms, maps = np.hsplit(stacked, [samples.shape[1]])
        return unit_rows(atoms), maps.T / np.maximum(np.linalg.norm(atoms, axis=1), 1e-12)
