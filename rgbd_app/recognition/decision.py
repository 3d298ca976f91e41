"""The one rule by which a score names someone. docs/method.md explains it.

    threshold = the impostor score to expect of this probe + a margin for the false-accept rate

People who share a camera or resemble each other all score higher. So the score to expect is
read from the probe's *cohort*, the enrolled people who rank next after the best one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.errors import InputError
from rgbd_app.model.calibration import ScoreStatistics
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template

DEFAULT_FALSE_ACCEPT_RATE = 0.01
COHORT_SIZE = 3  # few enough to show a small group of look-alikes within a large gallery
_NEW_CAMERA_DEVIATIONS = 1.3  # how much an unknown camera may add to every impostor score
_SHARED_CAMERA_BIAS = 0.4  # what it adds when the pictures show the very same camera and light
# Whether a pairing of modalities is too weak to name anyone is judged for a gallery of at most this
# size. Otherwise a pairing that works would lose its threshold as the gallery grew.
_JUDGED_GALLERY_SIZE = 20

_normal_quantile = NormalDist().inv_cdf


@dataclass(frozen=True)
class Decision:
    """Whether a score is enough, and why.

    rank: 1 for the best of the people compared. No other rank is accepted.
    threshold: `expected` + `margin`. It is None where the model gives candidates only.
    expected: the score to expect between this probe and a stranger.
    margin: how far above that a stranger's best score reaches, at the false-accept rate.
    z_score: standard deviations above `expected`. These can be compared across pairings.
    reason: why the score is not accepted, or None if it is.
    """

    score: float
    rank: int
    threshold: float | None
    expected: float
    margin: float
    z_score: float
    reason: str | None

    @property
    def accepted(self) -> bool:
        return self.reason is None

    def at_rank(self, rank: int) -> "Decision":
        """This decision for a person who has that place among the candidates."""
        is_outranked = rank > 1 and self.threshold is not None
        reason = "Someone else matches better." if is_outranked else self.reason
        return replace(self, rank=rank, reason=reason)


def decide(
    score: float,
    statistics: ScoreStatistics | None,
    *,
    false_accept_rate: float,
    cohort: Sequence[float] = (),
    n_people: int = 1,
    n_templates: int = 1,
    n_attempts: float = 1,
    camera_bias: float = 0.0,
) -> Decision:
    """Judge one score among `n_people`, who have `n_templates` captures in all.

    statistics: the model's score statistics for the pairing, or None if it has none.
    cohort: the scores of the people after the best one, highest first.
    n_attempts: how many chances this face has had to be named, which share the rate.
    camera_bias: the most that an unfamiliar camera may add to an impostor score.
    """
    if not 0 < false_accept_rate < 1:
        raise InputError(f"A false-accept rate is between 0 and 1, not {false_accept_rate}.")
    if statistics is None:
        return Decision(score, 1, None, 0, 0, score, _NOT_CALIBRATED)
    expected = float(expected_score(statistics, np.array(cohort), n_people, camera_bias))
    above = margin(statistics, false_accept_rate / n_attempts, n_templates)
    threshold: float | None = expected + above
    if only_ranks(statistics, false_accept_rate, n_templates):
        threshold, reason = None, _TOO_WEAK
    elif expected + above >= 1:
        threshold, reason = None, _TOO_FEW
    elif score < expected + above:
        reason = f"The best match scores {score:.2f}, under the threshold of {threshold:.2f}."
    else:
        reason = None
    z_score = (score - expected) / statistics.deviation
    return Decision(score, 1, threshold, expected, above, z_score, reason)


NO_BLOCK = "This model has no block that compares these modalities; use another model."
_NOT_CALIBRATED = (
    "Candidates only: this model has no thresholds for these modalities; "
    "enrol ten people with them, and recalibrate it (`rgbd-app models recalibrate`)."
)
_TOO_WEAK = (
    "Candidates only: with these modalities, this model would name hardly anyone "
    "at this false-accept rate."
)
_TOO_FEW = (
    "Candidates only: this model cannot keep to the false-accept rate with so few people "
    "to compare; enrol more, or use a built-in model."
)


def expected_score(
    statistics: ScoreStatistics, cohort: np.ndarray, n_people: int, camera_bias: ArrayLike
) -> np.ndarray:
    """The mean impostor score of a probe. Leading axes of `cohort` are for several probes.

    The cohort are the best of many people, so they score high partly by chance, and that part is
    subtracted. A small gallery says little about the camera, so the worst bias that a camera may
    have is mixed in, with the weight of one person.
    """
    by_chance = statistics.deviation * _highest_normals(n_people - 1)
    observed = np.full(cohort.shape[:-1], statistics.mean)
    if len(by_chance):
        observed = (cohort[..., : len(by_chance)] - by_chance).mean(axis=-1)
        # A cohort that scores very low is a matter of luck, and must not lower the threshold more.
        observed = observed.clip(statistics.mean - statistics.deviation)
    worst = statistics.mean + np.asarray(camera_bias)
    return observed + np.maximum(worst - observed, 0) / n_people


def margin(statistics: ScoreStatistics, false_accept_rate: float, n_templates: int) -> float:
    """How far above the expected impostor score the threshold lies.

    The rate is divided among the templates (Bonferroni), which is safe however alike they are.
    """
    return -statistics.deviation * _normal_quantile(false_accept_rate / n_templates)


def only_ranks(statistics: ScoreStatistics, false_accept_rate: float, n_templates: int) -> bool:
    """Whether a pairing is too weak to name people: even a good genuine score would fail."""
    above = margin(statistics, false_accept_rate, min(n_templates, _JUDGED_GALLERY_SIZE))
    return statistics.mean + above > statistics.genuine_high


def camera_bias(model: Model, enrolled: Template, probe: Template) -> np.ndarray:
    """The most that a camera which the model has not seen may add to two strangers' score."""
    statistics = model.calibration.get(Pairing(enrolled.use, probe.use))
    if statistics is None or not set(enrolled.use.parts) & set(probe.use.parts):
        return np.zeros(())
    if not model.knows_other_cameras:
        return np.array(1 - statistics.mean)
    if (shared := model.shared_conditions(enrolled, probe)) is not None:
        return _SHARED_CAMERA_BIAS * shared.clip(0)
    return np.array(_NEW_CAMERA_DEVIATIONS * statistics.deviation)


@lru_cache(maxsize=64)
def _highest_normals(count: int) -> np.ndarray:
    """The expected highest few of `count` standard normal numbers, falling (Blom's formula)."""
    ranks = range(1, min(count, COHORT_SIZE) + 1)
    return np.array([-_normal_quantile((rank - 0.375) / (count + 0.25)) for rank in ranks])
