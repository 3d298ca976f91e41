"""Thresholds: how high a stranger scores, per pairing, and so how high a match must."""

from dataclasses import asdict, dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.errors import InputError
from rgbd_app.model.template import PAIRINGS, Pairing

MIN_TAIL_COUNT = 3  # a rate is supported if this many comparisons are expected above it
MIN_NAMED_SHARE = 0.15  # a pairing that would name fewer of the enrolled gives candidates only
SMALL_GALLERY = 20  # weakness is judged at this size at most: growth does not end a sound pairing
_GENUINE_LEVELS = np.linspace(0, 1, 21)
_MAX_SCORE = 0.9999
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Tail:
    """The top of the strangers' scores, as a normal distribution of atanh(score).

    genuine: evenly spaced quantiles of same-person scores; empty if there were none.
    """

    centre: float
    spread: float
    comparisons: int
    genuine: tuple[float, ...]

    def __post_init__(self) -> None:
        """Stored tails may be damaged."""
        is_finite = np.isfinite([self.centre, self.spread, self.comparisons, *self.genuine]).all()
        if not (is_finite and self.spread > 0 and len(self.genuine) in (0, len(_GENUINE_LEVELS))):
            raise ValueError(f"{self} is not a distribution of scores.")

    @staticmethod
    def fit(strangers: np.ndarray, genuine: np.ndarray) -> "Tail":
        """A line through the top tenth of the quantile plot, each decade of rate counting alike."""
        rates = np.geomspace(0.1, min(MIN_TAIL_COUNT / len(strangers), 0.02), 20)
        quantiles = stretched(np.quantile(strangers, 1 - rates))
        spread, centre = np.polyfit([-_NORMAL.inv_cdf(rate) for rate in rates], quantiles, 1)
        levels = np.quantile(genuine, _GENUINE_LEVELS).tolist() if len(genuine) else []
        return Tail(float(centre), max(float(spread), 1e-3), len(strangers), tuple(levels))

    def moved(self, shift: float) -> "Tail":
        genuine = np.tanh(stretched(self.genuine) + shift).tolist()
        return replace(self, centre=self.centre + shift, genuine=tuple(genuine))

    def score_at(self, rate: float) -> float:
        """The score that one comparison with a stranger passes with probability `rate`."""
        return float(np.tanh(self.centre - self.spread * _NORMAL.inv_cdf(rate)))


@dataclass(frozen=True)
class Calibration:
    """A pairing without a tail is uncalibrated, and gives candidates only."""

    tails: dict[Pairing, Tail] = field(default_factory=dict)

    def threshold(
        self, pairing: Pairing, false_accept_rate: float, n_templates: int
    ) -> float | None:
        """The score to reach so that a stranger's probe is named at most at the given rate.

        The rate is shared equally among the gallery's templates, which holds however they are
        correlated. None means that the pairing is uncalibrated or too weak to name anyone.
        """
        if not 0 < false_accept_rate < 1:
            raise InputError(f"A false-accept rate is between 0 and 1, not {false_accept_rate}.")
        tail = self.tails.get(pairing)
        if tail is None:
            return None
        n_templates = max(n_templates, 1)
        if tail.genuine:
            within_reach = np.interp(1 - MIN_NAMED_SHARE, _GENUINE_LEVELS, tail.genuine)
            if tail.score_at(false_accept_rate / min(n_templates, SMALL_GALLERY)) > within_reach:
                return None
        return tail.score_at(false_accept_rate / n_templates)

    def is_unlike(self, pairing: Pairing, score: float) -> bool | None:
        """Whether one person's captures hardly ever score so low. None where it cannot be told."""
        if self.threshold(pairing, 0.01, SMALL_GALLERY) is None:
            return None
        return score < self.tails[pairing].score_at(0.1)

    def rarity(self, pairing: Pairing, scores: np.ndarray) -> np.ndarray:
        """Standard deviations above strangers: comparable across pairings, as scores are not."""
        tail = self.tails.get(pairing)
        return (
            stretched(scores) if tail is None else (stretched(scores) - tail.centre) / tail.spread
        )

    def supported_templates(self, false_accept_rate: float) -> int:
        """The largest gallery whose thresholds were observed rather than extrapolated."""
        comparisons = min((tail.comparisons for tail in self.tails.values()), default=0)
        return int(false_accept_rate * comparisons / MIN_TAIL_COUNT)

    def to_json(self) -> dict[str, Any]:
        return {pairing.key: asdict(tail) for pairing, tail in self.tails.items()}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Calibration":
        tails = {pairing: stored[pairing.key] for pairing in PAIRINGS if pairing.key in stored}
        return Calibration(
            {p: Tail(**(tail | {"genuine": tuple(tail["genuine"])})) for p, tail in tails.items()}
        )


def stretched(scores: ArrayLike) -> np.ndarray:
    return np.arctanh(np.clip(scores, -_MAX_SCORE, _MAX_SCORE))
