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
_ITERATIONS = 6
_MESH_CORRELATION = 2.0  # neighbouring mesh points err together, so each counts for less
# The estimate of the depth's noise is held within this range.
_DEPTH_ERROR_MM = (2.0, 9.0)
# A residual of this size halves its weight, in the first iteration and in the last.
_OUTLIER_MM = (25.0, 5.0)
_MISREGISTRATION_MM = 2.0  # how far apart a sensor's colour and depth usually are
# As the sine of the yaw rises through this range, the mesh loses the far side of the face.
_PROFILE = (0.55, 0.75)
_LEAST_FACING = 0.15  # the cosine beyond which a surface is too oblique for its depth to be used
_ANOTHER_SURFACE_MM = 60.0
# These damp each iteration's change of pose: three rotations in radians, and three shifts in mm.
_POSE_SIGMAS = (0.3, 0.3, 0.3, 50, 50, 50)


@dataclass(frozen=True, eq=False)
class FittedHead:
    """The head model, shaped and posed to match one face.

    shape_mm: (rows, columns, 3), the vertices in head coordinates.
    weights: (n_modes,), the weight of each of the model's modes.
    depth_shift_mm: (2,), how far right and down the head lies in the depth, relative to the colour.
    estimated: whether there was no depth, so that `camera` and the distance are assumed.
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
    def head_normals(self) -> np.ndarray:
        """The vertices' unit normals in head coordinates."""
        return grid_normals(self.shape_mm)

    @cached_property
    def normals(self) -> np.ndarray:
        """The unit normals in the viewer's axes: x right, y up, z back along the line of sight."""
        return cv2.transform(self.head_normals, self.to_viewer)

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
        """How far the head is in profile, from 0 to 1.

        In profile, the mesh only guesses at the far side, and the fitted head overhangs the face.
        """
        return float(linear_step(abs(self.to_viewer[2, 0]), *_PROFILE))

    @cached_property
    def far_side(self) -> np.ndarray:
        """For each vertex, 1 if it is on the far side of a face in profile."""
        away_mm = self.shape_mm[..., 0] * -np.sign(self.to_viewer[2, 0])
        return self.in_profile * linear_step(away_mm, 0, 8)

    @property
    def size(self) -> float:
        """The face's size as a multiple of the mean face's, whatever its expression."""
        model = head_model()
        own = len(self.weights) - model.expressions
        points = model.mesh_mm + np.tensordot(self.weights[:own], model.mesh_modes_mm[:own], 1)
        return Similarity.fit(model.mesh_mm, points).scale

    def following(self, before: Face, now: Face) -> "FittedHead":
        """Move this head as the face moved from `before` to `now`. This costs less than a fit."""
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
    """Fit the pose, the modes' weights and the depth's shift, by Gauss-Newton iterations.

    The unknowns are in that order: 3 of rotation, 3 of translation, n_modes, and 2. `start` is the
    fit of the same head in a recent frame, from which fewer iterations are needed.
    """
    model = model or head_model()
    depth_mm = frame.depth_mm if face.pose else None
    pose, camera = _first_guess(face, has_depth=depth_mm is not None)
    weights, shift = np.zeros(len(model.modes_mm)), np.zeros(2)
    outlier_scales = np.geomspace(*_OUTLIER_MM, _ITERATIONS)
    if start:
        pose, camera, weights, shift = start.pose, start.camera, start.weights, start.depth_shift_mm
        outlier_scales = outlier_scales[-3::2]
    prior_sigmas = np.r_[_POSE_SIGMAS, np.ones(len(weights)), [_MISREGISTRATION_MM] * 2]
    if depth_mm is None:
        prior_sigmas[5] = 1  # colour alone cannot give the distance
    for outlier_mm in outlier_scales:
        terms = []
        if face.mesh is not None:
            terms.append(_mesh_term(model, weights, pose, camera, face.mesh))
        if depth_mm is not None:
            terms.append(_depth_term(model, weights, pose, camera, shift, depth_mm, outlier_mm))
        jacobian, residuals = (np.concatenate(parts) for parts in zip(*terms, strict=True))
        if face.mesh is None:
            jacobian[:, -2:] = 0  # without colour, the depth has nothing to be shifted from
        prior, present = prior_sigmas**-2, np.r_[np.zeros(6), weights, shift]
        step = -np.linalg.solve(
            jacobian.T @ jacobian + np.diag(prior), jacobian.T @ residuals + prior * present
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
    """Return the weighted Jacobian and residuals of the colour mesh.

    A residual is how far across or down a point of the head is from its mesh point's ray.
    """
    modes = model.mesh_modes_mm.T
    own = model.mesh_mm + (modes @ weights.astype(np.float32)).T
    points, (x, y, _) = pose.to_camera(own), mesh[model.mesh_points].T
    on_ray = camera.unproject(x, y, points[:, 2])
    rays = camera.unproject(x, y, points[:, 2] + 1) - on_ray
    residuals = (points - on_ray)[:, :2]
    inverse_sigma = 1 / np.hypot(model.mesh_error_mm, 0.3 * np.linalg.norm(residuals, axis=1))
    inverse_sigma /= _MESH_CORRELATION
    jacobian = [
        _jacobian(own, modes, (np.eye(3)[k] - rays[:, [k]] * (0, 0, 1)) @ pose.rotation)
        for k in (0, 1)
    ]
    both = np.tile(inverse_sigma, 2).astype(np.float32)
    return np.concatenate(jacobian) * both[:, None], residuals.T.ravel() * both


def _depth_term(
    model: HeadModel,
    weights: np.ndarray,
    pose: Pose,
    camera: Camera,
    shift_mm: np.ndarray,
    depth_mm: np.ndarray,
    outlier_mm: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted Jacobian and residuals of the depth.

    A residual is the distance along the normal from a vertex to the reading at its pixel.
    """
    chosen, modes = model.depth_vertices
    own = model.mean_mm.reshape(-1, 3)[chosen] + (modes @ weights.astype(np.float32)).T
    head_normals = model.normals.reshape(-1, 3)[chosen]  # the mean head's are near enough
    points, normals = pose.to_camera(own) + np.append(shift_mm, 0), head_normals @ pose.rotation.T
    x, y = np.rint(camera.project(points)).T
    height, width = depth_mm.shape
    readings = depth_mm[y.clip(0, height - 1).astype(int), x.clip(0, width - 1).astype(int)]
    residuals = dot(points - camera.unproject(x, y, readings), normals)
    usable = (readings > 0) & (x >= 0) & (x < width) & (y >= 0) & (y < height)
    usable &= normals @ line_of_sight(camera, pose.translation_mm)[:, 2] < -_LEAST_FACING
    usable &= abs(points[:, 2] - readings) < _ANOTHER_SURFACE_MM
    jacobian = _jacobian(own, modes, head_normals)
    jacobian[:, -2:] = normals[:, :2]
    spread_mm = _noise_mm(residuals[usable]) * np.hypot(1, residuals / outlier_mm)
    inverse_sigma = (usable / spread_mm).astype(np.float32)
    return jacobian * inverse_sigma[:, None], residuals * inverse_sigma


def _noise_mm(residuals_mm: np.ndarray) -> float:
    """Estimate the σ of white noise that would mislead a fit as much as these residuals do.

    The residuals are in order along the rows. Smooth ripples look like shape, so the estimate is
    higher when neighbouring residuals are alike.
    """
    if len(residuals_mm) < 2:
        return _DEPTH_ERROR_MM[1]
    size, step = np.median(abs(residuals_mm)), np.median(abs(np.diff(residuals_mm)))
    return float(np.clip(2.5 * size * size / max(step, 1e-3), *_DEPTH_ERROR_MM))


def _jacobian(points_mm: np.ndarray, modes_mm: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Return how far each point moves in its direction `along` (n, 3), per unit of each unknown.

    `points_mm` is (n, 3), `modes_mm` is (3, n, n_modes), and the result is (n, n_unknowns).
    """
    along = along.astype(np.float32)
    of_modes = np.einsum("knm,nk->nm", modes_mm, along)
    return np.hstack([np.cross(points_mm, along), along, of_modes, np.zeros_like(along[:, :2])])
