"""One modality's way from features to its part of a template."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.s2cdl import Coder
from rgbd_app.model.population import Population

BLOCKS = ("code", "detail", "outline", "embedding", "texture", "likeness")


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
    """Gives blocks of unit length, which the model weighs by pairing.

    code: S²CDL's canonical code TΛ under the learned metric, common to all modalities.
    detail: the leading reduced features. Depth's mean nothing to a picture's.
    outline, embedding: the recipe's features of those names, on axes common to all modalities.
    texture, likeness: a picture's descriptors and embedding, as they differ from its group's.
    With a texture come the picture's circumstances, which only thresholds read.
    A block is empty where the recipe or the modality has none.
    """

    reduce: Projection
    coder: Coder
    metric: Projection
    detail: Projection
    outline: Projection
    embedding: Projection
    texture: Population | None = None
    likeness: Population | None = None

    @cached_property
    def places(self) -> list[slice]:
        """Where each of `BLOCKS` lies in the vector."""
        parts = self.metric, self.detail, self.outline, self.embedding, self.texture, self.likeness
        ends = accumulate((part.matrix.shape[1] if part else 0 for part in parts), initial=0)
        return [slice(*span) for span in pairwise(ends)]

    @property
    def size(self) -> int:
        return self.places[-1].stop + (self.texture.conditions.shape[1] + 1 if self.texture else 0)

    def arrays(self) -> dict[str, np.ndarray]:
        """By their keys in a model file. Fingerprints depend on this order."""
        return {
            **self.reduce.arrays("reduce"),
            **coder_arrays(self.coder, "coder"),
            **self.metric.arrays("metric"),
            **self.detail.arrays("own"),
            **self.outline.arrays("outline"),
            **self.embedding.arrays("shared"),
            **(self.texture.arrays("texture") if self.texture else {}),
            **(self.likeness.arrays("likeness") if self.likeness else {}),
        }

    def reduced(self, features: np.ndarray) -> np.ndarray:
        """A model from before its recipe grew reads the end of the features, which it knows."""
        return self.reduce(features[..., -len(self.reduce.mean) :])

    def vector(self, features: np.ndarray) -> np.ndarray:
        """`features` is (n_features,) or (n_samples, n_features), and the result likewise."""
        reduced = self.reduced(features)
        n_common = len(self.outline.mean), len(self.embedding.mean)
        descriptors, outline, embedding = feature_parts(features, *n_common)
        code = self.metric(self.coder.canonical_codes(reduced))
        blocks = [code, self.detail(reduced), self.outline(outline), self.embedding(embedding)]
        if self.texture:
            blocks.append(unit_rows(self.texture(descriptors)))
            blocks += [unit_rows(self.likeness(embedding))] if self.likeness else []
            blocks.append(self.texture.circumstances(descriptors))
        return np.concatenate(blocks, axis=-1, dtype=np.float32)


def coder_arrays(coder: Coder, key: str) -> dict[str, np.ndarray]:
    return {
        f"{key}.dictionary": coder.dictionary,
        f"{key}.alpha": np.asarray(coder.alpha),
        f"{key}.transform": coder.transform,
    }


def feature_parts(features: np.ndarray, n_outline: int, n_embedding: int) -> list[np.ndarray]:
    """The descriptors, the outline and the embedding, as `Recipe` lays them out."""
    start = features.shape[-1] - n_outline - n_embedding
    return np.split(features, [start, start + n_outline], axis=-1)
