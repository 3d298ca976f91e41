"""The reduction that every compared method starts from: principal components, at unit length."""

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.matching import Embed

N_COMPONENTS = 300


def fit_pca(training: np.ndarray, seed: int) -> Embed:
    """Fit PCA, and return its transform. It uses no labels, so it favours no method."""
    from sklearn.decomposition import PCA

    n_components = min(N_COMPONENTS, len(training) - 1, training.shape[1])
    pca = PCA(n_components, random_state=seed).fit(training)
    return lambda samples: unit_rows(pca.transform(samples).astype(float))
