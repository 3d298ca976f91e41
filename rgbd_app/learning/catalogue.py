"""Every method that can be evaluated, by its name on the command line."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from numpy.typing import ArrayLike

from rgbd_app.learning import s2cdl_methods
from rgbd_app.learning.arrays import Matrix
from rgbd_app.learning.baselines import (
    cca,
    cdl,
    cluster_cca,
    gma,
    itml_plus,
    lmnn,
    nearest_neighbor,
    scdl,
    svm,
    svm_plus,
)
from rgbd_app.learning.baselines.d_ksvd import DKSVD
from rgbd_app.learning.baselines.ksvd import KSVD
from rgbd_app.learning.baselines.lc_ksvd import LCKSVD
from rgbd_app.learning.baselines.llc import LLC
from rgbd_app.learning.baselines.ridge import Ridge
from rgbd_app.learning.baselines.src import SRC
from rgbd_app.learning.ddl_pc import DDLPC

# These learn from some people's colour and depth, and match other people's.
MATCHING_METHODS = {
    "nn": nearest_neighbor.NEAREST_NEIGHBOR,
    "lmnn": lmnn.LMNN,
    "kissme": nearest_neighbor.KISSME,
    "svm": svm.SVM,
    "svm-plus": svm_plus.SVM_PLUS,
    "itml-plus": itml_plus.ITML_PLUS,
    "cca": cca.CCA,
    "cluster-cca": cluster_cca.CLUSTER_CCA,
    "gma": gma.GMA,
    "scdl": scdl.SCDL,
    "cdl": cdl.CDL,
    "s2cdl": s2cdl_methods.FULL,
    "s2cdl-no-metric": s2cdl_methods.NO_METRIC,
    "s2cdl-separate-init": s2cdl_methods.SEPARATE_INIT,
}


class Classifier(Protocol):
    def fit(self, samples: Matrix, labels: ArrayLike) -> "Classifier": ...

    def class_scores(self, samples: Matrix) -> Matrix:
        """(n_samples, n_classes), with the classes in sorted order."""


class ClassifierMethod(NamedTuple):
    """`make` takes the number of atoms and a seed."""

    label: str
    make: Callable[[int, int], Classifier]


def _dictionary(label: str, learner: Callable[..., Classifier], **fixed: float) -> ClassifierMethod:
    return ClassifierMethod(label, lambda n, seed: learner(n_atoms=n, random_state=seed, **fixed))


# These name new pictures of the people that they learnt from.
CLASSIFIERS = {
    "ridge": ClassifierMethod("Ridge", lambda n_atoms, seed: Ridge()),
    "src": ClassifierMethod("SRC", lambda n_atoms, seed: SRC()),
    "llc": _dictionary("LLC", LLC),
    "ksvd": _dictionary("K-SVD", KSVD),
    "d-ksvd": _dictionary("D-KSVD", DKSVD),
    "lc-ksvd": _dictionary("LC-KSVD", LCKSVD),
    "ddl-no-pairs": _dictionary("DDL-PC1, β = 0", DDLPC, beta=0),
    "ddl-pc1": _dictionary("DDL-PC1", DDLPC),
    "ddl-pc2": _dictionary("DDL-PC2", DDLPC, alpha=0.01),
}
