"""S²CDL and the paper's two ablations of it, behind the baselines' interface."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rgbd_app.learning.domains import Coder, Domain, initial_domains
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures, grid
from rgbd_app.learning.s2cdl import S2CDL

_GRID = grid(n_atoms=(50, 120, 250))
_REGULARIZATIONS = (0.01, 0.1, 1.0, 10.0)
Learn = Callable[[PairedFeatures, S2CDL], tuple[Coder, Coder]]


def dictionary_method(label: str, learn: Learn) -> Method:
    """Describe a coupled dictionary learner that is tuned in the same way as S²CDL.

    `learn(training, settings)` returns the coders of colour and depth. `settings` is an unfitted
    `S2CDL`, which holds the number of atoms, the weights and the seed.
    """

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

    return Method(label, fit, _GRID, _REGULARIZATIONS, settable=("n_atoms", "sparsity", "coupling"))


def color_and_depth_domains(training: PairedFeatures, settings: S2CDL) -> list[Domain]:
    """Initialise colour and depth as S²CDL does, for a baseline that has no canonical face."""
    data = {"color": training.color, "depth": training.depth}
    return initial_domains(
        data, settings.alphas[:2], settings.n_atoms, joint=True, seed=settings.random_state
    )


def _learn(training: PairedFeatures, learner: S2CDL, *, joint: bool = True) -> tuple[Coder, Coder]:
    learner.joint_init = joint
    learner.fit(training.color, training.depth, training.canonical)
    return learner.color_, learner.depth_


_FULL = dictionary_method("S²CDL", _learn)
METHODS = {
    "s2cdl": _FULL,
    "s2cdl-no-metric": replace(_FULL, label="S²CDL, no metric", metrics=(None,)),
    "s2cdl-separate-init": dictionary_method("S²CDL, separate start", partial(_learn, joint=False)),
}
