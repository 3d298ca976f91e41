"""Label-consistent K-SVD (Jiang, Lin and Davis, 2011)."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.learning.arrays import Matrix
from rgbd_app.learning.baselines.ksvd import KSVD
from rgbd_app.learning.checks import check_weights


@dataclass(kw_only=True, eq=False)
class LCKSVD(KSVD):
    """Minimises ‖Y − XD‖² + α‖Q − XAᵀ‖² + β‖H − XWᵀ‖², as K-SVD on the three side by side.

    Q marks the atoms of each sample's own class, and H its label. The classifier is then fitted
    again, to the codes that D gives alone, as it will for new samples.
    """

    alpha: float = 0.004
    beta: float = 0.001

    def _learn(self, atoms: Matrix, samples: Matrix, targets: Matrix, own_atoms: Matrix) -> None:
        check_weights(alpha=self.alpha, beta=self.beta, may_be_zero=True)
        extra = np.hstack([np.sqrt(self.alpha) * own_atoms, np.sqrt(self.beta) * targets])
        self.dictionary_, _ = self._learn_beside(atoms, samples, extra)
        self.classifier_ = self._regression(self.dictionary_, samples, targets)
