"""How much each comparison counts in a score."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import PAIRINGS, Pairing

Shares = tuple[float, float, float, float]  # of the blocks: code, own, outline, shared


@dataclass(frozen=True)
class _Mix:
    """Weights within colour, within depth and across the two. Their sums say which to trust."""

    color: Shares
    depth: Shares
    across: Shares


_CODE_ONLY = _Mix(color=(12, 0, 0, 0), depth=(6, 0, 0, 0), across=(1, 0, 0, 0))
_MIXES = {
    "dense": _Mix(color=(3, 9, 1, 0), depth=(2, 5, 1, 0), across=(0.15, 0, 0.35, 0)),
    "deep": _Mix(color=(2, 6, 0.5, 12), depth=(1, 3, 0.5, 0.5), across=(0.1, 0, 0.2, 0.3)),
}


def fusion_weights(recipe: str) -> dict[Pairing, np.ndarray]:
    """Per pairing, (gallery's modalities, probe's modalities, blocks), summing to 1.

    The paper's recipes score by the canonical code alone, as the paper does.
    """
    mix = _MIXES.get(recipe, _CODE_ONLY)
    table = np.array([[mix.color, mix.across], [mix.across, mix.depth]], float)
    rows = {Use.RGB: [0], Use.DEPTH: [1], Use.RGBD: [0, 1]}
    chosen = {
        pairing: table[np.ix_(rows[pairing.gallery], rows[pairing.probe])] for pairing in PAIRINGS
    }
    return {pairing: weights / weights.sum() for pairing, weights in chosen.items()}
