"""Ridge regression from the features straight to one-hot labels: no dictionary at all."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, one_hot, ridge


@dataclass(kw_only=True, eq=False)
class Ridge:
    """Minimises ‖H − YWᵀ‖² + penalty ‖W‖²."""

    penalty: float = 0.1

    def fit(self, samples: Matrix, labels: ArrayLike) -> "Ridge":
        self.classifier_ = ridge(samples, one_hot(labels), self.penalty)
        return self

    def class_scores(self, samples: Matrix) -> Matrix:
        return samples @ self.classifier_.T
