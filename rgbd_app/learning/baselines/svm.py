"""A linear support vector machine for each gallery capture.

Each machine separates its capture from the rest of the gallery and from the training people. A
probe's score is its projection on the machine's unit normal.
"""

import numpy as np

from rgbd_app.learning.arrays import Matrix, unit_rows
from rgbd_app.learning.matching import FittedMethod, Method, Modality, PairedFeatures, grid

# The kernel matrix grows with the square of the number of negative samples.
MOST_NEGATIVES = 2000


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


METHODS = {"svm": Method("SVM", fit, grid(cost=(0.01, 0.03, 0.1, 0.3, 1, 10)), cross_modal=False)}
