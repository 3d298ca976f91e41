"""Adding a plain embedding to a model. An embedding is plain if its vectors need no centring.

Such vectors are compared by their cosine as they are, so adding one takes no training.
"""

from dataclasses import replace

import numpy as np

from rgbd_app.face.features.recipes import Recipe
from rgbd_app.model.blocks import equal_weights
from rgbd_app.model.encoder import Encoder, Projection
from rgbd_app.model.model import Model


def with_plain_embedding(encoder: Encoder, length: int) -> Encoder:
    """Return `encoder` with an embedding block, which replaces the weaker texture block."""
    none, whole = Projection.keeping(0, length), Projection.keeping(length, length)
    return replace(encoder, portrait=none, texture=None, embedding=whole)


def dense_with_embedding(dense: Model, recipe: Recipe) -> Model:
    """Extend a model of `dense` features with the plain embedding of `recipe`.

    The dictionaries stay as they are. The new model has equal weights and no thresholds.
    """

    def extended(encoder: Encoder) -> Encoder:
        mean, matrix = encoder.reduce.mean, encoder.reduce.matrix
        padding = (0, recipe.n_embedding)
        reduce = Projection(np.pad(mean, padding), np.pad(matrix, [padding, (0, 0)]))
        return with_plain_embedding(replace(encoder, reduce=reduce), recipe.n_embedding)

    encoders = {use: extended(encoder) for use, encoder in dense.encoders.items()}
    return replace(
        dense,
        name=recipe.name,
        recipe=recipe,
        encoders=encoders,
        weights=equal_weights(encoders, recipe),
        calibration={},
    )
