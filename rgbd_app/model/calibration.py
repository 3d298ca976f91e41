"""Thresholds: how high a stranger scores, per pairing, and so how high a match must."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.errors import InputError, ModelError
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.template import PAIRINGS, Pairing, Template

if TYPE_CHECKING:
    from rgbd_app.model.model import Model

MIN_PEOPLE = 10
MIN_PERSON_PAIRS = MIN_PEOPLE * (MIN_PEOPLE - 1) // 2
MAX_CAPTURES_EACH = 8  # so that one much-photographed person does not set everyone's threshold
MAX_TEMPLATES = 2000  # four million comparisons are plenty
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
        quantiles = _stretched(np.quantile(strangers, 1 - rates))
        spread, centre = np.polyfit([-_NORMAL.inv_cdf(rate) for rate in rates], quantiles, 1)
        levels = np.quantile(genuine, _GENUINE_LEVELS).tolist() if len(genuine) else []
        return Tail(float(centre), max(float(spread), 1e-3), len(strangers), tuple(levels))

    def moved(self, shift: float) -> "Tail":
        genuine = np.tanh(_stretched(self.genuine) + shift).tolist()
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

    def rarity(self, pairing: Pairing, scores: np.ndarray) -> np.ndarray:
        """Standard deviations above strangers: comparable across pairings, as scores are not."""
        tail = self.tails.get(pairing)
        stretched = _stretched(scores)
        return stretched if tail is None else (stretched - tail.centre) / tail.spread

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


Group = tuple["Model", Sequence[Template], Sequence[str]]


def calibrate_groups(groups: Iterable[Group]) -> Calibration:
    """From groups of templates and their people, each made by a model that had not seen them."""
    strangers: dict[Pairing, list[np.ndarray]] = {pairing: [] for pairing in PAIRINGS}
    genuine: dict[Pairing, list[np.ndarray]] = {pairing: [] for pairing in PAIRINGS}
    person_pairs: Counter[Pairing] = Counter()
    for group in groups:
        for pairing, others, own, count in _comparisons(*group):
            strangers[pairing].append(others)
            genuine[pairing].append(own)
            person_pairs[pairing] += count * (count - 1) // 2
    return Calibration(
        {
            pairing: Tail.fit(np.concatenate(strangers[pairing]), np.concatenate(genuine[pairing]))
            for pairing, count in person_pairs.items()
            if count >= MIN_PERSON_PAIRS
        }
    )


def calibrate(model: "Model", templates: Sequence[Template], people: Sequence[str]) -> Calibration:
    """Recalibrate on a gallery. Pairings that it cannot show keep the model's own thresholds."""
    own = calibrate_groups([(model, templates, people)])
    if not own.tails:
        raise ModelError(
            f"Recalibrating needs {MIN_PEOPLE} people or more with the same modalities, "
            f"and the gallery has {len(set(people))} in all; enrol more first."
        )
    return Calibration(model.calibration.tails | own.tails)


def recentre(model: "Model", templates: Sequence[Template], people: Sequence[str]) -> Calibration:
    """For a few people who are all unlike the training set in one way, and so like each other.

    Strangers in training score 0 on average. Each tail is moved by what these people score.
    """
    tails = dict(model.calibration.tails)
    for pairing, others, _, _ in _comparisons(model, templates, people):
        if pairing in tails and len(others):
            tails[pairing] = tails[pairing].moved(max(float(_stretched(others).mean()), 0))
    return Calibration(tails)


def _comparisons(
    model: "Model", templates: Sequence[Template], people: Sequence[str]
) -> Iterator[tuple[Pairing, np.ndarray, np.ndarray, int]]:
    """Per pairing: scores between people, scores within a person, and the number of people."""
    kept, names = _balanced(people), np.asarray(people)
    having = {use: [i for i in kept if templates[i].use in (use, Use.RGBD)] for use in RGBD_USES}
    for pairing in PAIRINGS:
        enrolled, probes = having[pairing.gallery], having[pairing.probe]
        if not enrolled or not probes:
            continue
        vectors = [templates[i].only(pairing.gallery).vector for i in enrolled]
        queries = [model.query(templates[i].only(pairing.probe), pairing.gallery) for i in probes]
        scores = np.array(vectors) @ np.array(queries).T
        same = names[enrolled][:, None] == names[probes]
        own = scores[same & np.not_equal.outer(enrolled, probes)]
        yield pairing, scores[~same], own, min(len(set(names[enrolled])), len(set(names[probes])))


def _stretched(scores: ArrayLike) -> np.ndarray:
    return np.arctanh(np.clip(scores, -_MAX_SCORE, _MAX_SCORE))


def _balanced(people: Sequence[str]) -> list[int]:
    """Indices of a fixed sample: everyone's first pick comes before anyone's second."""
    seen: Counter[str] = Counter()
    turns = []
    for index in np.random.default_rng(0).permutation(len(people)).tolist():
        seen[people[index]] += 1
        turns.append((seen[people[index]], index))
    turns.sort(key=lambda turn: turn[0])
    return [index for turn, index in turns if turn <= MAX_CAPTURES_EACH][:MAX_TEMPLATES]
