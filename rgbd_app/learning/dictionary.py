"""Initialising and updating a dictionary whose atoms have a norm of at most 1.

A dictionary D is (n_atoms, n_features), samples X are (n_samples, n_features), and codes Λ are
(n_samples, n_atoms).
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rgbd_app.learning.arrays import Matrix, unit_rows
from rgbd_app.learning.lasso import Lasso

_JITTER = 0.1  # keeps apart atoms that were drawn from equal samples


def sampled_atoms(samples: Matrix, n_atoms: int, rng: np.random.Generator) -> Matrix:
    """Return unit atoms near randomly drawn samples. No sample is drawn twice until all are."""
    drawn = unit_rows(samples[np.resize(rng.permutation(len(samples)), n_atoms)])
    return unit_rows(drawn + _JITTER * unit_rows(rng.standard_normal(drawn.shape)))


def class_atoms(
    samples: Matrix, labels: ArrayLike, n_atoms: int, rng: np.random.Generator
) -> tuple[Matrix, NDArray[np.intp]]:
    """Draw atoms evenly from the classes, and return them with each one's class index."""
    names, classes = np.unique(labels, return_inverse=True)
    owners = np.sort(np.arange(n_atoms) % len(names))
    counts = enumerate(np.bincount(owners))
    return np.vstack([sampled_atoms(samples[classes == c], n, rng) for c, n in counts]), owners


def update_dictionary(
    dictionary: Matrix, samples: Matrix, codes: Matrix, *, sweeps: int = 2
) -> Matrix:
    """Lower ‖X − ΛD‖² subject to ‖dⱼ‖ ≤ 1, from `dictionary`.

    This is the block coordinate descent of Mairal et al., which SPAMS has only inside its own
    training loop. Each atom in turn moves to its exact minimiser, so the error never rises.
    """
    from scipy.linalg.blas import ddot, dgemv  # NumPy's overhead would exceed an atom's arithmetic

    dictionary = np.array(dictionary, np.float64, order="C")
    usage, targets = codes.T @ codes, codes.T @ samples
    used = np.flatnonzero(usage.diagonal() > 1e-12)
    scales = usage.diagonal()[used, None]
    np.fill_diagonal(usage, 0)
    steps = list(zip(used.tolist(), usage[used] / scales, targets[used] / scales, strict=True))
    columns = dictionary.T
    for _ in range(sweeps):
        for j, others, target in steps:
            atom = dgemv(-1.0, columns, others, 1.0, target)
            energy = ddot(atom, atom)
            dictionary[j] = atom * energy**-0.5 if energy > 1 else atom
    return dictionary


def learn_dictionary(
    samples: Matrix, n_atoms: int, alpha: float, rng: np.random.Generator, *, n_iter: int = 8
) -> Matrix:
    """Lower ‖X − ΛD‖² + α‖Λ‖₁ from sampled atoms, and return D."""
    dictionary = sampled_atoms(samples, n_atoms, rng)
    codes = np.zeros((len(samples), n_atoms))
    for _ in range(n_iter):
        codes = Lasso(dictionary @ dictionary.T, alpha).improve(samples @ dictionary.T, codes)
        dictionary = update_dictionary(dictionary, samples, codes)
    return dictionary
