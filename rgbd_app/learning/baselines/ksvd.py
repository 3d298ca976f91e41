"""K-SVD (Aharon, Elad and Bruckstein, 2006), with a ridge classifier on its codes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, one_hot, ridge, unit_rows
from rgbd_app.learning.checks import as_labels, as_matrix, check_counts, check_weights, seeded
from rgbd_app.learning.classification import dictionary_classifier
from rgbd_app.learning.dictionary import class_atoms


def pursuit(dictionary: Matrix, samples: Matrix, sparsity: int) -> Matrix:
    """Code `samples` (n_samples, n_features) by SPAMS's orthogonal matching pursuit.

    `dictionary` is (n_atoms, n_features), with atoms of unit length. The codes are (n_samples,
    n_atoms), and each uses at most `sparsity` atoms.
    """
    import spams

    signals, atoms = np.asfortranarray(samples.T), np.asfortranarray(dictionary.T)
    return spams.omp(signals, atoms, L=sparsity, eps=1e-12, numThreads=1).T.toarray()


def ksvd(dictionary: Matrix, samples: Matrix, sparsity: int, n_iter: int) -> Matrix:
    """Lower ‖Y − XD‖² from `dictionary` (n_atoms, n_features), and return the new dictionary.

    `samples` is Y, (n_samples, n_features). As in Rubinstein et al., one step of power iteration
    replaces each SVD.
    """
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
    """Minimises ‖Y − XD‖² with at most `sparsity` atoms a sample, then fits the classifier.

    Y holds the samples (n_samples, n_features), X their codes (n_samples, n_atoms), and D the atoms
    (n_atoms, n_features). A fit leaves D as `dictionary_`, and `classifier_` (n_classes, n_atoms).
    """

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
        """Set `dictionary_` and `classifier_`, starting from `atoms`. Subclasses replace this.

        targets: (n_samples, n_classes), the one-hot labels.
        own_atoms: (n_samples, n_atoms), 1 where the atom was drawn from the sample's class.
        """
        self.dictionary_ = ksvd(atoms, samples, self.sparsity, self.max_iter)
        self.classifier_ = self._regression(self.dictionary_, samples, targets)

    def _regression(self, atoms: Matrix, samples: Matrix, targets: Matrix) -> Matrix:
        return ridge(pursuit(atoms, samples, self.sparsity), targets, self.ridge_penalty)

    def _learn_beside(self, atoms: Matrix, samples: Matrix, extra: Matrix) -> tuple[Matrix, Matrix]:
        """Run K-SVD on `samples` with the columns of `extra` (n_samples, n_extra) appended.

        Return the unit atoms, and the map (n_extra, n_atoms) from their codes to `extra`.
        """
        start = np.hstack([atoms, self._regression(atoms, samples, extra).T])
        stacked = ksvd(start, np.hstack([samples, extra]), self.sparsity, self.max_iter)
        atoms, maps = np.hsplit(stacked, [samples.shape[1]])
        return unit_rows(atoms), maps.T / np.maximum(np.linalg.norm(atoms, axis=1), 1e-12)


METHODS = {"ksvd": dictionary_classifier("K-SVD", KSVD)}
