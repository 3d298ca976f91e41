"""Label-consistent K-SVD (Jiang, Lin and Davis, 2011)."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.learning.arrays import Matrix
from rgbd_app.learning.baselines.ksvd import KSVD
from rgbd_app.learning.checks import check_weights
from rgbd_app.learning.classification import dictionary_classifier


@dataclass(kw_only=True, eq=False)
class LCKSVD(KSVD):
    """Minimises ‖Y − XD‖² + α‖Q − XAᵀ‖² + β‖H − XWᵀ‖², by K-SVD on Y with Q and H appended.

    Y, X and D are as in `KSVD`. Q, (n_samples, n_atoms), marks the atoms of each sample's own
    class, and A is (n_atoms, n_atoms). H holds the one-hot labels (n_samples, n_classes), and W is
    (n_classes, n_atoms). The classifier is then fitted again to the codes that D alone gives,
    because new samples are coded in that way.
    """

    alpha: float = 0.004
    beta: float = 0.001

    def _learn(self, atoms: Matrix, samples: Matrix, targets: Matrix, own_atoms: Matrix) -> None:
        check_weights(alpha=self.alpha, beta=self.beta, may_be_zero=True)
        extra = np.hstack([np.sqrt(self.alpha) * own_atoms, np.sqrt(self.beta) * targets])
        self.dictionary_, _ = self._learn_beside(atoms, samples, extra)
        self.classifier_ = self._regression(self.dictionary_, samples, targets)


METHODS = {"lc-ksvd": dictionary_classifier("LC-KSVD", LCKSVD)}
