"""Locality-constrained linear coding (Wang et al., 2010), with a ridge classifier on its codes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.learning.arrays import Matrix, one_hot, ridge, squared_distances
from rgbd_app.learning.checks import as_labels, as_matrix, check_counts, check_weights, seeded
from rgbd_app.learning.classification import dictionary_classifier

_REGULARIZATION = 1e-4  # times the trace of the local covariance, which may be singular


@dataclass(kw_only=True, eq=False)
class LLC:
    """Minimises ‖y − xD‖² with Σx = 1, over the `n_neighbors` atoms that are nearest to y.

    This is the paper's fast approximation. y is a sample (n_features,) and x is its code
    (n_atoms,). A fit leaves the centres that k-means finds as `dictionary_` D (n_atoms,
    n_features), and `classifier_` (n_classes, n_atoms).
    """

    n_atoms: int
    n_neighbors: int = 30
    ridge_penalty: float = 0.1
    random_state: int = 0

    def fit(self, samples: Matrix, labels: ArrayLike) -> "LLC":
        from sklearn.cluster import KMeans

        samples = as_matrix(samples, "samples")
        targets = one_hot(as_labels(labels, len(samples)))
        check_counts(n_atoms=self.n_atoms, n_neighbors=self.n_neighbors)
        check_weights(ridge_penalty=self.ridge_penalty)
        n_atoms = min(self.n_atoms, len(np.unique(samples, axis=0)))
        clusters = KMeans(n_atoms, random_state=seeded(self.random_state).integers(2**32))
        self.dictionary_ = clusters.fit(samples).cluster_centers_
        self.classifier_ = ridge(self.transform(samples), targets, self.ridge_penalty)
        return self

    def transform(self, samples: Matrix) -> Matrix:
        """Return the codes (n_samples, n_atoms) of `samples` (n_samples, n_features)."""
        atoms = self.dictionary_
        samples = as_matrix(samples, "samples", atoms.shape[1])
        nearest = np.argsort(squared_distances(samples, atoms), axis=1)[:, : self.n_neighbors]
        codes = np.zeros((len(samples), len(atoms)))
        for code, sample, near in zip(codes, samples, nearest, strict=True):
            offsets = atoms[near] - sample
            covariance = offsets @ offsets.T
            floor = _REGULARIZATION * np.trace(covariance) + 1e-12
            weights = np.linalg.solve(covariance + floor * np.eye(len(near)), np.ones(len(near)))
            code[near] = weights / weights.sum()
        return codes

    def class_scores(self, samples: Matrix) -> Matrix:
        return self.transform(samples) @ self.classifier_.T


METHODS = {"llc": dictionary_classifier("LLC", LLC)}
