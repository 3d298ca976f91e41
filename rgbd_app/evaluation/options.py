"""What a user may choose about an evaluation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation.feature_cache import cached_extract
from rgbd_app.evaluation.sweep import Sweep
from rgbd_app.face.features.recipe import Recipe
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.estimators import Estimator
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.template import Pairing
from rgbd_app.progress import Progress, no_progress
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE

_Method = TypeVar("_Method")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The choices that every protocol is given.

    Empty `methods` or `pairings` means all that the protocol has, and `n_splits` and `features`
    default to the protocol's own. Each method comes with a name for its results, or with None for
    its usual label.
    """

    methods: Sequence[tuple[str | None, str | Estimator]] = ()
    pairings: Sequence[Pairing] = ()
    sweep: Sweep = field(default_factory=Sweep)
    features: str | None = None
    n_splits: int | None = None
    seed: int = 0
    paper_landmarks: bool = False
    use_cache: bool = True
    force: bool = False
    false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        for name, value, least in ("splits", self.n_splits, 1), ("seed", self.seed, 0):
            if not (value is None or (isinstance(value, Integral) and least <= value < 2**32)):
                raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")

    def chosen_methods(
        self,
        available: Mapping[str, tuple[str, _Method]],
        adapt: Callable[[str, Estimator], _Method],
    ) -> dict[str, _Method]:
        """The methods to run, keyed by the names of their results.

        `available` maps the name of each built-in method to its label and the method itself.
        `adapt` turns a user's estimator into a method of the same kind.
        """
        chosen: dict[str, _Method] = {}
        for name, choice in self.methods or [(None, each) for each in available]:
            if not isinstance(choice, str):
                label = name or type(choice).__name__
                method = adapt(label, choice)
            elif choice in available:
                usual_label, method = available[choice]
                label = name or usual_label
            else:
                raise InputError(
                    f"This protocol has no method {choice!r}; choose from {', '.join(available)}."
                )
            if label in chosen:
                raise InputError(
                    f"Two methods are called {label}; give a dictionary, with a name for each."
                )
            chosen[label] = method
        return chosen

    def wants(self, pairing: Pairing) -> bool:
        return not self.pairings or pairing in self.pairings

    def check_pairings(self, possible: Sequence[Pairing]) -> None:
        """Raise if a requested pairing is not in `possible`, or if `possible` is empty."""
        missing = [each.key for each in self.pairings if each not in possible]
        if missing or not possible:
            raise InputError(
                f"Nothing here can compare {' or '.join(missing) or 'any pairing'}; choose other "
                "data, methods, blocks or pairings."
            )

    def rng(self, run: int) -> np.random.Generator:
        """The generator of one run, so that asking for more runs does not change the first."""
        return np.random.default_rng([self.seed, run])

    def extract(
        self, samples: Sequence[Sample], recipe: Recipe, *, for_training: bool = False
    ) -> list[Extracted]:
        return cached_extract(
            samples,
            recipe,
            paper_landmarks=self.paper_landmarks,
            for_training=for_training,
            use_cache=self.use_cache,
            progress=self.progress,
        )


def named_methods(
    methods: Sequence[str | Estimator] | Mapping[str, str | Estimator],
) -> list[tuple[str | None, str | Estimator]]:
    """Check the `methods` argument of `evaluate`, and return its distinct (name, method) pairs."""
    given: list[tuple[str | None, Any]]
    if isinstance(methods, Mapping):
        given = list(methods.items())
    elif isinstance(methods, list | tuple):
        given = [(None, method) for method in methods]
    else:
        given = [(None, methods)]
    named = []
    for name, method in given:
        fits = all(callable(getattr(method, step, None)) for step in ("fit", "transform"))
        if isinstance(method, type) or not (fits or isinstance(method, str)):
            raise InputError(
                f"A method is a name, or an object with fit and transform, and not {method!r}."
            )
        if (name, method) not in named:
            named.append((name, method))
    return named


def named_pairings(names: str | Sequence[str]) -> list[Pairing]:
    """Parse names such as "rgb/depth", which give the gallery's modality and then the probes'."""
    pairings = []
    for name in [names] if isinstance(names, str) else names:
        try:
            gallery, probe = map(Use, str(name).split("/"))
        except ValueError:
            raise InputError(
                f"{name!r} is not a pairing; write GALLERY/PROBE with two of {', '.join(Use)}, "
                "as in rgb/depth."
            ) from None
        pairings.append(Pairing(gallery, probe))
    return pairings
