"""A linear support vector machine for each gallery capture, against the training people."""

import numpy as np

from rgbd_app.learning.arrays import Matrix, unit_rows
from rgbd_app.learning.matching import FittedMethod, Method, Modality, PairedFeatures, grid

MOST_NEGATIVES = 2000  # the kernel matrix grows with their square


def fit(training: PairedFeatures, seed: int, *, cost: float) -> FittedMethod:
    from sklearn.svm import SVC

    negatives = training.at_most(MOST_NEGATIVES, seed)

    def compare(probes: Matrix, gallery: Matrix, modality: Modality) -> Matrix:
        samples = np.vstack([gallery, negatives.of(modality)])
        kernel = samples @ samples.T
        normals = []
        for own in range(len(gallery)):
            machine = SVC(C=cost, kernel="precomputed", class_weight="balanced")
            machine.fit(kernel, np.arange(len(samples)) == own)
            normals.append(machine.dual_coef_[0] @ samples[machine.support_])
        # With one positive each, the machines' offsets and scales are not comparable.
        return probes @ unit_rows(np.array(normals)).T

    return FittedMethod(np.asarray, np.asarray, compare)


SVM = Method("SVM", fit, grid(cost=(0.01, 0.03, 0.1, 0.3, 1, 10)), cross_modal=False)
