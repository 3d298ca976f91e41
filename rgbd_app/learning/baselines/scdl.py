"""Semi-coupled dictionary learning (Wang et al., 2012). A map W takes colour codes to depth's:

    ‖I − ΛᵢDᵢ‖² + ‖Z − Λ_zD_z‖² + α₁‖Λᵢ‖₁ + α₂‖Λ_z‖₁ + γ‖ΛᵢWᵀ − Λ_z‖² + β‖W‖²

The weights, the start and the grid are S²CDL's, so only the canonical domain is missing.
"""

from rgbd_app.learning.arrays import ridge
from rgbd_app.learning.domains import initial_domains
from rgbd_app.learning.matching import FittedMethod, Method, PairedFeatures
from rgbd_app.learning.s2cdl import S2CDL
from rgbd_app.learning.s2cdl_methods import GRID, METRICS


def fit(training: PairedFeatures, seed: int, *, n_atoms: int) -> FittedMethod:
    data = {"color": training.color, "depth": training.depth}
    color, depth = initial_domains(data, S2CDL.alphas[:2], n_atoms, joint=True, seed=seed)
    gamma, beta = S2CDL.gammas[0], S2CDL.betas[0]
    for _ in range(S2CDL.max_iter):
        color.update_dictionary()
        depth.update_dictionary()
        color.update_codes(gamma, color.transform, depth.codes)
        depth.update_codes(gamma, depth.transform, color.codes @ color.transform.T)
        color.transform = ridge(color.codes, depth.codes, beta / gamma)
    return FittedMethod(color.coder().canonical_codes, depth.coder().canonical_codes)


SCDL = Method("SCDL", fit, GRID, METRICS)
