"""Discriminative dictionary learning with pairwise constraints (Guo, Jiang and Davis, 2012)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning.arrays import Matrix, one_hot, ridge, squared_norm
from rgbd_app.learning.checks import as_labels, as_matrix, check_counts, check_weights, seeded
from rgbd_app.learning.dictionary import class_atoms, sampled_atoms, update_dictionary
from rgbd_app.learning.lasso import Lasso
from rgbd_app.learning.pairwise import PairGraph


@dataclass(kw_only=True, eq=False)
class DDLPC:
    """Discriminative dictionary learning with pairwise constraints. It minimises

        ‖Y − XA‖² + γ‖X‖₁ + β tr(XᵀLX) + α (‖H − XWᵀ‖² + λ‖W‖²)

    Y holds the samples (n_samples, n_features) and H their one-hot labels (n_samples, n_classes). L
    is the Laplacian (n_samples, n_samples) of the pairs, as in `PairGraph`, and λ is
    `ridge_penalty`. With α = 0 this is DDL-PC1, whose classifier is fitted afterwards. With α > 0
    it is DDL-PC2. The defaults suit features of unit length.

    A fit leaves these attributes:

    dictionary_: A, (n_atoms, n_features), whose atoms have a norm of at most 1.
    codes_: X, (n_samples, n_atoms).
    classifier_: W, (n_classes, n_atoms). It is empty if there were no labels.
    objective_: each iteration's terms.
    """

    n_atoms: int
    gamma: float = 0.01
    beta: float = 0.002
    alpha: float = 0.0
    ridge_penalty: float = 0.1
    max_iter: int = 15
    random_state: int = 0

    def fit(
        self, samples: ArrayLike, labels: ArrayLike | None = None, *, pairs: PairGraph | None = None
    ) -> "DDLPC":
        """Learn from `samples` (n_samples, n_features), with `labels` (n_samples,) or `pairs`.

        Without `pairs`, every two samples with equal labels are a pair.
        """
        samples = as_matrix(samples, "samples")
        check_counts(n_atoms=self.n_atoms, max_iter=self.max_iter)
        check_weights(gamma=self.gamma, ridge_penalty=self.ridge_penalty)
        check_weights(alpha=self.alpha, beta=self.beta, may_be_zero=True)
        rng = seeded(self.random_state)
        if labels is not None:
            labels = as_labels(labels, len(samples))
            self._graph, self._targets = pairs or PairGraph.from_labels(labels), one_hot(labels)
            self.dictionary_, _ = class_atoms(samples, labels, self.n_atoms, rng)
        elif pairs and not self.alpha:
            self._graph, self._targets = pairs, np.zeros((len(samples), 0))
            self.dictionary_ = sampled_atoms(samples, self.n_atoms, rng)
        else:
            raise InvalidValueError(
                "DDL-PC1 needs labels or pairs, and DDL-PC2 (alpha > 0) needs labels."
            )
        self.codes_ = np.zeros((len(samples), self.n_atoms))
        self.classifier_ = np.zeros((self._targets.shape[1], self.n_atoms))

        self.objective_ = []
        for _ in range(self.max_iter):
            self._update_codes(samples)
            self.dictionary_ = update_dictionary(self.dictionary_, samples, self.codes_)
            self.classifier_ = ridge(self.codes_, self._targets, self.ridge_penalty)
            self.objective_.append(self._terms(samples))
        return self

    def transform(self, samples: ArrayLike) -> Matrix:
        """Return the codes (n_samples, n_atoms) of new samples, using no pairs or labels.

        For verification, two codes are compared by their cosine.
        """
        atoms = self.dictionary_
        samples = as_matrix(samples, "samples", atoms.shape[1])
        return Lasso(atoms @ atoms.T, self.gamma).solve(samples @ atoms.T)

    def class_scores(self, samples: ArrayLike) -> Matrix:
        """Return scores (n_samples, n_classes), with the classes in sorted order."""
        return self.transform(samples) @ self.classifier_.T

    def _update_codes(self, samples: Matrix) -> None:
        atoms, weights = self.dictionary_, self.classifier_
        gram = atoms @ atoms.T + self.alpha * weights.T @ weights
        gram += self.beta * self._graph.bound * np.eye(self.n_atoms)
        correlations = samples @ atoms.T + self.alpha * self._targets @ weights
        correlations += self.beta * self._graph.anchors(self.codes_)
        self.codes_ = Lasso(gram, self.gamma).improve(correlations, self.codes_)

    def _terms(self, samples: Matrix) -> dict[str, float]:
        mistakes = squared_norm(self._targets - self.codes_ @ self.classifier_.T)
        terms = {
            "error": squared_norm(samples - self.codes_ @ self.dictionary_),
            "sparsity": self.gamma * float(np.abs(self.codes_).sum()),
            "pairs": self.beta * self._graph.energy(self.codes_),
            "labels": self.alpha * mistakes,
            "classifier": self.alpha * self.ridge_penalty * squared_norm(self.classifier_),
        }
        return terms | {"total": sum(terms.values())}
