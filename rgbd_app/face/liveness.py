"""Telling a real face from a picture of one, by its shape in the depth.

A *sheet* is a flat or evenly bent surface, such as a print or a screen. A face's *relief* is what
remains of its depth when the best sheet is subtracted; see relief.py.
"""

import math
from enum import Enum, auto

import numpy as np

from rgbd_app.face.face import Face, Pose
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.posing import fit_mean_mesh, line_of_sight, rigid_points
from rgbd_app.face.range_image import FACE_GRID, cloud_around, render
from rgbd_app.face.relief import FACING, MIN_READINGS, beyond_a_sheet, mean_surface
from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.frame import Frame

# Sizes and reliefs are multiples of the mean face's.
SIZE_LIMITS = (0.7, 1.35)  # the lower limit leaves room for children
MIN_RELIEF = 0.2  # training faces have about 0.8, and sheets have under 0.15

_TURNED_DEGREES = 30.0  # past this, the pose is too rough to line the mean face up with the depth
_TURNED_SIZE_LIMITS = (0.6, 1.42)  # a turned face's size is measured less well
# With its noise smoothed away, a sheet has about 0.4 mm of relief, and a head has about 3 mm.
_SHEET_MM, _TURNED_SHEET_MM, _TURNED_HEAD_MM = 1.6, 1.3, 1.8

_OFF_FACE_MM = 45.0  # a reading this far from where the face should be is of something else
_BACKGROUND_MM = 90.0  # a reading this far behind where the face should be is background
_MOST_BACKGROUND = 0.12  # of a face's readings; where colour and depth line up it is under 0.03
_RIM = 0.9  # the rim of the face starts at this share of its radius
_MOST_MISMATCH_MM = 9.5  # real faces stay under 9.1 mm if their colour and depth line up
_IN_FRONT_MM = 350.0  # a body stands at least this far before a wall; a print bends less
_NOISE_MM = 2.5  # under half of a face's readings are this close to the best sheet


class Shape(Enum):
    """What the depth shows where a face is."""

    FACE = auto()
    SHEET = auto()
    WRONG_SIZE = auto()
    BACKGROUND = auto()  # part of the face lies on the background in the depth
    UNCLEAR = auto()  # it is neither this face nor a sheet
    UNSEEN = auto()  # there are too few readings


def shape_under(frame: Frame, face: Face) -> Shape:
    if frame.depth_mm is None or face.pose is None or face.camera is None:
        return Shape.UNSEEN
    size = real_size(face)
    expected, pixels, depth = readings_on(frame, face, size)
    if np.count_nonzero(depth) < MIN_READINGS:
        return Shape.UNSEEN
    gap = depth - expected[:, 2]
    gap -= _upper_median(gap[depth > 0])
    kept = (depth > 0) & (abs(gap) < _OFF_FACE_MM)
    if frame.camera is not None and not SIZE_LIMITS[0] <= size <= SIZE_LIMITS[1]:
        is_doubtful = is_turned(face) and _TURNED_SIZE_LIMITS[0] < size < _TURNED_SIZE_LIMITS[1]
        return Shape.UNCLEAR if is_doubtful else Shape.WRONG_SIZE
    if kept.sum() < MIN_READINGS:
        return Shape.UNCLEAR
    x, y = pixels[kept].T
    across = face.camera.unproject(x, y, _upper_median(depth[kept]))[:, :2]
    shape = _classify_relief(face, across, np.column_stack([depth, expected[:, 2]])[kept])
    is_cut_off = np.mean(gap[depth > 0] > _BACKGROUND_MM) > _MOST_BACKGROUND
    if is_cut_off or (shape is Shape.FACE and _overhangs(frame, face)):
        return Shape.BACKGROUND
    return shape


def relief_mm(frame: Frame, face: Face) -> np.ndarray | None:
    """The depth under a face's inner mesh points. It is far cheaper than `shape_under`."""
    if frame.depth_mm is None or face.mesh is None:
        return None
    columns, rows = np.rint(face.mesh[rigid_points(), :2]).astype(int).T
    return frame.depth_mm[rows.clip(0, frame.shape[0] - 1), columns.clip(0, frame.shape[1] - 1)]


def is_same_relief(one_mm: np.ndarray | None, other_mm: np.ndarray | None) -> bool:
    """Whether two results of `relief_mm` show the same surface, so that one check serves both."""
    if one_mm is None or other_mm is None:
        return False
    change = np.where((one_mm > 0) & (other_mm > 0), one_mm - other_mm, np.inf)
    nearer = _upper_median(change)
    return bool(abs(nearer) < _OFF_FACE_MM and np.mean(abs(change - nearer) < _NOISE_MM) > 0.75)


def shape_mismatch_mm(depth_mm: np.ndarray, camera: Camera, pose: Pose) -> float:
    """How far the surface at `pose` is from the mean face's: about 5 mm for a real face."""
    image = render(cloud_around(depth_mm, camera, pose.translation_mm, 150.0, 3.0), pose, FACE_GRID)
    x, y = FACE_GRID.coordinates_mm()
    on_face = (np.hypot(x / 70, y / 85) < 1) & (image.weight > 0.1)
    return float(np.abs(image.z_mm - mean_face().surface_mm)[on_face].clip(max=20).mean())


def _overhangs(frame: Frame, face: Face) -> bool:
    """Whether the face in the colour reaches past the head in the depth, and fits it poorly."""
    assert frame.depth_mm is not None and face.pose is not None and face.camera is not None
    if face.mesh is None:
        return False
    points = face.mesh[np.hypot(*(mean_face().mesh_mm[:, :2] / (70, 85)).T) > _RIM, :2]
    columns, rows = np.rint(0.9 * points + 0.1 * np.array(face.box.centre)).astype(int).T
    depth = frame.depth_mm[rows.clip(0, frame.shape[0] - 1), columns.clip(0, frame.shape[1] - 1)]
    off_the_head = np.mean((depth == 0) | (depth > face.pose.translation_mm[2] + 250))
    return bool(off_the_head > _MOST_BACKGROUND) and (
        shape_mismatch_mm(frame.depth_mm, face.camera, face.pose) > _MOST_MISMATCH_MM
    )


def is_behind_someone(frame: Frame, face: Face) -> bool:
    """Whether a body stands well in front of the surface under `face`, and close beside it.

    That is how a real face looks when the depth is not registered: its colour lies on the wall.
    """
    assert frame.depth_mm is not None
    _, pixels, depth = readings_on(frame, face, real_size(face))
    distance = _upper_median(depth[depth > 0])
    kept = (depth > 0) & (abs(depth - distance) < _IN_FRONT_MM)
    places = np.column_stack([pixels, np.ones(len(pixels))])[kept]
    across, down, level = np.linalg.lstsq(places, 1 / depth[kept])[0]
    around = face.box.grown(4).slices(frame.shape)
    rows, columns = np.ogrid[around]
    nearness, near = across * columns + down * rows + level, frame.depth_mm[around]
    limit = np.minimum(1 / nearness.clip(1e-6), distance) - _IN_FRONT_MM
    return bool(np.count_nonzero((near > 0) & (near < limit)) > 0.2 * face.box.area)


def real_size(face: Face) -> float:
    """The size of a face that has a pose, as a share of the mean face's.

    In depth alone it is 1: that finder looks for life-size heads, and does not measure them.
    """
    assert face.pose is not None and face.camera is not None
    if face.mesh is None:
        return 1.0
    pixel_mm = face.camera.pixel_size_mm(face.pose.translation_mm[2])
    return float(fit_mean_mesh(face.mesh).scale * pixel_mm)


def readings_on(frame: Frame, face: Face, size: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Camera points (n, 3) of the mean face in this pose, their pixels, and the depth read there.

    Only points that face the camera are given. The depth is 0 where there is no reading.
    """
    assert frame.depth_mm is not None and face.pose is not None and face.camera is not None
    points, normals = mean_surface()
    sight = line_of_sight(face.camera, face.pose.translation_mm)[:, 2]
    facing = normals @ (face.pose.rotation.T @ sight) < FACING
    expected = face.pose.to_camera(points[facing] * size)
    pixels = np.rint(face.camera.project(expected)).astype(int)
    inside = ((pixels >= 0) & (pixels < frame.shape[::-1])).all(axis=1)
    depth = np.zeros(len(pixels))
    depth[inside] = frame.depth_mm[pixels[inside, 1], pixels[inside, 0]]
    return expected, pixels, depth


def _classify_relief(face: Face, across_mm: np.ndarray, depths_mm: np.ndarray) -> Shape:
    """Classify a surface from its measured and expected depths (n, 2), at places (n, 2)."""
    x, y = ((across_mm - across_mm.mean(axis=0)) / 50).T
    measured, wanted = beyond_a_sheet(across_mm, depths_mm).T
    if measured @ wanted >= MIN_RELIEF * (wanted @ wanted):
        return Shape.FACE
    terms = np.column_stack([x**i * y**j for i in range(5) for j in range(5 - i)])
    smooth_mm = np.std(terms @ np.linalg.lstsq(terms, measured)[0])
    if not is_turned(face):
        return Shape.SHEET if smooth_mm < _SHEET_MM else Shape.UNCLEAR
    if smooth_mm < _TURNED_SHEET_MM:
        return Shape.SHEET
    return Shape.FACE if smooth_mm >= _TURNED_HEAD_MM else Shape.UNCLEAR


def is_turned(face: Face) -> bool:
    return math.hypot(face.angles.yaw, face.angles.pitch) > _TURNED_DEGREES


def _upper_median(values: np.ndarray) -> np.ndarray:
    """A median that is one of the values, so that it never falls between two surfaces."""
    return np.sort(values)[len(values) // 2]
