"""Fitting and applying similarity transforms."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class Similarity:
    """x → scale · rotation · x + shift, in two or three dimensions."""

    scale: float
    rotation: np.ndarray
    shift: np.ndarray

    @staticmethod
    def fit(source: np.ndarray, target: np.ndarray) -> "Similarity":
        """The least-squares transform of points (n, dimensions), without reflection."""
        source_mean, target_mean = source.mean(axis=0), target.mean(axis=0)
        centred = source - source_mean
        left, singular, right = np.linalg.svd((target - target_mean).T @ centred)
        signs = np.ones_like(singular)
        signs[-1] = np.sign(np.linalg.det(left @ right))
        rotation = (left * signs) @ right
        scale = float(singular @ signs / np.square(centred).sum())
        return Similarity(scale, rotation, target_mean - scale * rotation @ source_mean)

    def apply(self, points: np.ndarray) -> np.ndarray:
        return self.scale * points @ self.rotation.T + self.shift

    def invert(self, points: np.ndarray) -> np.ndarray:
        return (points - self.shift) @ self.rotation / self.scale


def cut_out(image: np.ndarray, to_image: Similarity, size: tuple[int, int]) -> np.ndarray:
    """The patch of `size` (width, height) whose pixels `to_image` places in `image`.

    Outside the image it is black. A patch that shrinks the image is averaged, not aliased.
    """
    oversampling = min(max(round(to_image.scale), 1), 4)
    linear = to_image.scale / oversampling * to_image.rotation
    shift = to_image.shift - linear @ np.full(2, (oversampling - 1) / 2)
    patch = cv2.warpAffine(
        image,
        np.column_stack([linear, shift]),
        (size[0] * oversampling, size[1] * oversampling),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    return patch if oversampling == 1 else cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
