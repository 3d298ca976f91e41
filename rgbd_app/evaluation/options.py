"""What a user may choose about an evaluation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation.feature_cache import cached_extract
from rgbd_app.face.features.recipe import Recipe
from rgbd_app.model.extraction import Extracted
from rgbd_app.progress import Progress, no_progress
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE


@dataclass(frozen=True, kw_only=True)
class Options:
    """No `methods` means all of the protocol's. `n_splits` and `features` default to its own."""

    methods: Sequence[str] = ()
    features: str | None = None
    n_splits: int | None = None
    seed: int = 0
    paper_landmarks: bool = False
    use_cache: bool = True
    force: bool = False
    false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE
    progress: Progress = no_progress

    def chosen(self, available: Collection[str]) -> list[str]:
        for name in self.methods:
            if name not in available:
                raise InputError(
                    f"This protocol has no method {name!r}; choose from {', '.join(available)}."
                )
        return list(dict.fromkeys(self.methods or available))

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
