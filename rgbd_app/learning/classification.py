"""The interface of the methods that name new pictures of the people whom they were trained on."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix


class Classifier(Protocol):
    def fit(self, samples: Matrix, labels: ArrayLike) -> "Classifier":
        """Learn from `samples` (n_samples, n_features) and their `labels` (n_samples,)."""

    def class_scores(self, samples: Matrix) -> Matrix:
        """Return scores (n_samples, n_classes), with the classes in sorted order."""


class ClassifierMethod(NamedTuple):
    """A classifier that can be evaluated. `make(n_atoms, seed)` returns an unfitted one."""

    label: str
    make: Callable[[int, int], Classifier]


def dictionary_classifier(
    label: str, learner: Callable[..., Classifier], **fixed: float
) -> ClassifierMethod:
    """Describe a learner that takes `n_atoms`, `random_state` and the `fixed` settings."""
    return ClassifierMethod(label, lambda n, seed: learner(n_atoms=n, random_state=seed, **fixed))
