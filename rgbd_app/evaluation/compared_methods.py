"""The methods that a comparison runs, with one entry for each combination of given settings."""

from dataclasses import replace
from typing import NamedTuple

from rgbd_app.errors import InputError
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.results import Variant
from rgbd_app.evaluation.sweep import option_name
from rgbd_app.learning.catalogue import MATCHING_METHODS
from rgbd_app.learning.estimators import as_method
from rgbd_app.learning.matching import Method

FULL_MODEL = "full-model"  # S²CDL with everything that `train` builds around it
METHODS: dict[str, tuple[str, Method | None]] = {
    **{name: (method.label, method) for name, method in MATCHING_METHODS.items()},
    FULL_MODEL: ("Full model", None),
}


class ComparedMethod(NamedTuple):
    """One row of a comparison's tables. `method` is None for the full model."""

    method: Method | None
    variant: Variant


def compared_methods(options: Options, *, has_pictures: bool) -> dict[str, ComparedMethod]:
    """The methods that the options ask for, keyed by the names of their results.

    If the user gives settings but no method, only S²CDL runs, or the full model for `blocks`.
    """
    sweep = options.sweep
    if sweep.values and not options.methods:
        default = FULL_MODEL if "blocks" in sweep.values else "s2cdl"
        options = replace(options, methods=[(None, default)])
    available = {name: each for name, each in METHODS.items() if has_pictures or name != FULL_MODEL}
    compared = {}
    for label, method in options.chosen_methods(available, as_method).items():
        settable = method.settable if method else sweep.values
        for name, variant in sweep.variants(label, settable).items():
            compared[name] = ComparedMethod(method, variant)
    for setting in sweep.values:
        if not any(setting in each.variant.given for each in compared.values()):
            suitable = [
                name
                for name, (_, method) in available.items()
                if method is None or setting in method.settable
            ]
            raise InputError(
                f"None of these methods uses --{option_name(setting)}; "
                f"leave it out, or choose from {', '.join(suitable)}."
            )
    return compared
