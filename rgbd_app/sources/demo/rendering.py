"""Draws people into a colour image and an exact depth image, in a few milliseconds each."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Box
from rgbd_app.sources.demo import capsule
from rgbd_app.sources.demo.assets import (
    NECK_MM,
    TORSO_BACK_MM,
    TORSO_PITCH_MM,
    TORSO_TOP_MM,
    Figure,
)

_FAR_MM = np.float32(1e5)
_SQUARE = np.ones((3, 3), np.uint8)
_TO_CAMERA = np.diag([1.0, -1.0, -1.0])  # a figure has y up and z towards the camera


@dataclass(frozen=True)
class Lamp:
    """A lamp `azimuth` degrees to the image's right, and the RGB gain of the whole picture."""

    azimuth: float = 0.0
    gain: tuple[float, float, float] = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Stance:
    """Where a person is, and how their head is turned from facing the camera.

    neck_mm: the base of the neck, in camera coordinates.
    yaw, pitch, roll: degrees. Positive values turn the nose to the image's right, raise the nose,
        and tilt the head clockwise.
    """

    neck_mm: tuple[float, float, float]
    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0

    @property
    def heading(self) -> float:
        """The yaw from the camera's axis, as someone off to the side turns towards the camera."""
        return self.yaw - float(np.degrees(np.arctan2(self.neck_mm[0], self.neck_mm[2])))

    @property
    def rotation(self) -> np.ndarray:
        """From the figure's axes to the camera's."""
        turns = np.radians([(0, 0, -self.roll), (-self.pitch, 0, 0), (0, self.heading, 0)])
        roll, pitch, yaw = (cv2.Rodrigues(turn)[0] for turn in turns)
        return (_TO_CAMERA @ roll @ pitch @ yaw).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Canvas:
    """A uint8 RGB image and a float32 depth image, which are drawn on in place.

    Whatever is drawn last is in front.
    """

    color: np.ndarray
    depth_mm: np.ndarray
    camera: Pinhole

    def draw(self, figure: Figure, stance: Stance, light: Lamp) -> None:
        self._draw_head(figure, stance, light)
        self._draw_torso(figure, stance, light)

    def _draw_head(self, figure: Figure, stance: Stance, light: Lamp) -> None:
        """Project the head's points to get depth, then look up the skin that each pixel sees."""
        rotation = stance.rotation
        origin = np.array(stance.neck_mm, np.float32) - rotation @ NECK_MM
        x, y, z = rotation @ figure.points_mm + origin[:, None]
        columns = (x / z * self.camera.fx + (self.camera.cx + 1000.5)).astype(np.int32) - 1000
        rows = (y / z * self.camera.fy + (self.camera.cy + 1000.5)).astype(np.int32) - 1000
        left, top = int(columns.min()) - 4, int(rows.min()) - 4
        width, height = int(columns.max()) + 5 - left, int(rows.max()) + 5 - top
        nearest = np.full(height * width, _FAR_MM)
        np.minimum.at(nearest, (rows - top) * width + (columns - left), z)
        grown = cv2.erode(nearest.reshape(height, width), _SQUARE)
        depth = cv2.dilate(grown, _SQUARE)  # together, these close the gaps between points
        covered = depth < _FAR_MM
        fringe = np.minimum(cv2.erode(grown, _SQUARE, iterations=2), origin[2] + 100)
        depth = cv2.GaussianBlur(np.where(covered, depth, fringe), (5, 5), 0.9)
        alpha = cv2.GaussianBlur(covered.astype(np.float32), (5, 5), 1.3) * 1.8 - 0.5

        across = (np.arange(left, left + width, dtype=np.float32) - self.camera.cx) / self.camera.fx
        down = (np.arange(top, top + height, dtype=np.float32) - self.camera.cy) / self.camera.fy
        on_head = (
            (axis[0] * across + (axis[1] * down + axis[2])[:, None]) * depth - axis @ origin
            for axis in rotation.T
        )
        skin = figure.head.lit(light.azimuth - stance.heading, light.gain)
        self._paste(left, top, capsule.look_up(skin, *on_head), depth, alpha.clip(0, 1))

    def _draw_torso(self, figure: Figure, stance: Stance, light: Lamp) -> None:
        """Draw the torso, which never turns, as a relief that is only moved and scaled."""
        relief = figure.torso.shape_mm
        x, y, z = stance.neck_mm
        half_width = (relief.shape[1] - 1) / 2 * TORSO_PITCH_MM
        corner = self.camera.project(np.array([x - half_width, y + NECK_MM[1] - TORSO_TOP_MM, z]))
        scale = TORSO_PITCH_MM / self.camera.pixel_size_mm(z)
        left, top = np.floor(corner).astype(int)
        size = int(relief.shape[1] * scale), min(int(len(relief) * scale), len(self.color) - top)
        if size[1] < 1:
            return
        move = np.column_stack([np.eye(2) * scale, corner - (left, top)])
        color = cv2.warpAffine(figure.torso.lit(light.azimuth, light.gain), move, size)
        alpha = cv2.warpAffine(cv2.blur(np.sign(relief), (3, 3)), move, size)
        forward = cv2.warpAffine(cv2.dilate(relief, _SQUARE), move, size)
        self._paste(left, top, color, np.float32(z - TORSO_BACK_MM) - forward, alpha)

    def _paste(
        self, left: int, top: int, color: np.ndarray, depth_mm: np.ndarray, alpha: np.ndarray
    ) -> None:
        height, width = alpha.shape
        if not Box(left, top, width, height).overlap(Box(0, 0, *self.depth_mm.shape[::-1])):
            return
        onto = np.s_[max(top, 0) : top + height, max(left, 0) : left + width]
        rows, columns = self.depth_mm[onto].shape
        part = np.s_[max(-top, 0) : max(-top, 0) + rows, max(-left, 0) : max(-left, 0) + columns]
        alpha = alpha[part]
        self.color[onto] = cv2.blendLinear(color[part], self.color[onto], alpha, 1 - alpha)
        np.copyto(self.depth_mm[onto], depth_mm[part], where=alpha > 0.5)
