"""Thresholds: how high a stranger scores, per pairing, and so how high a match must.

People who share a camera or a look all score higher against each other. That common part is the
*level*. A threshold is the level, plus how far above it a stranger's best score may stray.
"""

from dataclasses import asdict, dataclass, field
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.errors import InputError
from rgbd_app.model.template import ALL_PAIRINGS, Pairing

MIN_TAIL_COUNT = 3  # a rate is supported if this many comparisons are expected above it
MIN_NAMED_SHARE = 0.15  # a pairing that would name fewer of the enrolled gives candidates only
SMALL_GALLERY = 20  # weakness is judged at this size at most: growth does not end a sound pairing
RIVALS = 32  # the people after the best candidate, whose scores show the level
NEW_CAMERA_LEVEL = 0.1  # what is expected of a camera and people that the model has not seen
NEW_DEPTH_LEVEL = 0.25  # the same for depth alone, whose blocks know no population
_PRIOR_RIVALS = 2  # the expected level counts as much as this many enrolled people
_NEAREST_RIVALS = 3  # these show a small group of look-alikes within a large gallery
_NEAREST_DOUBT = 0.7  # standard errors, by which so few may be high by chance
_NARROWING = 0.2  # people who share less than expected also stray less: by this much of the gap
_HIGHEST_LEVEL = 0.5  # a rival above this is the same person under another name
_GENUINE_LEVELS = np.linspace(0, 1, 21)
_MAX_SCORE = 0.9999
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Tail:
    """The top of the strangers' scores above their level, as a normal distribution of atanh.

    genuine: evenly spaced quantiles of same-person scores above the level; empty without any.
    level: the one to expect until a gallery shows its own.
    unlike: one person's captures score less than this above the level only once in fifty.
    """

    centre: float
    spread: float
    comparisons: int
    genuine: tuple[float, ...]
    level: float = NEW_CAMERA_LEVEL
    unlike: float = 0.0

    def __post_init__(self) -> None:
        """Stored tails may be damaged."""
        numbers = [self.centre, self.spread, self.comparisons, self.level, self.unlike]
        is_finite = np.isfinite([*numbers, *self.genuine]).all()
        if not (is_finite and self.spread > 0 and len(self.genuine) in (0, len(_GENUINE_LEVELS))):
            raise ValueError(f"{self} is not a distribution of scores.")

    @staticmethod
    def fit(
        strangers: np.ndarray,
        genuine: np.ndarray,
        least_level: float = 0.0,
        n_pairs: int | None = None,
    ) -> "Tail":
        """A line through the top of the quantile plot, each decade of rate counting alike.

        It stops where one of the `n_pairs` of people behind the scores would decide it.
        """
        level = float(strangers.mean())
        rates = np.geomspace(0.2, min(MIN_TAIL_COUNT / (n_pairs or len(strangers)), 0.02), 20)
        quantiles = _stretched(np.quantile(strangers - level, 1 - rates))
        spread, centre = np.polyfit([-_NORMAL.inv_cdf(rate) for rate in rates], quantiles, 1)
        own = np.quantile(genuine - level, [0.02, *_GENUINE_LEVELS]) if len(genuine) else [0.0]
        unlike, *levels = map(float, own)
        return Tail(
            float(centre),
            max(float(spread), 1e-3),
            len(strangers),
            tuple(levels),
            max(level, least_level),
            unlike,
        )

    @property
    def _deviation(self) -> float:
        """Of the bulk of strangers' scores, which is less than a heavy tail's `spread`."""
        return self.margin_at(0.05) / -_NORMAL.inv_cdf(0.05)

    def margin_at(self, rate: float) -> float:
        """How far above the level one comparison with a stranger gets with probability `rate`."""
        return float(np.tanh(self.centre - self.spread * _NORMAL.inv_cdf(rate)))

    def level_among(
        self, scores: np.ndarray, of_best: np.ndarray | None, n_people: int, strangeness: ArrayLike
    ) -> np.ndarray:
        """The level for a probe. Leading axes are for several probes at once.

        scores: (..., n) of the best people among `n_people`, best first.
        of_best: (..., n) of the same people with the best one as the probe, where that can be had.
        """
        expected = self.level + np.asarray(strangeness)
        n_rivals = min(scores.shape[-1] - 1, RIVALS)
        if not n_rivals:
            return expected
        rivals = np.s_[..., 1 : 1 + n_rivals]
        # The best of many score high by chance. That much is not level.
        by_chance = self._deviation * _ranked_normals(n_people - 1)[:n_rivals]
        excess = scores[rivals] - by_chance
        if of_best is not None:  # they were chosen for the probe, which the best is partly like
            likeness = ((scores[..., 0] - expected) / (1 - expected)).clip(0, 1)[..., None]
            excess = (excess + of_best[rivals] - likeness * by_chance) / 2
        excess = np.minimum(
            excess,
            np.maximum(_HIGHEST_LEVEL, np.median(excess, -1, keepdims=True) * (n_rivals > 2)),
        )
        level = (_PRIOR_RIVALS * expected + excess.sum(axis=-1)) / (_PRIOR_RIVALS + n_rivals)
        nearest = excess[..., :_NEAREST_RIVALS]
        doubt = _NEAREST_DOUBT * self._deviation / np.sqrt(nearest.shape[-1])
        # The rivals tell nothing of a camera that only the probe and the best one share.
        level = np.maximum(level, np.subtract(strangeness, NEW_CAMERA_LEVEL))
        level = np.maximum(level, nearest.mean(axis=-1) - doubt).clip(0)
        return level - _NARROWING * np.maximum(self.level - level, 0)


@dataclass(frozen=True)
class Calibration:
    """A pairing without a tail is uncalibrated, and gives candidates only."""

    tails: dict[Pairing, Tail] = field(default_factory=dict)

    def threshold(
        self,
        pairing: Pairing,
        false_accept_rate: float,
        n_templates: int,
        level: float | None = None,
    ) -> float | None:
        """The score to reach so that a stranger's probe is named at most at the given rate.

        The rate is shared equally among the gallery's templates, which holds however they are
        correlated. Without a `level` it takes the expected one. None means that the pairing is
        uncalibrated or too weak to name anyone.
        """
        if not 0 < false_accept_rate < 1:
            raise InputError(f"A false-accept rate is between 0 and 1, not {false_accept_rate}.")
        tail = self.tails.get(pairing)
        if tail is None:
            return None
        n_templates = max(n_templates, 1)
        if tail.genuine:
            within_reach = np.interp(1 - MIN_NAMED_SHARE, _GENUINE_LEVELS, tail.genuine)
            if tail.margin_at(false_accept_rate / min(n_templates, SMALL_GALLERY)) > within_reach:
                return None
        return tail.margin_at(false_accept_rate / n_templates) + (
            tail.level if level is None else level
        )

    def rarity(self, pairing: Pairing, scores: ArrayLike, level: ArrayLike) -> np.ndarray:
        """Standard deviations above strangers: comparable across pairings, as scores are not."""
        tail, above = self.tails.get(pairing), _stretched(np.subtract(scores, level))
        return above if tail is None else (above - tail.centre) / tail.spread

    def supported_templates(self, false_accept_rate: float) -> int:
        """The largest gallery whose thresholds were observed rather than extrapolated."""
        comparisons = min((tail.comparisons for tail in self.tails.values()), default=0)
        return int(false_accept_rate * comparisons / MIN_TAIL_COUNT)

    def to_json(self) -> dict[str, Any]:
        return {pairing.key: asdict(tail) for pairing, tail in self.tails.items()}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Calibration":
        tails = {pairing: stored[pairing.key] for pairing in ALL_PAIRINGS if pairing.key in stored}
        return Calibration({pairing: _read_tail(tail) for pairing, tail in tails.items()})


def _read_tail(stored: dict[str, Any]) -> Tail:
    """Version 1 gave whole scores, with the level inside its centre. That is taken out."""
    fields: dict[str, Any] = stored | {"genuine": tuple(stored["genuine"])}
    tail = Tail(**fields)
    if "level" in stored or tail.centre <= 0:
        return tail
    level, rates = float(np.tanh(tail.centre)), (1e-2, 1e-3)
    margins = _stretched([tail.margin_at(rate) - level for rate in rates])
    spread, centre = np.polyfit([-_NORMAL.inv_cdf(rate) for rate in rates], margins, 1)
    genuine = tuple(score - level for score in tail.genuine)
    return Tail(
        float(centre), max(float(spread), 1e-3), tail.comparisons, genuine, max(level, tail.level)
    )


@lru_cache(maxsize=64)
def _ranked_normals(count: int) -> np.ndarray:
    """The expected largest of `count` standard normal numbers, then the next, and so on (Blom)."""
    ranks = range(1, min(count, RIVALS) + 1)
    return np.array([-_NORMAL.inv_cdf((rank - 0.375) / (count + 0.25)) for rank in ranks])


def _stretched(scores: ArrayLike) -> np.ndarray:
    return np.arctanh(np.clip(scores, -_MAX_SCORE, _MAX_SCORE))
