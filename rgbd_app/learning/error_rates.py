"""Error rates of identification and verification, with 95% intervals.

Higher scores are more alike, a score at the threshold is accepted, and −∞ stands for a comparison
that could not be made.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_app.learning.arrays import Matrix

_Z = 1.959964  # 95%, two-sided
_RESAMPLES = 1000
_MOST_GROUPS = 200  # more are merged, which keeps each whole and the bootstrap quick
_FLIPS = 2**14  # so the paired test is exact for up to 14 groups
_MOST_THRESHOLDS = 2000  # so a curve over more scores than this is right to 0.05 points


class Rate(NamedTuple):
    """A share from 0 to 1 and its 95% interval. It prints as percentages."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.value:.1f} ({100 * self.low:.1f}–{100 * self.high:.1f})"


class Difference(NamedTuple):
    """A difference of two shares, its 95% interval, and the two-sided p-value of there being none.

    It prints in percentage points.
    """

    value: float
    low: float
    high: float
    p: float

    def __str__(self) -> str:
        value, low, high = (f"{100 * each:+.1f}".replace("-", "−") for each in self[:3])
        return f"{value} ({low} to {high})"


class Scores(NamedTuple):
    """Scores, and for each the index of the person or fold that it depends on."""

    values: Matrix
    groups: NDArray[np.intp]


def wilson(share: float, n: int) -> Rate:
    """The Wilson interval of a `share` of `n` independent trials."""
    if not n:
        return Rate(share, 0.0, 1.0)
    spread = _Z**2 / n
    centre = (share + spread / 2) / (1 + spread)
    half = float(np.sqrt(spread * share * (1 - share) + spread**2 / 4)) / (1 + spread)
    return Rate(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


def ranks(scores: Matrix, truth: NDArray[np.intp]) -> Matrix:
    """The place, from 1, of column `truth` in each row. Ties count against it; −∞ gives ∞."""
    own = scores[np.arange(len(scores)), truth]
    return np.where(np.isfinite(own), (scores >= own[:, None]).sum(axis=1), np.inf)


def cmc(probe_ranks: Matrix, n_people: int) -> Matrix:
    """The share of probes within rank 1, 2, … `n_people`."""
    found = np.searchsorted(np.sort(probe_ranks), np.arange(1, n_people + 1), side="right")
    return found / len(probe_ranks)


def roc(genuine: Matrix, impostor: Matrix) -> tuple[Matrix, Matrix]:
    """The shares of `impostor` and of `genuine` scores accepted, as the threshold falls.

    Given each probe's best wrong score, and its own score where that ranks first (else −∞), this
    is the identification rate against false accepts.
    """
    thresholds = _thresholds(genuine)
    false, true = (_accepted(s, thresholds) / max(len(s), 1) for s in (impostor, genuine))
    return false, true


def best_threshold(scores: Matrix, same: NDArray[np.bool_]) -> float:
    """The threshold that puts most pairs on the right side."""
    thresholds = _thresholds(scores[same])
    gain = _accepted(scores[same], thresholds) - _accepted(scores[~same], thresholds)
    lowest_kept = thresholds[gain.argmax()]
    below = scores[np.isfinite(scores) & (scores < lowest_kept)]
    return float((lowest_kept + below.max()) / 2 if len(below) else lowest_kept)


def share(hits: NDArray[np.bool_], groups: NDArray[np.intp], n: int) -> Rate:
    """The share of `hits`, of which `n` are distinct trials. See `_interval`."""
    counts, totals = np.bincount(groups % _MOST_GROUPS, hits), np.bincount(groups % _MOST_GROUPS)
    weights = _resamples(len(totals))
    return _interval(weights @ counts / np.maximum(weights @ totals, 1), n)


def paired_difference(
    first: NDArray[np.bool_], second: NDArray[np.bool_], groups: NDArray[np.intp]
) -> Difference:
    """The share of hits in `first` less that in `second`, on the same trials.

    The test is a permutation test that swaps the two within whole groups. The interval holds the
    differences that it would not reject, which lie between quantiles of the mean difference in a
    subset of the groups (Hartigan, 1969). That has no width when all the groups agree, so it also
    allows for as many groups to differ as Wilson's interval does when none was seen to.
    """
    merged = np.unique(groups % _MOST_GROUPS, return_inverse=True)[1]
    gains, totals = np.bincount(merged, first.astype(int) - second), np.bincount(merged)
    swapped = _subsets(len(totals))
    sums, sizes = swapped @ gains, swapped @ totals
    p = min(1.0, 2 * float(min(np.mean(sums <= 0), np.mean(sums >= 0))))
    means, tail = sums / np.maximum(sizes, 1), len(swapped) // 40
    low = np.sort(np.where(sizes, means, -1))[tail]
    high = np.sort(np.where(sizes, means, 1))[-1 - tail]
    value = float(gains.sum() / totals.sum())
    unseen = wilson(0, len(np.unique(groups))).high * (np.abs(gains / totals).max() or 1)
    low, high = np.clip([min(low, value - unseen), max(high, value + unseen)], -1, 1).tolist()
    return Difference(value, low, high, p)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values adjusted by Holm's method for being several."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(each)) for each in adjusted[np.argsort(order)]]


def equal_error_rate(genuine: Scores, impostor: Scores, n: int) -> Rate:
    """The lowest that false accepts and false rejects can both be held to."""
    return _along_roc(genuine, impostor, n, lambda fa, ta: np.maximum(fa, 1 - ta).min(axis=1))


def accept_rate(genuine: Scores, impostor: Scores, n: int, false_accept_rate: float) -> Rate:
    """The most genuine scores that are accepted with at most `false_accept_rate` of the others."""
    return _along_roc(
        genuine, impostor, n, lambda fa, ta: (ta * (fa <= false_accept_rate)).max(axis=1)
    )


def _thresholds(genuine: Matrix) -> Matrix:
    """∞, then the genuine scores from the highest down: no threshold between them does better."""
    levels = np.unique(genuine[np.isfinite(genuine)])[::-1]
    kept = np.linspace(0, len(levels) - 1, min(len(levels), _MOST_THRESHOLDS)).round().astype(int)
    return np.concatenate([[np.inf], levels[kept]])


def _accepted(scores: Matrix, thresholds: Matrix) -> NDArray[np.intp]:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds)


def _along_roc(
    genuine: Scores, impostor: Scores, n: int, read: Callable[[Matrix, Matrix], Matrix]
) -> Rate:
    thresholds = _thresholds(genuine.values)
    n_groups = min(1 + max(s.groups.max(initial=0) for s in (genuine, impostor)), _MOST_GROUPS)
    weights = _resamples(n_groups)

    def rates(scores: Scores) -> Matrix:
        groups = scores.groups % _MOST_GROUPS
        counts = [_accepted(scores.values[groups == g], thresholds) for g in range(n_groups)]
        totals = weights @ np.bincount(groups, minlength=n_groups)
        return weights @ np.array(counts) / np.maximum(totals, 1)[:, None]

    return _interval(read(rates(impostor), rates(genuine)), n)


def _resamples(n_groups: int) -> Matrix:
    """How often each group is drawn: once in the first row, then at random with replacement."""
    drawn = np.random.default_rng(0).multinomial(n_groups, [1 / n_groups] * n_groups, _RESAMPLES)
    return np.vstack([np.ones(n_groups), drawn])


def _subsets(n_groups: int) -> Matrix:
    """Which groups are in each: none in the first row, then every other choice or random ones."""
    if 2**n_groups <= _FLIPS:
        return (np.arange(2**n_groups)[:, None] >> np.arange(n_groups) & 1).astype(float)
    drawn = np.random.default_rng(0).integers(2, size=(_FLIPS - 1, n_groups), dtype=bool)
    return np.vstack([np.zeros(n_groups), drawn])


def _interval(estimates: Matrix, n: int) -> Rate:
    """The first estimate, with an interval that covers both the bootstrap's and Wilson's.

    One person's probes fail together, so Wilson's alone is too narrow. The bootstrap's alone has
    no width when there are no errors.
    """
    low, high = np.quantile(estimates[1:], [0.025, 0.975])
    plain = wilson(float(estimates[0]), n)
    return Rate(plain.value, min(plain.low, float(low)), max(plain.high, float(high)))
