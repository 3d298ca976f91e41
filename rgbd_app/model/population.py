"""How faces differ in the world at large, beyond any one training set.

Whatever a group of people shares, such as ancestry, age or a camera, makes its members look alike
to features that were centred elsewhere. So each face is centred on the groups that it resembles.
tools/fit_population.py measures them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rgbd_app.paths import resource

_WIDEST_CONDITION = 4.0  # deviations
# Strangers on one unusual camera share about 1.1 of their conditions, and score about 0.35.
_USUALLY_SHARED, _MOST_SHARED = 0.5, 1.3
_SCORE_PER_SHARED, _SCORE_PER_EXCESS = (0.35, 0.46), 1.3


@dataclass(frozen=True, eq=False)
class Population:
    """Takes features (..., n_features) to how they differ from their group's, (..., n_kept).

    matrix: (n_features, n_kept), scaled so that a typical difference has length 1.
    centres: (n_groups, n_kept), each the mean of 20 people or more.
    sharpness: (n_kept,), how much each number counts in telling the groups apart.
    conditions: (n_features, n), the ways in which one person's pictures differ most: light, pose,
    sharpness, framing. Along each, pictures at large have a deviation of 1.
    """

    mean: np.ndarray
    matrix: np.ndarray
    centres: np.ndarray
    sharpness: np.ndarray
    conditions: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        projected = (rows - self.mean) @ self.matrix
        return projected - self.memberships(projected) @ self.centres

    def circumstances(self, rows: np.ndarray) -> np.ndarray:
        """What a picture tells of its camera and setting, in numbers from -1 to 1.

        First its conditions. Then the share of its difference that is past the typical length.
        """
        conditions = ((rows - self.mean) @ self.conditions / _WIDEST_CONDITION).clip(-1, 1)
        excess = 1 - 1 / np.square(self(rows)).sum(axis=-1, keepdims=True).clip(1)
        return np.concatenate([conditions, excess], axis=-1)

    def memberships(self, projected: np.ndarray) -> np.ndarray:
        """(..., n_groups), summing to 1."""
        weighed = self.centres * self.sharpness
        logits = 2 * projected @ weighed.T - (weighed * self.centres).sum(axis=1)
        shares = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return shares / shares.sum(axis=-1, keepdims=True)

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        return {
            f"{key}.mean": self.mean,
            f"{key}.matrix": self.matrix,
            f"{key}.centres": self.centres,
            f"{key}.sharpness": self.sharpness,
            f"{key}.conditions": self.conditions,
        }

    @staticmethod
    def read(arrays: Mapping[str, np.ndarray], key: str) -> "Population":
        names = "mean", "matrix", "centres", "sharpness", "conditions"
        return Population(*(np.asarray_chkfinite(arrays[f"{key}.{n}"], np.float32) for n in names))


def shared_by_circumstance(
    first: np.ndarray, second: np.ndarray, texture_share: float
) -> np.ndarray:
    """The score that two strangers would get from these `circumstances` alone.

    The more of a score is texture, and the less embedding, the more they count.
    """
    shared = (first[..., :-1] * second[..., :-1]).mean(axis=-1) * _WIDEST_CONDITION**2
    unusually_shared = shared.clip(max=_MOST_SHARED) - _USUALLY_SHARED
    per_shared = np.interp(texture_share, (0, 1), _SCORE_PER_SHARED)
    excess = (first[..., -1] + second[..., -1]) / 2
    return np.maximum(_SCORE_PER_EXCESS * texture_share * excess, per_shared * unusually_shared)


def built_in_population(key: str) -> Population:
    """`key` is "texture" or "likeness"."""
    with np.load(resource("models/population.npz")) as arrays:
        return Population.read(arrays, key)
