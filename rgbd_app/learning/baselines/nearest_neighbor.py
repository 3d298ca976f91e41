"""Nearest neighbour on the features as they are, and under KISSME's metric."""

import numpy as np

from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures


def fit(training: PairedFeatures, seed: int) -> FittedMethod:
    return FittedMethod(np.asarray, np.asarray)


NEAREST_NEIGHBOR = Method("Nearest neighbour", fit, cross_modal=False)
KISSME = Method("KISSME", fit, metrics=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30), cross_modal=False)
