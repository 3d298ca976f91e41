"""A face that has been found in a frame."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.frame import Box, Use

# The paper's nine fiducials as mesh indices, each row from the image's left to its right:
# four eye corners; nose tip, two nose wings; two mouth corners.
FIDUCIALS = [33, 133, 362, 263, 1, 98, 327, 61, 291]


class Angles(NamedTuple):
    """Degrees from facing the camera: nose to the image's right, nose up, head clockwise."""

    yaw: float
    pitch: float
    roll: float


@dataclass(frozen=True, eq=False)
class Pose:
    """Takes head coordinates to camera coordinates.

    Head coordinates are millimetres with the camera's axes for a face that looks straight at it
    (x right, y down, z into the head). Their origin is the centroid of the nine fiducials.
    """

    rotation: np.ndarray
    translation_mm: np.ndarray

    def to_camera(self, points_mm: np.ndarray) -> np.ndarray:
        return points_mm @ self.rotation.T + self.translation_mm

    def to_head(self, points_mm: np.ndarray) -> np.ndarray:
        return (points_mm - self.translation_mm) @ self.rotation


@dataclass(frozen=True, eq=False)
class Face:
    """Where a face is, in its frame's pixels.

    box: from brow to chin and from cheek to cheek.
    fiducials: (9, 2) x, y, in the order of `FIDUCIALS`.
    mesh: (468, 3) x, y and relative depth; None when the face was found in depth alone.
    pose: None when the frame has no depth on the face.
    camera: the frame's, or one estimated from the face's size; None exactly when `pose` is.
    """

    box: Box
    confidence: float
    fiducials: np.ndarray
    angles: Angles
    mesh: np.ndarray | None = None
    pose: Pose | None = None
    camera: Camera | None = None

    @property
    def use(self) -> Use:
        """The modalities in which this face can be described."""
        return Use.of(color=self.mesh is not None, depth=self.pose is not None)


def probability(logit: float) -> float:
    """A network's logit as a confidence in 0..1."""
    return 0.5 + 0.5 * math.tanh(logit / 2)
