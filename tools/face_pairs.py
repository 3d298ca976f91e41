"""Real people's aligned colour and depth, and warps that make more people of them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.features import alignment
from rgbd_app.face.features.alignment import Aligned
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.imaging.frame import Use

TURN_SCALE_DEGREES = 42.0


@dataclass(frozen=True)
class Pair:
    """One capture. `worth` falls from 1 as the face turns away."""

    crop: np.ndarray
    points: np.ndarray
    picture: Aligned
    surface: Aligned
    worth: float


def people_of(dataset: Path) -> list[list[Pair]]:
    finder, people = FaceFinder(), defaultdict(list)
    for sample in open_dataset(dataset).samples:
        frame = sample.load(Use.RGBD)
        for face in [face for face in finder.find(frame) if face.use is Use.RGBD][:1]:
            crop, points = alignment.face_crop(frame.color, face.mesh)
            surface = alignment.frontal_depth(frame.depth_mm, face.camera, face.pose)
            worth = np.exp(-((np.hypot(*face.angles[:2]) / TURN_SCALE_DEGREES) ** 2))
            pair = Pair(crop, points, alignment.frontal_color(crop, points), surface, worth)
            people[sample.labels.subject].append(pair)
    return list(people.values())


def any_of(pairs: list[Pair], random: np.random.Generator) -> Pair:
    worths = np.array([pair.worth for pair in pairs])
    return pairs[random.choice(len(pairs), p=worths / worths.sum())]


def stretch(random: np.random.Generator, share: float) -> np.ndarray:
    """Shifts (height, width, 2) in cells of the face grid, that change its width and height."""
    cells = np.dstack(FACE_GRID.coordinates_mm()) / FACE_GRID.pitch_mm
    return cells * random.normal(0, share, 2)


def other_proportions(random: np.random.Generator, cells: float) -> np.ndarray:
    """Smooth, symmetric shifts of about `cells`. Given to both modalities, they make a relative."""
    shifts = random.normal(0, cells, (6, 5, 2))
    shifts = cv2.resize(shifts, (FACE_GRID.width, FACE_GRID.height), interpolation=cv2.INTER_CUBIC)
    return (shifts + shifts[:, ::-1] * (-1, 1)) / np.sqrt(2) + stretch(random, 0.03)


def sampled(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    places = places.astype(np.float32)
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def cells_of(shape: tuple[int, ...]) -> np.ndarray:
    """(height, width, 2): each cell's own x and y."""
    return np.dstack(np.indices(shape[:2])[::-1])


def warped(aligned: Aligned, shifts: np.ndarray) -> Aligned:
    places = cells_of(aligned.weight.shape) + shifts
    return Aligned(sampled(aligned.image, places), sampled(aligned.weight, places))


def resensed(surface: Aligned, shifts: np.ndarray, random: np.random.Generator) -> Aligned:
    """The warped surface, posed a little differently and with more or less noise."""
    surface = warped(surface, shifts + np.array([0, random.normal(0, 0.5)]))
    grain = surface.image - cv2.GaussianBlur(surface.image, (0, 0), 1.2)
    image = surface.image + grain * random.uniform(-0.8, 0.5) + random.normal(0, 1)
    return Aligned(image, surface.weight)
