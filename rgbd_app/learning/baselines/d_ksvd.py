"""Discriminative K-SVD (Zhang and Li, 2010)."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.learning.arrays import Matrix
from rgbd_app.learning.baselines.ksvd import KSVD
from rgbd_app.learning.checks import check_weights


@dataclass(kw_only=True, eq=False)
class DKSVD(KSVD):
    """Minimises ‖Y − XD‖² + γ‖H − XWᵀ‖², as K-SVD on the samples and their labels H side by side.

    The classifier is the W that this gives, and is not fitted again.
    """

    gamma: float = 0.01

    def _learn(self, atoms: Matrix, samples: Matrix, targets: Matrix, own_atoms: Matrix) -> None:
        check_weights(gamma=self.gamma)
        self.dictionary_, maps = self._learn_beside(atoms, samples, np.sqrt(self.gamma) * targets)
        self.classifier_ = maps / np.sqrt(self.gamma)
