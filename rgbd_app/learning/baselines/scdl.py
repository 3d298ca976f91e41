"""Semi-coupled dictionary learning (Wang et al., 2012). A map W takes colour codes to depth's:

    ‖I − ΛᵢDᵢ‖² + ‖Z − Λ_zD_z‖² + α₁‖Λᵢ‖₁ + α₂‖Λ_z‖₁ + γ‖ΛᵢWᵀ − Λ_z‖² + β‖W‖²

The weights, the start and the grid are S²CDL's, so only the canonical domain is missing.
"""

from rgbd_app.learning.arrays import ridge
from rgbd_app.learning.domains import Coder, initial_domains
from rgbd_app.learning.matching import PairedFeatures
from rgbd_app.learning.s2cdl import S2CDL
from rgbd_app.learning.s2cdl_methods import dictionary_method


def learn(training: PairedFeatures, like: S2CDL) -> tuple[Coder, Coder]:
    data = {"color": training.color, "depth": training.depth}
    color, depth = initial_domains(
        data, like.alphas[:2], like.n_atoms, joint=True, seed=like.random_state
    )
    gamma, beta = like.gammas[0], like.betas[0]
    for _ in range(like.max_iter):
        color.update_dictionary()
        depth.update_dictionary()
        color.update_codes(gamma, color.transform, depth.codes)
        depth.update_codes(gamma, depth.transform, color.codes @ color.transform.T)
        color.transform = ridge(color.codes, depth.codes, beta / gamma)
    return color.coder(), depth.coder()


SCDL = dictionary_method("SCDL", learn)
