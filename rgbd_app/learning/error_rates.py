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
# Beyond this number, whole groups are merged, which keeps the bootstrap quick.
_MOST_GROUPS = 200
# With this many permutations, the paired test is exact for up to 14 groups.
_PERMUTATIONS = 2**14
# A curve over more scores than this is thinned, and stays right to 0.05 percentage points.
_MOST_THRESHOLDS = 2000


class Rate(NamedTuple):
    """A share from 0 to 1 and its 95% interval. It prints as percentages."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.value:.1f} ({100 * self.low:.1f}–{100 * self.high:.1f})"


class Difference(NamedTuple):
    """A difference of two shares, with its 95% interval and its two-sided p-value.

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
    """Scores (n_scores,), each with the index of its person or fold. Whole groups are resampled."""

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
    """Return the rank, from 1, of each probe's true person.

    `scores` is (n_probes, n_people), and `truth` (n_probes,) holds the true columns. A tie counts
    against the true person, and a true score of −∞ has the rank ∞.
    """
    own = scores[np.arange(len(scores)), truth]
    return np.where(np.isfinite(own), (scores >= own[:, None]).sum(axis=1), np.inf)


def cmc(probe_ranks: Matrix, n_people: int) -> Matrix:
    """Return the cumulative match curve: the share of probes within rank 1, 2, … `n_people`."""
    found = np.searchsorted(np.sort(probe_ranks), np.arange(1, n_people + 1), side="right")
    return found / len(probe_ranks)


def roc(genuine: Matrix, impostor: Matrix) -> tuple[Matrix, Matrix]:
    """Return the shares of `impostor` and of `genuine` scores accepted, as the threshold falls.

    For open-set identification, give each probe's best wrong score as `impostor`. As `genuine`,
    give its true score if that ranks first, and −∞ otherwise.
    """
    thresholds = _thresholds(genuine)
    false, true = (_accepted(s, thresholds) / max(len(s), 1) for s in (impostor, genuine))
    return false, true


def best_threshold(scores: Matrix, same: NDArray[np.bool_]) -> float:
    """Return the threshold that classifies the most pairs correctly."""
    thresholds = _thresholds(scores[same])
    gain = _accepted(scores[same], thresholds) - _accepted(scores[~same], thresholds)
    lowest_kept = thresholds[gain.argmax()]
    below = scores[np.isfinite(scores) & (scores < lowest_kept)]
    return float((lowest_kept + below.max()) / 2 if len(below) else lowest_kept)


def share(hits: NDArray[np.bool_], groups: NDArray[np.intp], n: int) -> Rate:
    """Return the share of true `hits`, with an interval that resamples whole `groups`.

    `n` is the number of distinct trials, which is smaller if splits repeat a probe.
    """
    counts, totals = np.bincount(groups % _MOST_GROUPS, hits), np.bincount(groups % _MOST_GROUPS)
    weights = _resamples(len(totals))
    return _interval(weights @ counts / np.maximum(weights @ totals, 1), n)


def paired_difference(
    first: NDArray[np.bool_], second: NDArray[np.bool_], groups: NDArray[np.intp]
) -> Difference:
    """Test the share of hits in `first` minus that in `second`, on the same trials.

    All three arrays are (n_trials,). The permutation test swaps the two results within whole
    groups. The interval holds the differences that the test would not reject. Its ends are
    quantiles of the mean difference over subsets of the groups (Hartigan, 1969).

    That interval has no width when all groups agree. It is therefore widened to allow for groups
    that differ but were not sampled, by the upper end of Wilson's interval for none.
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
    """Adjust the p-values for multiple comparisons, by Holm's method."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(each)) for each in adjusted[np.argsort(order)]]


def equal_error_rate(genuine: Scores, impostor: Scores, n: int) -> Rate:
    """Return the error rate at which false accepts and false rejects are equally common."""
    return _along_roc(genuine, impostor, n, lambda fa, ta: np.maximum(fa, 1 - ta).min(axis=1))


def accept_rate(genuine: Scores, impostor: Scores, n: int, false_accept_rate: float) -> Rate:
    """Return the highest true accept rate whose false accept rate is within the given one."""
    return _along_roc(
        genuine, impostor, n, lambda fa, ta: (ta * (fa <= false_accept_rate)).max(axis=1)
    )


def _thresholds(genuine: Matrix) -> Matrix:
    """Return ∞, then the genuine scores in falling order. No other threshold does better."""
    levels = np.unique(genuine[np.isfinite(genuine)])[::-1]
    kept = np.linspace(0, len(levels) - 1, min(len(levels), _MOST_THRESHOLDS)).round().astype(int)
    return np.concatenate([[np.inf], levels[kept]])


def _accepted(scores: Matrix, thresholds: Matrix) -> NDArray[np.intp]:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds)


def _along_roc(
    genuine: Scores, impostor: Scores, n: int, read: Callable[[Matrix, Matrix], Matrix]
) -> Rate:
    """Resample the ROC curve, and let `read(false_accepts, true_accepts)` take a rate from each."""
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
    """Return how often each group is drawn in each resample, (1 + n_resamples, n_groups).

    The first row is the data itself, with each group once.
    """
    drawn = np.random.default_rng(0).multinomial(n_groups, [1 / n_groups] * n_groups, _RESAMPLES)
    return np.vstack([np.ones(n_groups), drawn])


def _subsets(n_groups: int) -> Matrix:
    """Return subsets of the groups, as rows of 0 and 1. The first is empty.

    All subsets are listed if there are few enough, and otherwise they are drawn at random.
    """
    if 2**n_groups <= _PERMUTATIONS:
        return (np.arange(2**n_groups)[:, None] >> np.arange(n_groups) & 1).astype(float)
    drawn = np.random.default_rng(0).integers(2, size=(_PERMUTATIONS - 1, n_groups), dtype=bool)
    return np.vstack([np.zeros(n_groups), drawn])


def _interval(estimates: Matrix, n: int) -> Rate:
    """Return `estimates[0]`, with an interval that covers both the bootstrap's and Wilson's.

    The other estimates are the bootstrap's. One person's probes fail together, so Wilson's interval
    alone is too narrow. The bootstrap's alone has no width when there are no errors.
    """
    low, high = np.quantile(estimates[1:], [0.025, 0.975])
    plain = wilson(float(estimates[0]), n)
    return Rate(plain.value, min(plain.low, float(low)), max(plain.high, float(high)))
