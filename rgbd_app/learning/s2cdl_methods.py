"""S²CDL and the paper's two ablations of it, behind the baselines' interface."""

from functools import partial

from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid
from rgbd_app.learning.s2cdl import S2CDL

GRID = grid(n_atoms=(50, 120, 250))
METRICS = (0.01, 0.1, 1.0, 10.0)


def fit(
    training: PairedFeatures, seed: int, *, n_atoms: int, joint_init: bool = True
) -> FittedMethod:
    learner = S2CDL(n_atoms=n_atoms, joint_init=joint_init, random_state=seed)
    learner.fit(training.color, training.depth, training.canonical)
    return FittedMethod(learner.color_.canonical_codes, learner.depth_.canonical_codes)


FULL = Method("S²CDL", fit, GRID, METRICS)
NO_METRIC = Method("S²CDL, no metric", fit, GRID)
SEPARATE_INIT = Method("S²CDL, separate start", partial(fit, joint_init=False), GRID, METRICS)
