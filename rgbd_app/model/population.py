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

    def conditions_of(self, rows: np.ndarray) -> np.ndarray:
        """What a picture tells of its camera and setting, in numbers from -1 to 1.

        The last number is the share of its difference that is past the typical length.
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


def shared_conditions(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From two pictures' `conditions_of`: about 0 at large, and 1 on one unusual camera."""
    return (first * second).sum(axis=-1) * _WIDEST_CONDITION**2 / (first.shape[-1] - 1)


def built_in_population(key: str) -> Population:
    """`key` is "texture" or "likeness"."""
    with np.load(resource("models/population.npz")) as arrays:
        return Population.read(arrays, key)
