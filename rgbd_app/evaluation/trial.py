"""The scores of one set of probes against one gallery."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.evaluation.answers import Answer
from rgbd_app.learning import error_rates


@dataclass(frozen=True, eq=False)
class Trial:
    """One gallery against its probes. `scores` is (probes, people), and −∞ without a face.

    `answers` are `identify`'s, one for each probe, where a model was run as the commands run it.
    Where each probe is a whole take, `by_frame` has the takes' frames as its probes.
    """

    scores: np.ndarray
    probes: Sequence[Labels]
    people: Sequence[str]
    run: int = 0
    gallery: str = ""
    answers: Sequence[Answer] = ()
    by_frame: "Trial | None" = None

    @cached_property
    def own(self) -> np.ndarray:
        """Where a probe meets its own person. A stranger's row has no such place."""
        return np.array([p.subject for p in self.probes])[:, None] == np.array(self.people)

    @cached_property
    def known(self) -> np.ndarray:
        return np.asarray(self.own.any(axis=1))

    @cached_property
    def ranks(self) -> np.ndarray:
        """Of the probes whose person is in the gallery."""
        if self.answers:
            return np.array([each.rank or np.inf for each in compress(self.answers, self.known)])
        return error_rates.ranks(self.scores[self.known], self.own[self.known].argmax(axis=1))
