"""The result of one method on one task. Every figure, table and plot derives from its scores."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.evaluation.takes import count_takes
from rgbd_app.learning import error_rates
from rgbd_app.learning.error_rates import Rate, Scores

FALSE_ACCEPT_RATE = 0.01
Curve = tuple[np.ndarray, np.ndarray]


class ScoreRow(NamedTuple):
    """One comparison, as a row of the file of scores.

    `run` is the split or fold. `enrolled` is a person, or the second picture of a pair.
    """

    run: int
    gallery: str
    probe: str
    subject: str
    enrolled: str
    same: bool
    score: float


class ProbeOutcome(NamedTuple):
    """Whether a probe or pair was answered rightly. `group` is its person, or its fold."""

    group: str
    right: bool


class Variant(NamedTuple):
    """A method or model, with one combination of the settings that a user gave."""

    method: str
    given: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Result(ABC):
    """The scores of one method on one task, and the error rates that follow from them.

    `settings` holds the given and the tuned settings of each run. `atoms_in_use` is the mean number
    of atoms in the code of a training face; it is measured only if the user gave a setting.
    """

    method: str
    task: str
    settings: Sequence[Mapping[str, Any]] = field(default=(), kw_only=True)
    variant: Variant | None = field(default=None, kw_only=True)
    atoms_in_use: float | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def n_probes(self) -> int:
        """How many distinct probes or pairs were scored, however often each was used."""

    @property
    @abstractmethod
    def tested(self) -> set[Labels]:
        """The probes, or the pairs' pictures, that the accuracy rests on."""

    @cached_property
    def n_people(self) -> int:
        return len({each.subject for each in self.tested})

    @cached_property
    def n_takes(self) -> int:
        return count_takes(self.tested)

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each person who is missing from the gallery or from the probes."""
        return {}

    @property
    def by_frame(self) -> "Result | None":
        """The result when each frame of the takes is identified alone, if that was measured."""
        return None

    @abstractmethod
    def outcomes(self, measure: str) -> dict[Hashable, ProbeOutcome]:
        """Whether each probe was right by `measure`. A probe has the same key in every result."""

    @property
    @abstractmethod
    def accuracy(self) -> Rate:
        """Rank-1, or the share of pairs judged rightly. A missing face counts against it."""

    @property
    @abstractmethod
    def failures(self) -> Rate:
        """The share of probes or pairs without a face."""

    @abstractmethod
    def cmc(self) -> np.ndarray:
        """The share of probes within rank 1, 2, and so on. Pairs have none."""

    @abstractmethod
    def comparisons(self) -> Iterator[ScoreRow]:
        """Every score, with the labels of what was compared."""

    @property
    @abstractmethod
    def _genuine_and_impostor(self) -> tuple[Scores, Scores]:
        """The genuine and the impostor scores."""

    @property
    @abstractmethod
    def _mated_and_nonmated(self) -> tuple[Scores, Scores]:
        """The scores that a threshold should accept, and those that it should reject.

        A probe that no threshold would name rightly has the score −∞.
        """

    @property
    def genuine(self) -> np.ndarray:
        return _finite(self._genuine_and_impostor[0]).values

    @property
    def impostor(self) -> np.ndarray:
        return _finite(self._genuine_and_impostor[1]).values

    @cached_property
    def eer(self) -> Rate:
        """The equal error rate of the comparisons that could be made."""
        genuine, impostor = map(_finite, self._genuine_and_impostor)
        return error_rates.equal_error_rate(genuine, impostor, self._n_genuine)

    @cached_property
    def identified(self) -> Rate:
        """The share rightly named or accepted, at the threshold that admits 1% of strangers."""
        mated, strangers = self._mated_and_nonmated
        n = self._n_genuine
        return error_rates.accept_rate(mated, _finite(strangers), n, FALSE_ACCEPT_RATE)

    def det(self) -> Curve:
        """False accept and false reject rates of single comparisons."""
        false_accepts, true_accepts = error_rates.roc(self.genuine, self.impostor)
        return false_accepts, 1 - true_accepts

    def identification_curve(self) -> Curve:
        """For each threshold, the share of strangers admitted and the share rightly named."""
        mated, strangers = self._mated_and_nonmated
        return error_rates.roc(mated.values, _finite(strangers).values)

    @property
    def _n_genuine(self) -> int:
        return self.n_takes


def _finite(scores: Scores) -> Scores:
    made = np.isfinite(scores.values)
    return Scores(scores.values[made], scores.groups[made])
