"""Measuring thresholds on people whom a model has not seen."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rgbd_app.errors import ModelError
from rgbd_app.imaging.frame import Use
from rgbd_app.model.calibration import NEW_CAMERA_LEVEL, NEW_DEPTH_LEVEL, Calibration, Tail
from rgbd_app.model.model import Model
from rgbd_app.model.template import ALL_PAIRINGS, Pairing, Template

MIN_PEOPLE = 10
MIN_PERSON_PAIRS = MIN_PEOPLE * (MIN_PEOPLE - 1) // 2
MAX_CAPTURES_EACH = 8  # so that one much-photographed person does not set everyone's threshold
MAX_TEMPLATES = 2000  # four million comparisons are plenty


class Group(NamedTuple):
    """Templates and their people. `only_probes` are the rows that enrolment would refuse."""

    model: Model
    templates: Sequence[Template]
    people: Sequence[str]
    only_probes: Collection[int] = ()


def calibrate_groups(groups: Iterable[Group], *, for_other_cameras: bool = True) -> Calibration:
    """From groups of templates and their people, each made by a model that had not seen them."""
    strangers: dict[Pairing, list[np.ndarray]] = {pairing: [] for pairing in ALL_PAIRINGS}
    genuine: dict[Pairing, list[np.ndarray]] = {pairing: [] for pairing in ALL_PAIRINGS}
    person_pairs: Counter[Pairing] = Counter()
    for group in groups:
        for pairing, others, own, count in _comparisons(*group):
            strangers[pairing].append(others)
            genuine[pairing].append(own)
            person_pairs[pairing] += count * (count - 1) // 2
    return Calibration(
        {
            pairing: Tail.fit(
                np.concatenate(strangers[pairing]),
                np.concatenate(genuine[pairing]),
                _level_elsewhere(pairing) if for_other_cameras else 0.0,
                count,
            )
            for pairing, count in person_pairs.items()
            if count >= MIN_PERSON_PAIRS
        }
    )


def calibrate(model: Model, templates: Sequence[Template], people: Sequence[str]) -> Calibration:
    """Recalibrate on a gallery. Pairings that it cannot show keep the model's own thresholds."""
    own = calibrate_groups([Group(model, templates, people)], for_other_cameras=False)
    if not own.tails:
        raise ModelError(
            f"Recalibrating needs {MIN_PEOPLE} people or more with the same modalities, "
            f"and the gallery has {len(set(people))} in all; enrol more first."
        )
    return Calibration(model.calibration.tails | own.tails)


def _level_elsewhere(pairing: Pairing) -> float:
    """On a new camera. What one adds to a picture is unlike what it adds to depth."""
    gallery, probe = pairing
    if gallery.picture and probe.picture:
        return NEW_CAMERA_LEVEL
    return NEW_DEPTH_LEVEL if gallery.has_depth and probe.has_depth else 0.0


def _comparisons(
    model: Model, templates: Sequence[Template], people: Sequence[str], only_probes: Collection[int]
) -> Iterator[tuple[Pairing, np.ndarray, np.ndarray, int]]:
    """Per pairing: scores between people, scores within a person, and the number of people."""
    kept, names = _balanced(people), np.asarray(people)
    having = {
        use: {i: part for i in kept if (part := model.only(templates[i], use))} for use in Use
    }
    for pairing in ALL_PAIRINGS:
        enrolled = [i for i in having[pairing.gallery] if i not in only_probes]
        probes = list(having[pairing.probe])
        if not enrolled or not probes:
            continue
        vectors = np.array([having[pairing.gallery][i].vector for i in enrolled])
        probed = np.array([template.vector for template in having[pairing.probe].values()])
        scores = vectors @ model.query(Template(pairing.probe, probed), pairing.gallery).T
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
