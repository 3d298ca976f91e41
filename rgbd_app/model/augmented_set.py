"""More to learn from than the training people give: their relatives, and their depth disturbed.

A relative is a person whose colour and depth are warped alike, and counts as someone new.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbd_app.face.features.recipes import Dense
from rgbd_app.model import augmentation
from rgbd_app.model.extraction import AlignedFace, Extracted
from rgbd_app.progress import Progress

MIN_PEOPLE = 12  # relatives of fewer would all look alike
MOST_IDENTITIES, MOST_IDENTITIES_EACH = 1200, 24
MOST_TURN_DEGREES = 50  # past it, half of the surface is guessed
_WARPS_CELLS = 1.2, 2.0
_TURN_SCALE_DEGREES = 42.0
_DISTURBANCES_EACH = 4  # of each kind, for each person
# How much each counts against the real differences between a person's captures.
_DISTURBANCES = {
    augmentation.with_sensor_noise: 1.0,
    augmentation.with_expression: 0.3,
    augmentation.with_cap: 0.1,
    augmentation.with_glasses: 0.1,
    augmentation.with_mouth_covered: 0.1,
}


@dataclass(frozen=True, eq=False)
class AugmentedSet:
    """Features as `Dense.of_picture` and `Dense.of_surface` give them. Axis 0 is `people`.

    color, depth: (n_parents, n_relatives, 2, n_features), two captures of each relative.
    relit, shape: (n_parents, n_relatives, n_features), the target of both.
    perturbations: (n_parents, n, n_features), weighted changes to the parent's depth features.
    """

    people: np.ndarray
    color: np.ndarray
    depth: np.ndarray
    relit: np.ndarray
    shape: np.ndarray
    perturbations: np.ndarray

    def of_people(self, people: np.ndarray) -> "AugmentedSet":
        rows = np.isin(self.people, people)
        return AugmentedSet(**{name: array[rows] for name, array in vars(self).items()})


def augment(extracted: Sequence[Extracted], progress: Progress) -> AugmentedSet | None:
    """From the captures that kept their aligned face. None if they show too few people."""
    people: dict[str, list[tuple[float, AlignedFace]]] = defaultdict(list)
    for each in extracted:
        if each.aligned and each.labels.subject and each.turn_degrees < MOST_TURN_DEGREES:
            turn = 0 if each.labels.is_neutral else each.turn_degrees
            people[each.labels.subject].append((turn, each.aligned))
    if len(people) < MIN_PEOPLE:
        return None
    random, n_relatives = np.random.default_rng(0), MOST_IDENTITIES // len(people)
    made = []
    for done, (name, captures) in enumerate(people.items()):
        progress("Making relatives", done, len(people))
        turns, faces = zip(*sorted(captures, key=lambda capture: capture[0]), strict=True)
        relatives = [
            _relative(faces, frontal_weight(np.array(turns)), _WARPS_CELLS[number % 2], random)
            for number in range(min(n_relatives, MOST_IDENTITIES_EACH))
        ]
        made.append((name, *zip(*relatives, strict=True), _disturbances(faces, random)))
    people, *features = zip(*made, strict=True)
    return AugmentedSet(np.array(people), *(np.array(each, np.float32) for each in features))


def frontal_weight(turn_degrees: np.ndarray) -> np.ndarray:
    """Falls from 1 as a face turns away."""
    return np.exp(-((turn_degrees / _TURN_SCALE_DEGREES) ** 2))


def _relative(
    faces: Sequence[AlignedFace], worths: np.ndarray, warp_cells: float, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Its colour and depth come from different captures, so that they share only the person."""
    shifts = augmentation.random_warp(random, warp_cells)
    lit, sensed = random.choice(len(faces), (2, 2), p=worths / worths.sum())
    pictures = (augmentation.jittered_picture(faces[i].picture, shifts, random) for i in lit)
    surfaces = (augmentation.jittered_surface(faces[i].surface, shifts, random) for i in sensed)
    return (
        np.array([Dense.of_picture(picture) for picture in pictures]),
        np.array([Dense.of_surface(surface) for surface in surfaces]),
        Dense.of_picture(augmentation.warped(faces[0].relit, shifts)),
        Dense.of_surface(augmentation.warped(faces[0].surface, shifts)),
    )


def _disturbances(faces: Sequence[AlignedFace], random: np.random.Generator) -> list[np.ndarray]:
    changes = []
    for index in np.resize(random.permutation(len(faces)), _DISTURBANCES_EACH).tolist():
        surface = faces[index].surface
        plain = Dense.of_surface(surface)
        for disturb, weight in _DISTURBANCES.items():
            change = Dense.of_surface(disturb(surface, random)) - plain
            changes.append(change * np.sqrt(weight * len(_DISTURBANCES)))
    return changes
