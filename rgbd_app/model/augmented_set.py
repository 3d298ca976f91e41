"""The augmented training data: synthetic identities, and perturbations of depth.

A synthetic identity is made by applying one random warp to a real person's colour and depth.
Training counts it as a new person.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbd_app.face.features.recipes import Dense
from rgbd_app.model import augmentation
from rgbd_app.model.extraction import AlignedFace, Extracted
from rgbd_app.progress import Progress

MIN_PEOPLE = 12  # synthetic identities from fewer people would all look alike
MOST_IDENTITIES, MOST_IDENTITIES_EACH = 1200, 24
MOST_TURN_DEGREES = 50  # if a face is turned further, half of its surface is unseen
_WARPS_CELLS = 1.2, 2.0
_TURN_SCALE_DEGREES = 42.0
_PERTURBATIONS_EACH = 4  # of each kind, for each person
# The weight of each kind of perturbation, against the real differences between a person's captures.
_PERTURBATIONS = {
    augmentation.with_sensor_noise: 1.0,
    augmentation.with_expression: 0.3,
    augmentation.with_cap: 0.1,
    augmentation.with_glasses: 0.1,
    augmentation.with_mouth_covered: 0.1,
}


@dataclass(frozen=True, eq=False)
class AugmentedSet:
    """Features of the augmented data, from `Dense.of_picture` and `Dense.of_surface`.

    people: (n_people,), the real people that the data was made from.
    color, depth: (n_people, n_identities, 2, n_features), two captures of each synthetic identity.
    relit, shape: (n_people, n_identities, n_features), the training target of both captures.
    perturbations: (n_people, n, n_features), weighted changes to the real person's depth features.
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
    """Augment the captures that kept their aligned face. Return None for too few people."""
    people: dict[str, list[tuple[float, AlignedFace]]] = defaultdict(list)
    for each in extracted:
        if each.aligned and each.labels.subject and each.turn_degrees < MOST_TURN_DEGREES:
            turn = 0 if each.labels.is_neutral else each.turn_degrees
            people[each.labels.subject].append((turn, each.aligned))
    if len(people) < MIN_PEOPLE:
        return None
    random = np.random.default_rng(0)
    n_identities = min(MOST_IDENTITIES // len(people), MOST_IDENTITIES_EACH)
    made = []
    for done, (name, captures) in enumerate(people.items()):
        progress("Augmenting the data", done, len(people))
        turns, faces = zip(*sorted(captures, key=lambda capture: capture[0]), strict=True)
        identities = [
            _synthetic_identity(
                faces, frontal_weight(np.array(turns)), _WARPS_CELLS[number % 2], random
            )
            for number in range(n_identities)
        ]
        made.append((name, *zip(*identities, strict=True), _perturbations(faces, random)))
    names, *features = zip(*made, strict=True)
    return AugmentedSet(np.array(names), *(np.array(each, np.float32) for each in features))


def frontal_weight(turn_degrees: np.ndarray) -> np.ndarray:
    """Return a weight that is 1 for a frontal face, and falls as the face turns away."""
    return np.exp(-((turn_degrees / _TURN_SCALE_DEGREES) ** 2))


def _synthetic_identity(
    faces: Sequence[AlignedFace],
    weights: np.ndarray,
    warp_cells: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, ...]:
    """Return the colour, depth, relit and shape features of one synthetic identity.

    Its colour and depth are drawn from the captures independently, so that they share only the
    person.
    """
    shifts = augmentation.random_warp(random, warp_cells)
    color_rows, depth_rows = random.choice(len(faces), (2, 2), p=weights / weights.sum())
    pictures = (augmentation.jittered_picture(faces[i].picture, shifts, random) for i in color_rows)
    surfaces = (augmentation.jittered_surface(faces[i].surface, shifts, random) for i in depth_rows)
    return (
        np.array([Dense.of_picture(picture) for picture in pictures]),
        np.array([Dense.of_surface(surface) for surface in surfaces]),
        Dense.of_picture(augmentation.warped(faces[0].relit, shifts)),
        Dense.of_surface(augmentation.warped(faces[0].surface, shifts)),
    )


def _perturbations(faces: Sequence[AlignedFace], random: np.random.Generator) -> list[np.ndarray]:
    changes = []
    for index in np.resize(random.permutation(len(faces)), _PERTURBATIONS_EACH).tolist():
        surface = faces[index].surface
        plain = Dense.of_surface(surface)
        for perturb, weight in _PERTURBATIONS.items():
            change = Dense.of_surface(perturb(surface, random)) - plain
            changes.append(change * np.sqrt(weight * len(_PERTURBATIONS)))
    return changes
