"""More to learn from than the training people give: their relatives, and their depth disturbed.

A relative is a person whose colour and depth are warped alike, and counts as someone new.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbd_app.face.features.recipes import Dense
from rgbd_app.model import alterations
from rgbd_app.model.extraction import AlignedFace, Extracted
from rgbd_app.progress import Progress

MIN_PEOPLE = 12  # relatives of fewer would all look alike
MOST_RELATIVES, MOST_RELATIVES_EACH = 1200, 24
MOST_TURN_DEGREES = 50  # past it, half of the surface is guessed
_WARPS_CELLS = 1.2, 2.0
_TURN_SCALE_DEGREES = 42.0
_DISTURBANCES_EACH = 4  # of each kind, for each person
# How much each counts against the real differences between a person's captures.
_DISTURBANCES = {
    alterations.by_another_sensor: 1.0,
    alterations.with_expression: 0.3,
    alterations.with_cap: 0.1,
    alterations.with_glasses: 0.1,
    alterations.with_mouth_covered: 0.1,
}


@dataclass(frozen=True, eq=False)
class Variants:
    """Features as `Dense.of_picture` and `Dense.of_surface` give them. Axis 0 is `parents`.

    color, depth: (n_parents, n_relatives, 2, n_features), two captures of each relative.
    relit, shape: (n_parents, n_relatives, n_features), the target of both.
    disturbances: (n_parents, n, n_features), weighted changes to the parent's depth features.
    """

    parents: np.ndarray
    color: np.ndarray
    depth: np.ndarray
    relit: np.ndarray
    shape: np.ndarray
    disturbances: np.ndarray

    def of_people(self, people: np.ndarray) -> "Variants":
        rows = np.isin(self.parents, people)
        return Variants(**{name: array[rows] for name, array in vars(self).items()})


def make_variants(extracted: Sequence[Extracted], progress: Progress) -> Variants | None:
    """From the captures that kept their aligned face. None if they show too few people."""
    people: dict[str, list[tuple[float, AlignedFace]]] = defaultdict(list)
    for each in extracted:
        if each.aligned and each.labels.subject and each.turn_degrees < MOST_TURN_DEGREES:
            turn = 0 if each.labels.is_neutral else each.turn_degrees
            people[each.labels.subject].append((turn, each.aligned))
    if len(people) < MIN_PEOPLE:
        return None
    random, n_relatives = np.random.default_rng(0), MOST_RELATIVES // len(people)
    made = []
    for done, (name, captures) in enumerate(people.items()):
        progress("Making relatives", done, len(people))
        turns, faces = zip(*sorted(captures, key=lambda capture: capture[0]), strict=True)
        relatives = [
            _relative(faces, worth(np.array(turns)), _WARPS_CELLS[number % 2], random)
            for number in range(min(n_relatives, MOST_RELATIVES_EACH))
        ]
        made.append((name, *zip(*relatives, strict=True), _disturbances(faces, random)))
    parents, *features = zip(*made, strict=True)
    return Variants(np.array(parents), *(np.array(each, np.float32) for each in features))


def worth(turn_degrees: np.ndarray) -> np.ndarray:
    """Falls from 1 as a face turns away."""
    return np.exp(-((turn_degrees / _TURN_SCALE_DEGREES) ** 2))


def _relative(
    faces: Sequence[AlignedFace], worths: np.ndarray, warp_cells: float, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Its colour and depth come from different captures, so that they share only the person."""
    shifts = alterations.other_proportions(random, warp_cells)
    lit, sensed = random.choice(len(faces), (2, 2), p=worths / worths.sum())
    pictures = (alterations.rephotographed(faces[i].picture, shifts, random) for i in lit)
    surfaces = (alterations.resensed(faces[i].surface, shifts, random) for i in sensed)
    return (
        np.array([Dense.of_picture(picture) for picture in pictures]),
        np.array([Dense.of_surface(surface) for surface in surfaces]),
        Dense.of_picture(alterations.warped(faces[0].relit, shifts)),
        Dense.of_surface(alterations.warped(faces[0].surface, shifts)),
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
