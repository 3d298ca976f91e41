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
    """No `methods` or `pairings` means all of the protocol's, and `n_splits` and `features` default
    to its own. Each method has the name of its results, or None for its usual one.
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

    def chosen(
        self,
        available: Mapping[str, tuple[str, _Method]],
        adapt: Callable[[str, Estimator], _Method],
    ) -> dict[str, _Method]:
        """By their results' names. `available` has each built-in method's, and the method."""
        chosen: dict[str, _Method] = {}
        for name, method in self.methods or [(None, each) for each in available]:
            if isinstance(method, str) and method not in available:
                raise InputError(
                    f"This protocol has no method {method!r}; choose from {', '.join(available)}."
                )
            name = name or (
                available[method][0] if isinstance(method, str) else type(method).__name__
            )
            if name in chosen:
                raise InputError(
                    f"Two methods are called {name}; give a dictionary, with a name for each."
                )
            chosen[name] = available[method][1] if isinstance(method, str) else adapt(name, method)
        return chosen

    def wants(self, pairing: Pairing) -> bool:
        return not self.pairings or pairing in self.pairings

    def check_pairings(self, possible: Sequence[Pairing]) -> None:
        """Raise if one that was asked for is not among them, or if there are none."""
        if (missing := [p.key for p in self.pairings if p not in possible]) or not possible:
            raise InputError(
                f"Nothing here can compare {' or '.join(missing) or 'any pairing'}; choose other "
                "data, methods, blocks or pairings."
            )

    def rng(self, run: int) -> np.random.Generator:
        """A run's own generator, so that asking for more runs does not change the first ones."""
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
    """Each method once."""
    listed = methods if isinstance(methods, list | tuple) else [methods]
    named: list[tuple[str | None, Any]] = []
    for each in methods.items() if isinstance(methods, Mapping) else [(None, m) for m in listed]:
        method = each[1]
        fits = all(callable(getattr(method, step, None)) for step in ("fit", "transform"))
        if isinstance(method, type) or not (fits or isinstance(method, str)):
            raise InputError(
                f"A method is a name, or an object with fit and transform, and not {method!r}."
            )
        named += [] if each in named else [each]
    return named


def named_pairings(names: str | Sequence[str]) -> list[Pairing]:
    """From texts such as "rgb/depth": what is enrolled, and what the probes are."""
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
