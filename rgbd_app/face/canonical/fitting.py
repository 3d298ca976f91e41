"""Fitting the head model to a face's colour mesh, its depth, or both."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.canonical.head_model import HeadModel, head_model
from rgbd_app.face.face import Face, Pose
from rgbd_app.face.posing import fit_mean_mesh, line_of_sight, rigid_points
from rgbd_app.imaging.arrays import dot, linear_step
from rgbd_app.imaging.camera import Camera, Pinhole
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.grid_surface import grid_normals
from rgbd_app.imaging.normals import viewer_axes
from rgbd_app.imaging.warping import Similarity

PORTRAIT_MM = 1000.0  # the distance that a face with no depth is taken to be at
_ROUNDS = 6
_MESH_CORRELATION = 2.0  # neighbouring mesh points err together, so each counts for less
_DEPTH_ERROR_MM = (2.0, 9.0)  # the least and the most that a reading is taken to be off
_OUTLIER_MM = (25.0, 5.0)  # a reading this far off counts half: in the first round, and the last
_MISREGISTRATION_MM = 2.0  # how far apart a sensor's colour and depth usually are
_PROFILE = (0.55, 0.75)  # sines of the turn, between which the mesh loses the far side of a face
_LEAST_FACING = 0.15  # the cosine beyond which a surface is too oblique for its depth to be used
_ANOTHER_SURFACE_MM = 60.0
_POSE_FREEDOM = (0.3, 0.3, 0.3, 50, 50, 50)  # radians and millimetres, a round


@dataclass(frozen=True, eq=False)
class FittedHead:
    """weights: of the model's modes.
    depth_shift_mm: (2,) how far right and down the depth shows the head from where the colour does.
    estimated: there was no depth, so `camera` and the distance are guesses.
    """

    shape_mm: np.ndarray
    weights: np.ndarray
    pose: Pose
    camera: Camera
    depth_shift_mm: np.ndarray
    estimated: bool

    @cached_property
    def points_mm(self) -> np.ndarray:
        """The vertices in the camera's axes."""
        motion = np.column_stack([self.pose.rotation, self.pose.translation_mm])
        return cv2.transform(self.shape_mm, motion)

    @cached_property
    def own_normals(self) -> np.ndarray:
        """In head coordinates."""
        return grid_normals(self.shape_mm)

    @cached_property
    def normals(self) -> np.ndarray:
        """In the viewer's axes: x right, y up, z back along the line of sight."""
        return cv2.transform(self.own_normals, self.to_viewer)

    @cached_property
    def sight(self) -> np.ndarray:
        """The line of sight to the face, in the camera's axes."""
        return line_of_sight(self.camera, self.pose.translation_mm)[:, 2]

    @cached_property
    def to_viewer(self) -> np.ndarray:
        """The rotation from head coordinates to the viewer's axes."""
        return (viewer_axes(self.sight) @ self.pose.rotation).astype(np.float32)

    @cached_property
    def in_profile(self) -> float:
        """From 0 to 1. The mesh then guesses at the far side, and the head overhangs the face."""
        return float(linear_step(abs(self.to_viewer[2, 0]), *_PROFILE))

    @cached_property
    def guessed(self) -> np.ndarray:
        """For each vertex, 1 if it is on the far side of a face in profile."""
        away_mm = self.shape_mm[..., 0] * -np.sign(self.to_viewer[2, 0])
        return self.in_profile * linear_step(away_mm, 0, 8)

    @property
    def size(self) -> float:
        """Of the face, as a multiple of the mean face's, whatever its expression."""
        model = head_model()
        own = len(self.weights) - model.expressions
        points = model.mesh_mm + np.tensordot(self.weights[:own], model.mesh_modes_mm[:own], 1)
        return Similarity.fit(model.mesh_mm, points).scale

    def following(self, before: Face, now: Face) -> "FittedHead":
        """This head, fitted to `before`, moved as the face has. Much cheaper than a fit."""
        if before.mesh is None or now.mesh is None:
            assert before.pose and now.pose
            turn = now.pose.rotation @ before.pose.rotation.T
            origin = now.pose.to_camera(before.pose.to_head(self.pose.translation_mm))
        else:
            motion = Similarity.fit(before.mesh[rigid_points()], now.mesh[rigid_points()])
            pixel = self.camera.project(self.pose.translation_mm)
            x, y, _ = motion.apply(np.append(pixel, fit_mean_mesh(before.mesh).shift[2]))
            distance = self.pose.translation_mm[2] / motion.scale
            if before.pose and now.pose:
                nearer = before.pose.translation_mm[2] - now.pose.translation_mm[2]
                distance = self.pose.translation_mm[2] - nearer
            turn, origin = motion.rotation, self.camera.unproject(x, y, distance)
        return replace(self, pose=Pose(turn @ self.pose.rotation, origin))


def fit_head(
    frame: Frame, face: Face, *, model: HeadModel | None = None, start: FittedHead | None = None
) -> FittedHead:
    """Gauss-Newton on the pose, the modes' weights and the depth's shift.

    `start` is the same head a moment ago, from which fewer rounds are needed.
    """
    model = model or head_model()
    depth_mm = frame.depth_mm if face.pose else None
    pose, camera = _first_guess(face, has_depth=depth_mm is not None)
    weights, shift = np.zeros(len(model.modes_mm)), np.zeros(2)
    reaches = np.geomspace(*_OUTLIER_MM, _ROUNDS)
    if start:
        pose, camera, weights, shift = start.pose, start.camera, start.weights, start.depth_shift_mm
        reaches = reaches[-3::2]
    freedom = np.r_[_POSE_FREEDOM, np.ones(len(weights)), [_MISREGISTRATION_MM] * 2]
    if depth_mm is None:
        freedom[5] = 1
    for reach_mm in reaches:
        terms = []
        if face.mesh is not None:
            terms.append(_mesh_term(model, weights, pose, camera, face.mesh))
        if depth_mm is not None:
            terms.append(_depth_term(model, weights, pose, camera, shift, depth_mm, reach_mm))
        slopes, errors = (np.concatenate(parts) for parts in zip(*terms, strict=True))
        if face.mesh is None:
            slopes[:, -2:] = 0
        prior, present = freedom**-2, np.r_[np.zeros(6), weights, shift]
        step = -np.linalg.solve(
            slopes.T @ slopes + np.diag(prior), slopes.T @ errors + prior * present
        )
        rotation = pose.rotation @ cv2.Rodrigues(step[:3])[0]
        pose = Pose(rotation, pose.translation_mm + pose.rotation @ step[3:6])
        weights, shift = weights + step[6:-2], shift + step[-2:]
    return FittedHead(model.shape_mm(weights), weights, pose, camera, shift, depth_mm is None)


def _first_guess(face: Face, *, has_depth: bool) -> tuple[Pose, Camera]:
    if has_depth and face.pose and face.camera:
        return face.pose, face.camera
    assert face.mesh is not None
    fit = fit_mean_mesh(face.mesh)
    focal = fit.scale * PORTRAIT_MM
    camera = Pinhole(focal, focal, float(fit.shift[0]), float(fit.shift[1]))
    return Pose(fit.rotation, np.array([0, 0, PORTRAIT_MM])), camera


def _mesh_term(
    model: HeadModel, weights: np.ndarray, pose: Pose, camera: Camera, mesh: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far across and down each of the head's points is from the ray through its mesh point."""
    modes = model.mesh_modes_mm.T
    own = model.mesh_mm + (modes @ weights.astype(np.float32)).T
    points, (x, y, _) = pose.to_camera(own), mesh[model.mesh_points].T
    on_ray = camera.unproject(x, y, points[:, 2])
    rays = camera.unproject(x, y, points[:, 2] + 1) - on_ray
    errors = (points - on_ray)[:, :2]
    trust = 1 / np.hypot(model.mesh_error_mm, 0.3 * np.linalg.norm(errors, axis=1))
    trust /= _MESH_CORRELATION
    slopes = [
        _slopes(own, modes, (np.eye(3)[k] - rays[:, [k]] * (0, 0, 1)) @ pose.rotation)
        for k in (0, 1)
    ]
    both = np.tile(trust, 2).astype(np.float32)
    return np.concatenate(slopes) * both[:, None], errors.T.ravel() * both


def _depth_term(
    model: HeadModel,
    weights: np.ndarray,
    pose: Pose,
    camera: Camera,
    shift_mm: np.ndarray,
    depth_mm: np.ndarray,
    reach_mm: float,
) -> tuple[np.ndarray, np.ndarray]:
    """How far each vertex that faces the camera is, along its normal, from the reading there."""
    chosen, modes = model.probes
    own = model.mean_mm.reshape(-1, 3)[chosen] + (modes @ weights.astype(np.float32)).T
    own_normals = model.normals.reshape(-1, 3)[chosen]  # the mean head's are near enough
    points, normals = pose.to_camera(own) + np.append(shift_mm, 0), own_normals @ pose.rotation.T
    x, y = np.rint(camera.project(points)).T
    height, width = depth_mm.shape
    readings = depth_mm[y.clip(0, height - 1).astype(int), x.clip(0, width - 1).astype(int)]
    errors = dot(points - camera.unproject(x, y, readings), normals)
    usable = (readings > 0) & (x >= 0) & (x < width) & (y >= 0) & (y < height)
    usable &= normals @ line_of_sight(camera, pose.translation_mm)[:, 2] < -_LEAST_FACING
    usable &= abs(points[:, 2] - readings) < _ANOTHER_SURFACE_MM
    slopes = _slopes(own, modes, own_normals)
    slopes[:, -2:] = normals[:, :2]
    spread_mm = _noise_mm(errors[usable]) * np.hypot(1, errors / reach_mm)
    trust = (usable / spread_mm).astype(np.float32)
    return slopes * trust[:, None], errors * trust


def _noise_mm(errors_mm: np.ndarray) -> float:
    """The white noise that would mislead a fit as much as these errors, which run along rows.

    Ripples look like shape, so errors count for more the more they are like their neighbours.
    """
    if len(errors_mm) < 2:
        return _DEPTH_ERROR_MM[1]
    size, step = np.median(abs(errors_mm)), np.median(abs(np.diff(errors_mm)))
    return float(np.clip(2.5 * size * size / max(step, 1e-3), *_DEPTH_ERROR_MM))


def _slopes(points_mm: np.ndarray, modes_mm: np.ndarray, along: np.ndarray) -> np.ndarray:
    """How far points (n, 3) with modes (3, n, modes) move `along` (n, 3), for each unknown."""
    along = along.astype(np.float32)
    of_modes = np.einsum("knm,nk->nm", modes_mm, along)
    return np.hstack([np.cross(points_mm, along), along, of_modes, np.zeros_like(along[:, :2])])
