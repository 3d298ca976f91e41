"""The methods that S²CDL and DDL-PC are compared with, one to a module.

To add a method, add a module here with a dict `METHODS`, whose keys are names for the command line.
`rgbd-app evaluate` and `Baseline` then offer it, with no other edit. For example, as pca.py:

    import numpy as np

    from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid


    def fit(training: PairedFeatures, seed: int, *, n_components: int) -> FittedMethod:
        color = np.linalg.svd(training.color, full_matrices=False).Vh[:n_components]
        depth = np.linalg.svd(training.depth, full_matrices=False).Vh[:n_components]
        return FittedMethod.linear(color.T, depth.T)


    METHODS = {"pca": Method("PCA", fit, grid(n_components=(10, 40)), cross_modal=False)}

A `Method` matches people whom it was not trained on. For the protocols that train on the enrolled
people, give a `ClassifierMethod` instead, as ridge.py does.
"""
