"""The whole frame as the large view can show it."""

from enum import StrEnum

import cv2
import numpy as np

from rgbd_app.imaging.camera import Camera, Pinhole
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.infrared_picture import infrared_picture
from rgbd_app.imaging.pictures import BACKDROP, depth_picture, depth_range

_INFRARED_WIDTH = 640  # about what the sensors resolve
_CLOUD_WIDTH = 320  # points across; more could not be drawn at a sensor's rate
_DOT = np.ones((3, 3), np.uint8)  # wider than the points' spacing, or the wall shows through a face


class Scene(StrEnum):
    COLOUR = "colour"
    DEPTH = "depth"
    INFRARED = "infrared"
    CLOUD = "point cloud"


def square_picture(frame: Frame, side: int) -> np.ndarray:
    """RGB uint8: the middle of the frame's colour, or else of its infrared or its depth."""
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
    """The infrared picture, if it was asked for or stands in for colour."""
    asks_depth = scene is Scene.DEPTH and frame.depth_mm is not None
    stands_in = not asks_depth and (is_in_use or frame.color is None)
    if frame.infrared is None or not (stands_in or scene is Scene.INFRARED):
        return None
    step = max(frame.shape[1] // _INFRARED_WIDTH, 1)
    return infrared_picture(frame.infrared[::step, ::step])


def cloud_centre(frame: Frame) -> np.ndarray:
    """A point to turn about: on the middle of the picture, at the distance of the nearer things."""
    assert frame.depth_mm is not None
    readings = frame.depth_mm[frame.depth_mm > 0]
    distance = np.percentile(readings, 25) if readings.size else 1000.0
    y, x = np.array(frame.shape) / 2
    return _camera(frame).unproject(x, y, np.array(distance))


def cloud_picture(
    frame: Frame, centre_mm: np.ndarray, *, yaw: float, pitch: float, zoom: float = 1
) -> np.ndarray:
    """RGB uint8: the frame's points through its own camera, turned about `centre_mm` by degrees."""
    assert frame.depth_mm is not None
    step = -(-frame.shape[1] // _CLOUD_WIDTH)
    depth_mm, camera = np.ascontiguousarray(frame.depth_mm[::step, ::step]), _camera(frame)
    if frame.color is None:
        colors = depth_picture(depth_mm, *depth_range(depth_mm))
    else:
        colors = frame.color[::step, ::step]
    rows, columns = np.nonzero(depth_mm)
    points = camera.unproject(columns * step, rows * step, depth_mm[rows, columns])
    about_y, about_x = (cv2.Rodrigues(np.radians(t))[0] for t in ([0, -yaw, 0], [pitch, 0, 0]))
    points = (points - centre_mm) @ (about_x @ about_y).T + centre_mm
    far_to_near = np.argsort(-points[:, 2])[: np.count_nonzero(points[:, 2] > 1)]
    height, width = 2 * np.array(depth_mm.shape)
    offsets = camera.project(points[far_to_near]) - np.array(frame.shape[::-1]) / 2
    x, y = np.rint(offsets * zoom * 2 / step + (width / 2, height / 2)).astype(int).T
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    palette = np.vstack([np.array(BACKDROP, np.uint8), colors[rows, columns][far_to_near[inside]]])
    ranks = np.zeros((height, width), np.float32)  # into the palette, so the nearest is the highest
    np.maximum.at(ranks, (y[inside], x[inside]), np.arange(1, len(palette), dtype=np.float32))
    return palette.take(cv2.dilate(ranks, _DOT).astype(int), axis=0)


def _camera(frame: Frame) -> Camera:
    """With no intrinsics, a view about 53° wide."""
    height, width = frame.shape
    return frame.camera or Pinhole(width, width, width / 2, height / 2)
