"""Nearest neighbour on the features as they are, and under KISSME's metric."""

import numpy as np

from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures


def fit(training: PairedFeatures, seed: int) -> FittedMethod:
    """Learn nothing, and leave the features as they are."""
    return FittedMethod(np.asarray, np.asarray)


_REGULARIZATIONS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)
METHODS = {
    "nn": Method("Nearest neighbour", fit, cross_modal=False),
    "kissme": Method("KISSME", fit, metrics=_REGULARIZATIONS, cross_modal=False),
}
