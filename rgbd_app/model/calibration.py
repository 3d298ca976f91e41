"""The statistics of a model's scores, from which recognition/decision.py sets thresholds."""

import math
from dataclasses import asdict, astuple, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from rgbd_app.model.template import ALL_PAIRINGS, Pairing

# The highest impostor scores lie further out than those of a normal distribution.
TAIL_FACTOR = 1.13
_LOW_SHARE, _HIGH_SHARE = 0.01, 0.85


@dataclass(frozen=True)
class ScoreStatistics:
    """The distribution of one pairing's scores, measured on people whom the model has not seen.

    mean, deviation: those of the impostor scores, which compare two different people.
    genuine_low, genuine_high: the 1st and 85th percentiles of the genuine scores, which compare two
        captures of one person.
    """

    mean: float
    deviation: float
    genuine_low: float
    genuine_high: float

    def __post_init__(self) -> None:
        if not (all(map(math.isfinite, astuple(self))) and self.deviation > 0):
            raise ValueError(f"{self} is not a distribution of scores.")

    @staticmethod
    def of(genuine: np.ndarray, impostor: np.ndarray) -> "ScoreStatistics":
        """Measure the scores. If there are no genuine ones, assume the range from `mean` to 1."""
        mean, deviation = float(impostor.mean()), max(TAIL_FACTOR * float(impostor.std()), 1e-3)
        low, high = np.quantile(genuine, [_LOW_SHARE, _HIGH_SHARE]) if len(genuine) else (mean, 1)
        return ScoreStatistics(mean, deviation, float(low), float(high))


# A pairing that is missing has no threshold, so it ranks candidates and names nobody.
Calibration = dict[Pairing, ScoreStatistics]


def calibration_to_json(calibration: Calibration) -> dict[str, Any]:
    return {pairing.key: asdict(statistics) for pairing, statistics in calibration.items()}


def calibration_from_json(stored: dict[str, Any]) -> Calibration:
    found = {pairing: stored[pairing.key] for pairing in ALL_PAIRINGS if pairing.key in stored}
    return {
        pairing: _from_normal_tail(**each) if "spread" in each else ScoreStatistics(**each)
        for pairing, each in found.items()
    }


def _from_normal_tail(
    centre: float, spread: float, genuine: list[float], level: float | None = None, **unused: float
) -> ScoreStatistics:
    """Convert the statistics that model files of versions 1 and 2 hold.

    They stored a normal curve for the atanh of the highest impostor scores, and 21 quantiles of the
    genuine scores. Version 2 first subtracted `level` from both.
    """
    z = NormalDist().inv_cdf(0.999)  # the threshold is kept for ten captures at a rate of 1%
    mean = max(math.tanh(centre), 0) if level is None else level
    highest = math.tanh(centre + spread * z) + (level or 0)
    quantiles = np.add(genuine, level or 0) if genuine else [mean, 1]
    low, high = np.quantile(quantiles, [_LOW_SHARE, _HIGH_SHARE]).tolist()
    return ScoreStatistics(mean, max((highest - mean) / z, 1e-3), low, high)
