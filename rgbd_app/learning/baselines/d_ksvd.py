"""Discriminative K-SVD (Zhang and Li, 2010)."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.learning.arrays import Matrix
from rgbd_app.learning.baselines.ksvd import KSVD
from rgbd_app.learning.checks import check_weights
from rgbd_app.learning.classification import dictionary_classifier


@dataclass(kw_only=True, eq=False)
class DKSVD(KSVD):
    """Minimises ‖Y − XD‖² + γ‖H − XWᵀ‖², by K-SVD on the samples with their labels appended.

    Y, X and D are as in `KSVD`. H holds the one-hot labels (n_samples, n_classes). W, (n_classes,
    n_atoms), is kept as the classifier and is not fitted again.
    """

    gamma: float = 0.01

    def _learn(self, atoms: Matrix, samples: Matrix, targets: Matrix, own_atoms: Matrix) -> None:
        check_weights(gamma=self.gamma)
        self.dictionary_, maps = self._learn_beside(atoms, samples, np.sqrt(self.gamma) * targets)
        self.classifier_ = maps / np.sqrt(self.gamma)


METHODS = {"d-ksvd": dictionary_classifier("D-KSVD", DKSVD)}
