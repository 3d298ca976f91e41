"""Statistics of faces in a large population, which apply beyond any one training set.

Whatever a group of people shares, such as ancestry, age or a camera, makes its members look alike
to features that were centred elsewhere. So each face is centred on the groups that it resembles.
tools/fit_population.py measures them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rgbd_app.paths import resource

_WIDEST_CONDITION = 4.0  # conditions are clipped at this many standard deviations


@dataclass(frozen=True, eq=False)
class Population:
    """Projects features (..., n_features) and subtracts their group's mean, giving (..., n_kept).

    matrix: (n_features, n_kept), scaled so that a typical result has length 1.
    centres: (n_groups, n_kept), each the mean of 20 people or more.
    sharpness: (n_kept,), how much each number counts in assigning a face to a group.
    conditions: (n_features, n), the directions in which one person's pictures differ most, as with
        light, pose, focus and framing. Along each, the population's standard deviation is 1.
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
        """Describe a picture's camera and setting, in numbers from -1 to 1.

        The last number grows as the picture lies further from its group than a typical one does.
        """
        conditions = ((rows - self.mean) @ self.conditions / _WIDEST_CONDITION).clip(-1, 1)
        excess = 1 - 1 / np.square(self(rows)).sum(axis=-1, keepdims=True).clip(1)
        return np.concatenate([conditions, excess], axis=-1)

    def memberships(self, projected: np.ndarray) -> np.ndarray:
        """Return how much a face belongs to each group, as (..., n_groups) summing to 1."""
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
    """Compare two results of `conditions_of`.

    The value is about 0 for unrelated pictures, and about 1 for two from one unusual camera.
    """
    return (first * second).sum(axis=-1) * _WIDEST_CONDITION**2 / (first.shape[-1] - 1)


def built_in_population(key: str) -> Population:
    """Read the shipped statistics of "texture" or of an `Embedding.population`."""
    with np.load(resource("models/population.npz")) as arrays:
        return Population.read(arrays, key)
