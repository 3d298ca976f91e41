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
    """The scores of some probes against the people of one gallery.

    `scores` has the shape (probes, people), and is −∞ where a face is missing. `answers` holds the
    recogniser's answer for each probe, if a trained model was evaluated. If the probes are whole
    takes, `by_frame` is the trial whose probes are their frames.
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
        """A mask of the genuine scores. The row of a stranger is all False."""
        return np.array([p.subject for p in self.probes])[:, None] == np.array(self.people)

    @cached_property
    def known(self) -> np.ndarray:
        """A mask of the probes whose person is in the gallery."""
        return np.asarray(self.own.any(axis=1))

    @cached_property
    def ranks(self) -> np.ndarray:
        """The rank of the true person, for each probe whose person is in the gallery."""
        if self.answers:
            return np.array([each.rank or np.inf for each in compress(self.answers, self.known)])
        return error_rates.ranks(self.scores[self.known], self.own[self.known].argmax(axis=1))
