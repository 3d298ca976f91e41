"""Loads the demo's room and people, which tools/demo_people generates."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.files.depth import read_depth
from rgbd_app.paths import resource
from rgbd_app.sources.demo import capsule

WIDTH, HEIGHT = 640, 480
CAMERA = Pinhole(760.0, 760.0, (WIDTH - 1) / 2, (HEIGHT - 1) / 2)
MAX_AZIMUTH = 60.0  # the stored views are lit from even steps between minus and plus this
SHAPE_UNIT_MM = 0.05
TORSO_PITCH_MM = 1.25
TORSO_TOP_MM = -70.0
TORSO_BACK_MM = -100.0  # the torso's relief is measured forward from this plane
NECK_MM = np.array([0, -100, 0], np.float32)  # the head turns about this point
_MAX_GAP_MM = 2.0


@dataclass(frozen=True, eq=False)
class BodyPart:
    """The shape and the appearance of a head, a torso or the room.

    shape_mm: (rows, columns) map of its shape.
    views: (n, rows, columns, 3) RGB pictures of it, lit from evenly spaced azimuths.
    """

    shape_mm: np.ndarray
    views: np.ndarray

    def lit(self, azimuth: float, gain: tuple[float, float, float]) -> np.ndarray:
        """Return its RGB picture lit from `azimuth` degrees to the right, times an RGB `gain`."""
        last = len(self.views) - 1
        place = float(np.interp(azimuth, (-MAX_AZIMUTH, MAX_AZIMUTH), (0, last)))
        first = min(int(place), last - 1)
        share = place - first
        mixed = cv2.addWeighted(self.views[first], 1 - share, self.views[first + 1], share, 0)
        return cv2.transform(mixed, np.diag(gain))


@dataclass(frozen=True, eq=False)
class Figure:
    """One person. The head is unwrapped as `capsule` describes, and the torso is a front view."""

    head: BodyPart
    torso: BodyPart

    @cached_property
    def points_mm(self) -> np.ndarray:
        """(3, n) points that cover the head, with no gap that a camera would see through."""
        return _dense_points(capsule.surface(self.head.shape_mm))


@cache
def room() -> BodyPart:
    return _surface("room", 1.0, n_views=2)


@cache
def figure(name: str) -> Figure:
    """Load the person whose files begin with the last word of `name`."""
    stem = name.split()[-1].lower()
    head = _surface(f"{stem}_head", SHAPE_UNIT_MM, n_views=5)
    torso = _surface(f"{stem}_torso", SHAPE_UNIT_MM, n_views=3)
    return Figure(head, torso)


def _surface(stem: str, unit_mm: float, n_views: int) -> BodyPart:
    views = np.stack(np.vsplit(read_color(resource(f"demo/{stem}.jpg")), n_views))
    return BodyPart(read_depth(resource(f"demo/{stem}.png"), unit_mm), views)


def _dense_points(grid: np.ndarray) -> np.ndarray:
    """The grid's points, and more along the long edges under the chin and around the ears."""
    points = [grid.reshape(-1, 3)]
    for starts, ends in ((grid[:-1], grid[1:]), (grid[:, :-1], grid[:, 1:])):
        counts = (np.linalg.norm(ends - starts, axis=-1) / _MAX_GAP_MM - 0.2).astype(int)
        for count in range(1, counts.max() + 1):
            edges = counts == count
            points.extend(np.linspace(starts[edges], ends[edges], count + 2)[1:-1])
    return np.ascontiguousarray(np.concatenate(points).T, np.float32)
