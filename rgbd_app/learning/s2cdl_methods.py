"""S²CDL and the paper's two ablations of it, behind the baselines' interface."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rgbd_app.learning.domains import Coder
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid
from rgbd_app.learning.s2cdl import S2CDL

GRID = grid(n_atoms=(50, 120, 250))
METRICS = (0.01, 0.1, 1.0, 10.0)
Learn = Callable[[PairedFeatures, S2CDL], tuple[Coder, Coder]]


def dictionary_method(label: str, learn: Learn) -> Method:
    """`learn` gives the coders of colour and depth, by the settings of an unfitted `S2CDL`."""

    def fit(
        training: PairedFeatures,
        seed: int,
        *,
        n_atoms: int,
        sparsity: float | None = None,
        coupling: float | None = None,
    ) -> FittedMethod:
        learner = S2CDL(
            n_atoms=n_atoms,
            alphas=S2CDL.alphas if sparsity is None else (sparsity, sparsity, sparsity),
            gammas=S2CDL.gammas if coupling is None else (coupling, coupling),
            random_state=seed,
        )
        color, depth = learn(training, learner)

        def atoms_in_use() -> float:
            codes = np.vstack([color.codes(training.color), depth.codes(training.depth)])
            return np.count_nonzero(codes) / len(codes)

        return FittedMethod(color.canonical_codes, depth.canonical_codes, atoms_in_use=atoms_in_use)

    return Method(label, fit, GRID, METRICS, settable=("n_atoms", "sparsity", "coupling"))


def _learn(training: PairedFeatures, learner: S2CDL, *, joint: bool = True) -> tuple[Coder, Coder]:
    learner.joint_init = joint
    learner.fit(training.color, training.depth, training.canonical)
    return learner.color_, learner.depth_


FULL = dictionary_method("S²CDL", _learn)
NO_METRIC = replace(FULL, label="S²CDL, no metric", metrics=(None,))
SEPARATE_INIT = dictionary_method("S²CDL, separate start", partial(_learn, joint=False))
