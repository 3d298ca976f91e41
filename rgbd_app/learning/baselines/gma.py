"""Generalised multiview analysis (Sharma et al., 2012), in its LDA form, GMLDA.

It maximises each modality's scatter between people, plus the covariance of the two modalities'
class means, relative to the scatter within people.
"""

import numpy as np

from rgbd_app.learning.arrays import Matrix, class_means
from rgbd_app.learning.baselines.cca import GRID, shared_space
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures

# The paper's α, which weighs the covariance of the class means against their scatter.
_COUPLING = 10.0


def fit(
    training: PairedFeatures, seed: int, *, shrinkage: float, n_components: int
) -> FittedMethod:
    def means_and_scatter(samples: Matrix) -> tuple[Matrix, Matrix]:
        means, people, _ = class_means(samples, training.people)
        residuals = samples - means[people]
        return means[people], residuals.T @ residuals

    color, color_within = means_and_scatter(training.color)
    depth, depth_within = means_and_scatter(training.depth)
    cross = _COUPLING * color.T @ depth
    gain = np.block([[color.T @ color, cross], [cross.T, depth.T @ depth]])
    balance = np.trace(color_within) / np.trace(depth_within)  # the paper's γ
    return shared_space(gain, color_within, balance * depth_within, shrinkage, n_components)


METHODS = {"gma": Method("GMA", fit, GRID)}
