"""Pictures of the whole frame for the large view: infrared, a thumbnail and the point cloud."""

import math
from enum import StrEnum

import cv2
import numpy as np

from rgbd_app.imaging.camera import Camera, Pinhole
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.pictures import BACKDROP, depth_picture, depth_range, infrared_picture

_INFRARED_WIDTH = 640  # about what the sensors resolve
_CLOUD_WIDTH = 320  # points in a row; more could not be drawn at a sensor's frame rate
_DOT = np.ones((3, 3), np.uint8)  # wider than the points' spacing, or the wall shows through a face


class Scene(StrEnum):
    """What the large view shows."""

    COLOUR = "colour"
    DEPTH = "depth"
    INFRARED = "infrared"
    CLOUD = "point cloud"


def square_picture(frame: Frame, side: int) -> np.ndarray:
    """Return the middle of the frame as RGB uint8, from colour, or else infrared, or else depth."""
    picture = frame.color
    if picture is None and frame.infrared is not None:
        picture = infrared_picture(frame.infrared)
    if picture is None:
        assert frame.depth_mm is not None
        picture = depth_picture(frame.depth_mm, *depth_range(frame.depth_mm))
    length = min(frame.shape)
    top, left = ((whole - length) // 2 for whole in frame.shape)
    square = picture[top : top + length, left : left + length]
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


def infrared_scene(frame: Frame, scene: Scene, *, is_in_use: bool) -> np.ndarray | None:
    """Return the infrared picture if the user asked for it, or if it stands in for colour."""
    asks_depth = scene is Scene.DEPTH and frame.depth_mm is not None
    stands_in = not asks_depth and (is_in_use or frame.color is None)
    if frame.infrared is None or not (stands_in or scene is Scene.INFRARED):
        return None
    step = max(frame.shape[1] // _INFRARED_WIDTH, 1)
    return infrared_picture(frame.infrared[::step, ::step])


def cloud_centre(frame: Frame) -> np.ndarray:
    """Return the point that the cloud turns about: mid-picture, at the depth of nearer things."""
    assert frame.depth_mm is not None
    readings = frame.depth_mm[frame.depth_mm > 0]
    distance = np.percentile(readings, 25) if readings.size else 1000.0
    y, x = np.array(frame.shape) / 2
    return _camera(frame).unproject(x, y, np.array(distance))


def cloud_picture(
    frame: Frame, centre_mm: np.ndarray, *, yaw: float, pitch: float, zoom: float = 1
) -> np.ndarray:
    """Draw the frame's points as RGB uint8, turned about `centre_mm` by angles in degrees."""
    assert frame.depth_mm is not None
    step = math.ceil(frame.shape[1] / _CLOUD_WIDTH)
    depth_mm, camera = np.ascontiguousarray(frame.depth_mm[::step, ::step]), _camera(frame)
    if frame.color is None:
        colors = depth_picture(depth_mm, *depth_range(depth_mm))
    else:
        colors = frame.color[::step, ::step]
    rows, columns = np.nonzero(depth_mm)
    points = camera.unproject(columns * step, rows * step, depth_mm[rows, columns])
    about_y = cv2.Rodrigues(np.radians([0, -yaw, 0]))[0]
    about_x = cv2.Rodrigues(np.radians([pitch, 0, 0]))[0]
    points = (points - centre_mm) @ (about_x @ about_y).T + centre_mm
    far_to_near = np.argsort(-points[:, 2])[: np.count_nonzero(points[:, 2] > 1)]
    height, width = 2 * np.array(depth_mm.shape)
    offsets = camera.project(points[far_to_near]) - np.array(frame.shape[::-1]) / 2
    x, y = np.rint(offsets * zoom * 2 / step + (width / 2, height / 2)).astype(int).T
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    palette = np.vstack([np.array(BACKDROP, np.uint8), colors[rows, columns][far_to_near[inside]]])
    # Each pixel holds an index into the palette, in which nearer points come later.
    ranks = np.zeros((height, width), np.float32)
    np.maximum.at(ranks, (y[inside], x[inside]), np.arange(1, len(palette), dtype=np.float32))
    return palette.take(cv2.dilate(ranks, _DOT).astype(int), axis=0)


def _camera(frame: Frame) -> Camera:
    """Return the frame's camera or, if it has no intrinsics, one with a view about 53° wide."""
    height, width = frame.shape
    return frame.camera or Pinhole(width, width, width / 2, height / 2)
