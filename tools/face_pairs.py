"""Real people's aligned colour and depth."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.features import alignment
from rgbd_app.face.features.alignment import Aligned
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Use
from rgbd_app.model.augmented_set import frontal_weight


@dataclass(frozen=True)
class Pair:
    """One capture's aligned colour and depth. `weight` falls from 1 as the face turns away."""

    crop: np.ndarray
    points: np.ndarray
    picture: Aligned
    surface: Aligned
    weight: float


def people_of(dataset: Path) -> list[list[Pair]]:
    finder, people = FaceFinder(), defaultdict(list)
    for sample in open_dataset(dataset).samples:
        frame = sample.load(Use.RGBD)
        for face in [face for face in finder.find(frame) if face.use is Use.RGBD][:1]:
            crop, points = alignment.face_crop(frame.color, face.mesh)
            surface = alignment.frontal_depth(frame.depth_mm, face.camera, face.pose)
            weight = frontal_weight(np.hypot(*face.angles[:2]))
            pair = Pair(crop, points, alignment.frontal_color(crop, points), surface, weight)
            people[sample.labels.subject].append(pair)
    return list(people.values())


def any_of(pairs: list[Pair], random: np.random.Generator) -> Pair:
    weights = np.array([pair.weight for pair in pairs])
    return pairs[random.choice(len(pairs), p=weights / weights.sum())]
