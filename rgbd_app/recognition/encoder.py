"""One modality's way from features to its part of a template."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.s2cdl import Coder

BLOCKS = ("code", "own", "shared")


@dataclass(frozen=True, eq=False)
class Projection:
    """Centres, projects, and scales to unit length."""

    mean: np.ndarray
    matrix: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return unit_rows((rows - self.mean) @ self.matrix)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Gives three blocks of unit length, which the model weighs by pairing.

    code: S²CDL's canonical code TΛ under the learned metric, common to both modalities.
    own: the leading reduced features, which mean something within this modality only.
    shared: the recipe's shared features. It is empty for a recipe with none.
    """

    reduce: Projection
    coder: Coder
    metric: Projection
    own: Projection
    shared: Projection

    @property
    def block_sizes(self) -> list[int]:
        return [part.matrix.shape[1] for part in (self.metric, self.own, self.shared)]

    def blocks(self, features: np.ndarray) -> list[np.ndarray]:
        """`features` is (n_features,) or (n_samples, n_features), and each block likewise."""
        reduced = self.reduce(features)
        shared = features[..., features.shape[-1] - len(self.shared.mean) :]
        code = self.metric(self.coder.canonical_codes(reduced))
        return [code, self.own(reduced), self.shared(shared)]
