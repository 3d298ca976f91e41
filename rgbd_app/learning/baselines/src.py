"""Sparse representation classification (Wright et al., 2009)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, one_hot, unit_rows
from rgbd_app.learning.checks import as_labels, as_matrix
from rgbd_app.learning.classification import ClassifierMethod
from rgbd_app.learning.lasso import Lasso


@dataclass(kw_only=True, eq=False)
class SRC:
    """Minimises ‖y − xD‖² + γ‖x‖₁, where the atoms D are all of the training samples.

    y is a sample (n_features,), x is its code (n_training,), and D is (n_training, n_features). The
    class whose atoms alone reconstruct y best has the highest score.
    """

    gamma: float = 0.01

    def fit(self, samples: Matrix, labels: ArrayLike) -> "SRC":
        samples = as_matrix(samples, "samples")
        labels = as_labels(labels, len(samples))
        self._atoms, self._members = unit_rows(samples), one_hot(labels).T.astype(bool)
        return self

    def class_scores(self, samples: Matrix) -> Matrix:
        atoms = self._atoms
        samples = as_matrix(samples, "samples", atoms.shape[1])
        codes = Lasso(atoms @ atoms.T, self.gamma).lars(samples @ atoms.T)
        rebuilt = (codes[:, own] @ atoms[own] for own in self._members)
        return -np.column_stack([np.linalg.norm(samples - part, axis=1) for part in rebuilt])


METHODS = {"src": ClassifierMethod("SRC", lambda n_atoms, seed: SRC())}
