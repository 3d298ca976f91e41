"""Fitting a model's weights and score statistics on people whom it has not seen."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from rgbd_app.errors import ModelError
from rgbd_app.model.calibration import Calibration, ScoreStatistics
from rgbd_app.model.model import Model
from rgbd_app.model.template import ALL_PAIRINGS, Pairing, Template, Term

MIN_PEOPLE = 10
MAX_CAPTURES_EACH = 8  # so that one much-photographed person does not set everyone's threshold
MAX_TEMPLATES = 2000  # four million comparisons are plenty
_MIN_PERSON_PAIRS = MIN_PEOPLE * (MIN_PEOPLE - 1) // 2
# The variance of genuine scores counts this much against that of impostor scores, because the
# impostor scores set the thresholds.
_GENUINE_SHARE = 0.2
_RIDGE = 0.1  # times the mean variance


class HeldOutSet(NamedTuple):
    """Templates of people whom `model` was not trained on.

    only_probes: the indices of the templates that enrolment would refuse.
    """

    model: Model
    templates: Sequence[Template]
    people: Sequence[str]
    only_probes: Collection[int] = ()


class _Comparisons(NamedTuple):
    """Each term's cosine, as (n, n_terms), for genuine pairs and for impostor pairs."""

    genuine: np.ndarray
    impostor: np.ndarray
    n_person_pairs: int = 0

    def scored(self, weights: np.ndarray) -> "_Comparisons":
        return _Comparisons(self.genuine @ weights, self.impostor @ weights, self.n_person_pairs)


def fit_scoring(model: Model, data_sets: Sequence[Sequence[HeldOutSet]]) -> Model:
    """Return `model` with fitted weights, and with the statistics of the resulting scores.

    Pairings of single modalities are fitted first, by weighting their blocks. The other pairings
    then weight those fitted scores. The data sets count equally in the weights, and each statistic
    is taken from the data set where it is worst.
    """
    weights, calibration = dict(model.weights), {}
    for pairing in sorted(ALL_PAIRINGS, key=lambda pairing: len(pairing.parts)):
        terms = list(weights[pairing])
        if not terms:
            continue
        scores = [{term: 1.0} for term in terms]
        if len(pairing.parts) > 1:
            scores = [weights[part] for part in pairing.parts if weights[part].keys() & terms]
        mixing = np.array([[score.get(term, 0) for score in scores] for term in terms])
        found = [_compare(groups, pairing, terms) for groups in data_sets]
        found = [each for each in found if len(each.genuine) > 1 and len(each.impostor) > 1]
        fitted = mixing @ _discriminant([each.scored(mixing) for each in found], len(scores))
        weights[pairing] = dict(zip(terms, fitted.tolist(), strict=True))
        if statistics := _statistics([each.scored(fitted) for each in found]):
            calibration[pairing] = statistics
    return replace(model, weights=weights, calibration=calibration)


def calibrate(model: Model, templates: Sequence[Template], people: Sequence[str]) -> Calibration:
    """Measure the score statistics of each pairing for which a gallery has enough people."""
    own = {}
    for pairing, weights in model.weights.items():
        found = _compare([HeldOutSet(model, templates, people)], pairing, list(weights))
        if statistics := _statistics([found.scored(np.array(list(weights.values())))]):
            own[pairing] = statistics
    if not own:
        raise ModelError(
            f"Recalibrating needs {MIN_PEOPLE} people or more with the same modalities, "
            f"and has {len(set(people))} to measure; enrol more first."
        )
    return own


def _discriminant(data_sets: Sequence[_Comparisons], n_scores: int) -> np.ndarray:
    """Return the weights of Fisher's linear discriminant with a ridge. They are ≥ 0 and sum to 1.

    The weights are equal if no score separates genuine pairs from impostor pairs.
    """
    gap, covariance = np.zeros(n_scores), 1e-9 * np.eye(n_scores)
    for genuine, impostor, _ in data_sets:
        gap += genuine.mean(axis=0) - impostor.mean(axis=0)
        covariance += np.cov(impostor.T) + _GENUINE_SHARE * np.cov(genuine.T)
    covariance += _RIDGE * covariance.diagonal().mean() * np.eye(n_scores)
    root = np.linalg.cholesky(covariance)
    weights = nnls(root.T, np.linalg.solve(root, gap))[0]
    return weights / weights.sum() if weights.any() else np.full(n_scores, 1 / n_scores)


def _statistics(data_sets: Sequence[_Comparisons]) -> ScoreStatistics | None:
    each = [
        astuple(ScoreStatistics.of(genuine, impostor))
        for genuine, impostor, n_person_pairs in data_sets
        if n_person_pairs >= _MIN_PERSON_PAIRS
    ]
    if not each:
        return None
    means, deviations, lows, highs = zip(*each, strict=True)
    return ScoreStatistics(max(means), max(deviations), min(lows), max(highs))


def _compare(groups: Sequence[HeldOutSet], pairing: Pairing, terms: Sequence[Term]) -> _Comparisons:
    """Compare every capture that could be enrolled with every other capture of its group."""
    nothing = np.empty((0, len(terms)), np.float32)
    genuine, impostor, n_person_pairs = [nothing], [nothing], 0
    for model, templates, people, only_probes in groups:
        kept, names = _balanced(people), np.asarray(people)
        enrolled, probes = (
            {row: part for row in kept if (part := model.only(templates[row], use))}
            for use in pairing
        )
        enrolled = {row: part for row, part in enrolled.items() if row not in only_probes}
        if not (enrolled and probes and terms):
            continue
        first, second = (Template.stack(list(each.values())) for each in (enrolled, probes))
        cosines = model.cosines(first, second, terms)
        is_same = names[list(enrolled)][:, None] == names[list(probes)]
        genuine.append(cosines[is_same & np.not_equal.outer(list(enrolled), list(probes))])
        impostor.append(cosines[~is_same])
        n_people = min(len(set(names[list(rows)])) for rows in (enrolled, probes))
        n_person_pairs += n_people * (n_people - 1) // 2
    return _Comparisons(np.vstack(genuine), np.vstack(impostor), n_person_pairs)


def _balanced(people: Sequence[str]) -> list[int]:
    """Return the indices of a repeatable sample, which takes from each person in turn."""
    seen: Counter[str] = Counter()
    turns = []
    for index in np.random.default_rng(0).permutation(len(people)).tolist():
        seen[people[index]] += 1
        turns.append((seen[people[index]], index))
    turns.sort(key=lambda turn: turn[0])
    return [index for turn, index in turns if turn <= MAX_CAPTURES_EACH][:MAX_TEMPLATES]
