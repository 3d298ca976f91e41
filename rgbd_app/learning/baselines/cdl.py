"""Coupled dictionary learning (Huang and Wang, 2013). Both codes are mapped to a common space:

    ‖I − ΛᵢDᵢ‖² + ‖Z − Λ_zD_z‖² + α₁‖Λᵢ‖₁ + α₂‖Λ_z‖₁ + γ‖ΛᵢUᵢᵀ − Λ_zU_zᵀ‖² + β‖Uᵢ‖² + β‖U_z‖²

U = 0 minimises the coupling, so the maps take only damped steps from I. The weights, the start and
the grid are S²CDL's.
"""

from rgbd_app.learning.arrays import ridge
from rgbd_app.learning.domains import Coder, initial_domains
from rgbd_app.learning.matching import PairedFeatures
from rgbd_app.learning.s2cdl import S2CDL
from rgbd_app.learning.s2cdl_methods import dictionary_method

_STEP = 0.05


def learn(training: PairedFeatures, like: S2CDL) -> tuple[Coder, Coder]:
    data = {"color": training.color, "depth": training.depth}
    color, depth = initial_domains(
        data, like.alphas[:2], like.n_atoms, joint=True, seed=like.random_state
    )
    gamma, beta = like.gammas[0], like.betas[0]
    for _ in range(like.max_iter):
        for domain, other in (color, depth), (depth, color):
            common = other.codes @ other.transform.T
            domain.update_dictionary()
            domain.update_codes(gamma, domain.transform, common)
            domain.transform += _STEP * (
                ridge(domain.codes, common, beta / gamma) - domain.transform
            )
    return color.coder(), depth.coder()


CDL = dictionary_method("CDL", learn)
