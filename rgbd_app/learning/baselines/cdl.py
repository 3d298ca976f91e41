"""Coupled dictionary learning (Huang and Wang, 2013). Both codes are mapped to a common space:

    ‖I − ΛᵢDᵢ‖² + ‖Z − Λ_zD_z‖² + α₁‖Λᵢ‖₁ + α₂‖Λ_z‖₁ + γ‖ΛᵢUᵢᵀ − Λ_zU_zᵀ‖² + β‖Uᵢ‖² + β‖U_z‖²

I and Z are the colour and depth features (n_samples, n_features), each D is (n_atoms, n_features),
each Λ is (n_samples, n_atoms), and each U is (n_atoms, n_atoms). U = 0 would minimise the coupling,
so the maps take only small steps from the identity. The weights, the initial dictionaries and the
tuning are S²CDL's.
"""

from rgbd_app.learning.arrays import ridge
from rgbd_app.learning.domains import Coder
from rgbd_app.learning.matching import PairedFeatures
from rgbd_app.learning.s2cdl import S2CDL
from rgbd_app.learning.s2cdl_methods import color_and_depth_domains, dictionary_method

_STEP = 0.05


def learn(training: PairedFeatures, settings: S2CDL) -> tuple[Coder, Coder]:
    color, depth = color_and_depth_domains(training, settings)
    gamma, beta = settings.gammas[0], settings.betas[0]
    for _ in range(settings.max_iter):
        for domain, other in (color, depth), (depth, color):
            common = other.codes @ other.transform.T
            domain.update_dictionary()
            domain.update_codes(gamma, domain.transform, common)
            best = ridge(domain.codes, common, beta / gamma)
            domain.transform += _STEP * (best - domain.transform)
    return color.coder(), depth.coder()


METHODS = {"cdl": dictionary_method("CDL", learn)}
