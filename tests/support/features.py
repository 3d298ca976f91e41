"""Seeded feature vectors: three noisy linear domains of people in one hidden space."""

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.matching import PairedFeatures


def people_features(n_people=12, each=4, n_features=24, noise=0.3, seed=0):
    """The domains are the same for every `seed`; the people and the noise are not."""
    rng, n_hidden = np.random.default_rng(seed), 8
    domains = np.random.default_rng(1234).normal(size=(3, n_hidden, n_features)) / np.sqrt(n_hidden)
    people = np.repeat(np.arange(n_people), each)
    color, depth, canonical = rng.normal(size=(n_people, n_hidden))[people] @ domains
    color, depth = (x + noise * rng.normal(size=x.shape) for x in (color, depth))
    return PairedFeatures(unit_rows(color), unit_rows(depth), unit_rows(canonical), people)
