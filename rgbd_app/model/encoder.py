"""Turning one modality's features into its part of a template."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.s2cdl import Coder
from rgbd_app.model.population import Population


@dataclass(frozen=True, eq=False)
class Projection:
    """A linear map that centres rows, projects them, and scales them to unit length."""

    mean: np.ndarray
    matrix: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return unit_rows((rows - self.mean) @ self.matrix)

    @staticmethod
    def keeping(n_kept: int, n_features: int) -> "Projection":
        """Return a projection that keeps the first `n_kept` features and drops the rest."""
        return Projection(np.zeros(n_features, "f4"), np.eye(n_features, n_kept, dtype="f4"))

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        return {f"{key}.mean": self.mean, f"{key}.matrix": self.matrix}


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns one modality's features into named blocks, which are vectors of unit length.

    code: S²CDL's canonical code TΛ under the learned metric, common to all modalities.
    detail: the leading reduced features. Those of depth cannot be compared with a picture's.
    outline: the recipe's outline, on axes common to all modalities.
    portrait: an embedding that needs centring, on axes common to pictures and depth's portraits.
    texture: a picture's descriptors, as they differ from those of similar faces.
    embedding: the embedding as it is, or as it differs from those of similar faces.

    A block is left out where the recipe or the modality has none. An encoder with a texture also
    gives the block "conditions", which describes the camera and the setting. That block is not
    scored, and only raises thresholds.
    """

    reduce: Projection
    coder: Coder
    metric: Projection
    detail: Projection
    outline: Projection
    portrait: Projection
    texture: Population | None = None
    embedding: Population | Projection | None = None

    def blocks(self, features: np.ndarray) -> dict[str, np.ndarray]:
        """Return the blocks of features (n_features,) or (n_samples, n_features)."""
        reduced = self.reduced(features)
        descriptors, outline, embedding = self.split(features)
        blocks = {
            "code": self.metric(self.coder.canonical_codes(reduced)),
            "detail": self.detail(reduced),
            "outline": self.outline(outline),
            "portrait": self.portrait(embedding),
        }
        if self.texture:
            blocks["texture"] = unit_rows(self.texture(descriptors))
        if self.embedding:
            blocks["embedding"] = unit_rows(self.embedding(embedding))
        if self.texture:
            blocks["conditions"] = self.texture.conditions_of(descriptors)
        return {name: block for name, block in blocks.items() if block.shape[-1]}

    def vector(self, features: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.blocks(features).values()), axis=-1, dtype=np.float32)

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each block lies in the vector."""
        blocks = self.blocks(self.reduce.mean)
        spans = pairwise(accumulate(map(len, blocks.values()), initial=0))
        return {name: slice(*span) for name, span in zip(blocks, spans, strict=True)}

    @cached_property
    def size(self) -> int:
        return max(place.stop for place in self.places.values())

    def reduced(self, features: np.ndarray) -> np.ndarray:
        """Reduce the features. If the recipe has grown since training, its new ones are skipped."""
        return self.reduce(features[..., -len(self.reduce.mean) :])

    def split(self, features: np.ndarray) -> list[np.ndarray]:
        return feature_parts(features, len(self.outline.mean), len(self.portrait.mean))

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays by their keys in a model file. Fingerprints depend on this order."""
        embedding_key = "likeness" if isinstance(self.embedding, Population) else "embedding"
        return {
            **self.reduce.arrays("reduce"),
            **coder_arrays(self.coder, "coder"),
            **self.metric.arrays("metric"),
            **self.detail.arrays("own"),
            **self.outline.arrays("outline"),
            **self.portrait.arrays("shared"),
            **(self.texture.arrays("texture") if self.texture else {}),
            **(self.embedding.arrays(embedding_key) if self.embedding else {}),
        }


def coder_arrays(coder: Coder, key: str) -> dict[str, np.ndarray]:
    return {
        f"{key}.dictionary": coder.dictionary,
        f"{key}.alpha": np.asarray(coder.alpha),
        f"{key}.transform": coder.transform,
    }


def feature_parts(features: np.ndarray, n_outline: int, n_embedding: int) -> list[np.ndarray]:
    """Split features into the descriptors, the outline and the embedding."""
    start = features.shape[-1] - n_outline - n_embedding
    return np.split(features, [start, start + n_outline], axis=-1)
