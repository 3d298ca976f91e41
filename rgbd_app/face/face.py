"""A face that has been found in a frame."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.imaging.infrared import exposed_for

# The paper's nine fiducials as mesh indices, each row from the image's left to its right:
# four eye corners; nose tip, two nose wings; two mouth corners.
FIDUCIALS = [33, 133, 362, 263, 1, 98, 327, 61, 291]


class Angles(NamedTuple):
    """A head's rotation in degrees, which is 0 when it faces the camera.

    Positive yaw turns the nose to the image's right, positive pitch raises it, and positive roll
    tilts the head clockwise.
    """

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
    in_infrared: the mesh was found in the frame's infrared, which then stands in for its colour.
    """

    box: Box
    confidence: float
    fiducials: np.ndarray
    angles: Angles
    mesh: np.ndarray | None = None
    pose: Pose | None = None
    camera: Camera | None = None
    in_infrared: bool = False

    @property
    def use(self) -> Use:
        """The modalities in which this face can be described."""
        in_color = self.mesh is not None and not self.in_infrared
        return Use.of(color=in_color, depth=self.pose is not None, infrared=self.in_infrared)

    def shifted(self, x: float, y: float) -> "Face":
        """Return this face moved by `x` and `y` pixels, at the same distance."""
        pose = self.pose
        if pose and self.camera:
            across, down = self.camera.project(pose.translation_mm)
            origin = self.camera.unproject(across + x, down + y, pose.translation_mm[2])
            pose = Pose(pose.rotation, origin)
        return replace(
            self,
            box=self.box._replace(x=self.box.x + x, y=self.box.y + y),
            fiducials=np.add(self.fiducials, (x, y)),
            mesh=None if self.mesh is None else np.add(self.mesh, (x, y, 0)),
            pose=pose,
        )

    def as_seen(self, frame: Frame) -> Frame:
        """Return `frame`, with its infrared in place of its colour if the face was found there."""
        if not self.in_infrared or frame.infrared is None:
            return frame
        picture = exposed_for(frame.infrared, self.box)
        return replace(frame, color=picture, color_jpeg=None, infrared=None)


def probability(logit: float) -> float:
    """A network's logit as a confidence in 0..1."""
    return 0.5 + 0.5 * math.tanh(logit / 2)
