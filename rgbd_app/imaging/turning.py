"""Turning a frame by quarter turns, for a sensor that is mounted on its side or upside down."""

from dataclasses import replace

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Frame


def quarter_turns(degrees: int) -> int:
    if degrees not in (0, 90, 180, 270):
        raise InputError(f"Frames can be rotated by 0, 90, 180 or 270 degrees, not {degrees}.")
    return degrees // 90


def turned(frame: Frame, degrees: int) -> Frame:
    """`frame` turned clockwise, with its camera and landmarks."""
    turns = quarter_turns(degrees)
    if not turns:
        return frame
    camera, points, (height, width) = frame.camera, frame.landmarks, frame.shape
    for _ in range(turns):
        if isinstance(camera, Pinhole):
            camera = replace(camera, fx=camera.fy, fy=camera.fx)
        if camera:
            camera = replace(camera, cx=height - 1 - camera.cy, cy=camera.cx)
        if points is not None:
            points = np.column_stack([height - 1 - points[:, 1], points[:, 0]])
        height, width = width, height

    def turn(image: np.ndarray | None) -> np.ndarray | None:
        return None if image is None else np.rot90(image, -turns)

    return replace(
        frame,
        color=turn(frame.color),
        depth_mm=turn(frame.depth_mm),
        infrared=turn(frame.infrared),
        camera=camera,
        landmarks=points,
        color_jpeg=None,
    )
