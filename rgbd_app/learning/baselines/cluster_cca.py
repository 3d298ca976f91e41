"""Cluster CCA (Rasiwasia et al., 2014): CCA over all colour–depth pairs of the same person."""

from rgbd_app.learning.arrays import class_means
from rgbd_app.learning.baselines.cca import GRID, correlation_gain, shared_space
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures


def fit(
    training: PairedFeatures, seed: int, *, shrinkage: float, n_components: int
) -> FittedMethod:
    color_means, people, sizes = class_means(training.color, training.people)
    depth_means, _, _ = class_means(training.depth, training.people)
    cross = (color_means * sizes[:, None] ** 2).T @ depth_means
    # A capture is in as many pairs as its person has captures.
    color, depth = ((x * sizes[people, None]).T @ x for x in (training.color, training.depth))
    return shared_space(correlation_gain(cross), color, depth, shrinkage, n_components)


METHODS = {"cluster-cca": Method("Cluster CCA", fit, GRID)}
