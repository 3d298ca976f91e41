"""Ridge regression from the features to one-hot labels: the baseline with no dictionary."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, one_hot, ridge
from rgbd_app.learning.checks import as_labels, as_matrix, check_weights
from rgbd_app.learning.classification import ClassifierMethod


@dataclass(kw_only=True, eq=False)
class Ridge:
    """Minimises ‖H − YWᵀ‖² + penalty ‖W‖².

    Y holds the samples (n_samples, n_features) and H their one-hot labels (n_samples, n_classes). A
    fit leaves W as `classifier_` (n_classes, n_features).
    """

    penalty: float = 0.1

    def fit(self, samples: Matrix, labels: ArrayLike) -> "Ridge":
        samples = as_matrix(samples, "samples")
        labels = as_labels(labels, len(samples))
        check_weights(penalty=self.penalty)
        self.classifier_ = ridge(samples, one_hot(labels), self.penalty)
        return self

    def class_scores(self, samples: Matrix) -> Matrix:
        return as_matrix(samples, "samples", self.classifier_.shape[1]) @ self.classifier_.T


METHODS = {"ridge": ClassifierMethod("Ridge", lambda n_atoms, seed: Ridge())}
