"""Ridge regression from the features straight to one-hot labels: no dictionary at all."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, one_hot, ridge
from rgbd_app.learning.checks import as_labels, as_matrix, check_weights


@dataclass(kw_only=True, eq=False)
class Ridge:
    """Minimises ‖H − YWᵀ‖² + penalty ‖W‖²."""

    penalty: float = 0.1

    def fit(self, samples: Matrix, labels: ArrayLike) -> "Ridge":
        samples = as_matrix(samples, "samples")
        labels = as_labels(labels, len(samples))
        check_weights(penalty=self.penalty)
        self.classifier_ = ridge(samples, one_hot(labels), self.penalty)
        return self

    def class_scores(self, samples: Matrix) -> Matrix:
        return as_matrix(samples, "samples", self.classifier_.shape[1]) @ self.classifier_.T
