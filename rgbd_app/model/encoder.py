"""One modality's way from features to its part of a template."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.s2cdl import Coder

BLOCKS = ("code", "own", "outline", "shared")


@dataclass(frozen=True, eq=False)
class Projection:
    """Centres, projects, and scales to unit length."""

    mean: np.ndarray
    matrix: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return unit_rows((rows - self.mean) @ self.matrix)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Gives four blocks of unit length, which the model weighs by pairing.

    code: S²CDL's canonical code TΛ under the learned metric, common to both modalities.
    own: the leading reduced features, which mean something within this modality only.
    outline, shared: the recipe's features of those names, on axes common to both modalities.
    They are empty for a recipe with none.
    """

    reduce: Projection
    coder: Coder
    metric: Projection
    own: Projection
    outline: Projection
    shared: Projection

    @property
    def block_sizes(self) -> list[int]:
        return [part.matrix.shape[1] for part in (self.metric, self.own, self.outline, self.shared)]

    def blocks(self, features: np.ndarray) -> list[np.ndarray]:
        """`features` is (n_features,) or (n_samples, n_features), and each block likewise."""
        reduced = self.reduce(features)
        outline, shared = common_parts(features, len(self.outline.mean), len(self.shared.mean))
        code = self.metric(self.coder.canonical_codes(reduced))
        return [code, self.own(reduced), self.outline(outline), self.shared(shared)]


def common_parts(features: np.ndarray, n_outline: int, n_shared: int) -> list[np.ndarray]:
    """The two parts that end a feature vector, as `Recipe` lays them out."""
    start = features.shape[-1] - n_outline - n_shared
    return np.split(features[..., start:], [n_outline], axis=-1)
