"""The result of verification, in which each pair of pictures is judged same or different."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.evaluation.results import ProbeOutcome, Result, ScoreRow
from rgbd_app.learning import error_rates
from rgbd_app.learning.error_rates import Rate, Scores


@dataclass(frozen=True, eq=False)
class Verification(Result):
    """Pairs of pictures, each judged by a threshold that was chosen on the other folds."""

    pairs: Sequence[tuple[Labels, Labels]]
    same: np.ndarray
    folds: np.ndarray
    scores: np.ndarray
    thresholds: np.ndarray

    @property
    def n_probes(self) -> int:
        return len(self.pairs)

    @cached_property
    def tested(self) -> set[Labels]:
        return {picture for pair in self.pairs for picture in pair}

    def outcomes(self, measure: str) -> dict[Hashable, ProbeOutcome]:
        rows = enumerate(zip(self.pairs, self.folds, self._right.tolist(), strict=True))
        return {(row, pair): ProbeOutcome(str(fold), right) for row, (pair, fold, right) in rows}

    @cached_property
    def accuracy(self) -> Rate:
        return error_rates.share(self._right, self._groups, self.n_probes)

    def accuracy_by_fold(self) -> np.ndarray:
        return np.bincount(self._groups, self._right) / np.bincount(self._groups)

    @cached_property
    def failures(self) -> Rate:
        return error_rates.share(np.isinf(self.scores), self._groups, self.n_probes)

    def cmc(self) -> np.ndarray:
        return np.empty(0)

    def comparisons(self) -> Iterator[ScoreRow]:
        rows = self.pairs, self.folds.tolist(), self.same.tolist(), self.scores.tolist()
        for (first, second), fold, same, score in zip(*rows, strict=True):
            names = first.file or "", first.subject or "", second.file or ""
            yield ScoreRow(fold, "", *names, same, score)

    @cached_property
    def _right(self) -> np.ndarray:
        return ((self.scores >= self.thresholds) == self.same) & np.isfinite(self.scores)

    @cached_property
    def _groups(self) -> np.ndarray:
        return np.unique(self.folds, return_inverse=True)[1]

    @property
    def _n_genuine(self) -> int:
        return int(self.same.sum())

    @property
    def _genuine_and_impostor(self) -> tuple[Scores, Scores]:
        same, other = (Scores(self.scores[k], self._groups[k]) for k in (self.same, ~self.same))
        return same, other

    @property
    def _mated_and_nonmated(self) -> tuple[Scores, Scores]:
        return self._genuine_and_impostor
