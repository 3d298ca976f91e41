"""Generalised multiview analysis (Sharma et al., 2012), in its LDA form, GMLDA."""

import numpy as np

from rgbd_app.learning.arrays import Matrix, class_means
from rgbd_app.learning.baselines.cca import GRID, shared_space
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures

_COUPLING = 10.0  # their α: agreement of the modalities' class means, against their spreads


def fit(
    training: PairedFeatures, seed: int, *, shrinkage: float, n_components: int
) -> FittedMethod:
    def parts(samples: Matrix) -> tuple[Matrix, Matrix]:
        means, people, _ = class_means(samples, training.people)
        residuals = samples - means[people]
        return means[people], residuals.T @ residuals

    (color, color_within), (depth, depth_within) = parts(training.color), parts(training.depth)
    cross = _COUPLING * color.T @ depth
    gain = np.block([[color.T @ color, cross], [cross.T, depth.T @ depth]])
    balance = np.trace(color_within) / np.trace(depth_within)  # their γ
    return shared_space(gain, color_within, balance * depth_within, shrinkage, n_components)


GMA = Method("GMA", fit, GRID)
