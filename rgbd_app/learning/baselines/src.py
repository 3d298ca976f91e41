"""Sparse representation classification (Wright et al., 2009)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, one_hot, unit_rows
from rgbd_app.learning.checks import as_labels, as_matrix
from rgbd_app.learning.lasso import Lasso


@dataclass(kw_only=True, eq=False)
class SRC:
    """Codes a sample over all the training samples; the class that rebuilds it best wins."""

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
