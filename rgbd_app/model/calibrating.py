"""Measuring thresholds on people whom a model has not seen."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rgbd_app.errors import ModelError
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.calibration import Calibration, Tail, stretched
from rgbd_app.model.model import Model
from rgbd_app.model.template import PAIRINGS, Pairing, Template

MIN_PEOPLE = 10
MIN_PERSON_PAIRS = MIN_PEOPLE * (MIN_PEOPLE - 1) // 2
MAX_CAPTURES_EACH = 8  # so that one much-photographed person does not set everyone's threshold
MAX_TEMPLATES = 2000  # four million comparisons are plenty


Group = tuple[Model, Sequence[Template], Sequence[str]]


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


def calibrate(model: Model, templates: Sequence[Template], people: Sequence[str]) -> Calibration:
    """Recalibrate on a gallery. Pairings that it cannot show keep the model's own thresholds."""
    own = calibrate_groups([(model, templates, people)])
    if not own.tails:
        raise ModelError(
            f"Recalibrating needs {MIN_PEOPLE} people or more with the same modalities, "
            f"and the gallery has {len(set(people))} in all; enrol more first."
        )
    return Calibration(model.calibration.tails | own.tails)


def recentre(model: Model, templates: Sequence[Template], people: Sequence[str]) -> Calibration:
    """For a few people who are all unlike the training set in one way, and so like each other.

    Strangers in training score 0 on average. Each tail is moved by what these people score.
    """
    tails = dict(model.calibration.tails)
    for pairing, others, _, _ in _comparisons(model, templates, people):
        if pairing in tails and len(others):
            tails[pairing] = tails[pairing].moved(max(float(stretched(others).mean()), 0))
    return Calibration(tails)


def _comparisons(
    model: Model, templates: Sequence[Template], people: Sequence[str]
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


def _balanced(people: Sequence[str]) -> list[int]:
    """Indices of a fixed sample: everyone's first pick comes before anyone's second."""
    seen: Counter[str] = Counter()
    turns = []
    for index in np.random.default_rng(0).permutation(len(people)).tolist():
        seen[people[index]] += 1
        turns.append((seen[people[index]], index))
    turns.sort(key=lambda turn: turn[0])
    return [index for turn, index in turns if turn <= MAX_CAPTURES_EACH][:MAX_TEMPLATES]
