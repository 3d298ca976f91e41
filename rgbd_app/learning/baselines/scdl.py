"""Semi-coupled dictionary learning (Wang et al., 2012). A map W takes colour codes to depth's:

    ‖I − ΛᵢDᵢ‖² + ‖Z − Λ_zD_z‖² + α₁‖Λᵢ‖₁ + α₂‖Λ_z‖₁ + γ‖ΛᵢWᵀ − Λ_z‖² + β‖W‖²

I and Z are the colour and depth features (n_samples, n_features), each D is (n_atoms, n_features),
each Λ is (n_samples, n_atoms), and W is (n_atoms, n_atoms). The weights, the initial dictionaries
and the tuning are S²CDL's, so the two differ only in that SCDL has no canonical face.
"""

from rgbd_app.learning.arrays import ridge
from rgbd_app.learning.domains import Coder
from rgbd_app.learning.matching import PairedFeatures
from rgbd_app.learning.s2cdl import S2CDL
from rgbd_app.learning.s2cdl_methods import color_and_depth_domains, dictionary_method


def learn(training: PairedFeatures, settings: S2CDL) -> tuple[Coder, Coder]:
    color, depth = color_and_depth_domains(training, settings)
    gamma, beta = settings.gammas[0], settings.betas[0]
    for _ in range(settings.max_iter):
        color.update_dictionary()
        depth.update_dictionary()
        color.update_codes(gamma, color.transform, depth.codes)
        depth.update_codes(gamma, depth.transform, color.codes @ color.transform.T)
        color.transform = ridge(color.codes, depth.codes, beta / gamma)
    return color.coder(), depth.coder()


METHODS = {"scdl": dictionary_method("SCDL", learn)}
