"""Every method that can be evaluated, by its name on the command line.

The baselines are found in the package `baselines`, whose docstring says how to add one.
"""

from importlib import import_module
from pkgutil import iter_modules

from rgbd_app.errors import InvalidValueError
from rgbd_app.learning import baselines, s2cdl_methods
from rgbd_app.learning.classification import ClassifierMethod, dictionary_classifier
from rgbd_app.learning.ddl_pc import DDLPC
from rgbd_app.learning.matching import Method

_DDL_PC_METHODS = {
    "ddl-no-pairs": dictionary_classifier("DDL-PC1, β = 0", DDLPC, beta=0),
    "ddl-pc1": dictionary_classifier("DDL-PC1", DDLPC),
    "ddl-pc2": dictionary_classifier("DDL-PC2", DDLPC, alpha=0.01),
}
# Tables of results begin with these baselines, in this order. A new one need not be listed.
_FIRST_IN_TABLES = (
    "nn", "lmnn", "kissme", "svm", "svm-plus", "itml-plus", "cca", "cluster-cca", "gma", "scdl",
    "cdl", "ridge", "src", "llc", "ksvd", "d-ksvd", "lc-ksvd",
)  # fmt: skip


def find_methods() -> dict[str, Method | ClassifierMethod]:
    """Return the `METHODS` of every module in `baselines`, followed by the two papers' own."""
    tables = [
        import_module(f"{baselines.__name__}.{module.name}").METHODS
        for module in iter_modules(baselines.__path__)
    ]
    found: dict[str, Method | ClassifierMethod] = {}
    for table in [*tables, s2cdl_methods.METHODS, _DDL_PC_METHODS]:
        if repeated := found.keys() & table.keys():
            raise InvalidValueError(f"Two methods are named {min(repeated)!r}; rename the new one.")
        found |= table
    return {name: found[name] for name in (*_FIRST_IN_TABLES, *found)}


_METHODS = find_methods()
# These learn from some people's colour and depth, and match other people's.
MATCHING_METHODS = {name: each for name, each in _METHODS.items() if isinstance(each, Method)}
# These name new pictures of the people whom they were trained on.
CLASSIFIERS = {name: each for name, each in _METHODS.items() if isinstance(each, ClassifierMethod)}
