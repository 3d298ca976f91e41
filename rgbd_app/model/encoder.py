"""One modality's way from features to its part of a template."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.s2cdl import Coder

BLOCKS = ("code", "detail", "outline", "embedding")


@dataclass(frozen=True, eq=False)
class Projection:
    """Centres, projects, and scales to unit length."""

    mean: np.ndarray
    matrix: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return unit_rows((rows - self.mean) @ self.matrix)

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        return {f"{key}.mean": self.mean, f"{key}.matrix": self.matrix}


@dataclass(frozen=True, eq=False)
class Encoder:
    """Gives four blocks of unit length, which the model weighs by pairing.

    code: S²CDL's canonical code TΛ under the learned metric, common to both modalities.
    detail: the leading reduced features, which mean something within this modality only.
    outline, embedding: the recipe's features of those names, on axes common to both modalities.
    They are empty for a recipe with none.
    """

    reduce: Projection
    coder: Coder
    metric: Projection
    detail: Projection
    outline: Projection
    embedding: Projection

    @property
    def block_sizes(self) -> list[int]:
        return [
            part.matrix.shape[1]
            for part in (self.metric, self.detail, self.outline, self.embedding)
        ]

    def arrays(self) -> dict[str, np.ndarray]:
        """By their keys in a model file. Fingerprints depend on this order."""
        return {
            **self.reduce.arrays("reduce"),
            **coder_arrays(self.coder, "coder"),
            **self.metric.arrays("metric"),
            **self.detail.arrays("own"),
            **self.outline.arrays("outline"),
            **self.embedding.arrays("shared"),
        }

    def blocks(self, features: np.ndarray) -> list[np.ndarray]:
        """`features` is (n_features,) or (n_samples, n_features), and each block likewise."""
        reduced = self.reduce(features)
        outline, embedding = common_parts(
            features, len(self.outline.mean), len(self.embedding.mean)
        )
        code = self.metric(self.coder.canonical_codes(reduced))
        return [code, self.detail(reduced), self.outline(outline), self.embedding(embedding)]


def coder_arrays(coder: Coder, key: str) -> dict[str, np.ndarray]:
    return {
        f"{key}.dictionary": coder.dictionary,
        f"{key}.alpha": np.asarray(coder.alpha),
        f"{key}.transform": coder.transform,
    }


def common_parts(features: np.ndarray, n_outline: int, n_embedding: int) -> list[np.ndarray]:
    """The two parts that end a feature vector, as `Recipe` lays them out."""
    start = features.shape[-1] - n_outline - n_embedding
    return np.split(features[..., start:], [n_outline], axis=-1)
