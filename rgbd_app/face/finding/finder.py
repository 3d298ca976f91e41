"""Finds and follows faces in whatever modalities a frame has."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.face import FIDUCIALS, Face
from rgbd_app.face.finding.color_finder import ColorFace, ColorFinder
from rgbd_app.face.finding.depth_finder import DepthFace, DepthFinder
from rgbd_app.face.finding.supplied_landmarks import with_supplied_landmarks
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.posing import angles_of, fit_mean_mesh, line_of_sight, pose_from_mesh
from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.frame import Box, Frame

DARK_LEVEL = 14  # a face whose mean grey level is lower is described by its depth alone
DIM_LEVEL = 45  # in a frame this dim, colour may miss a face, so depth is searched too


class FaceFinder:
    """Not thread-safe: each thread makes its own."""

    @cached_property
    def _color(self) -> ColorFinder:
        return ColorFinder()

    @cached_property
    def _depth(self) -> DepthFinder:
        return DepthFinder()

    def find(self, frame: Frame) -> list[Face]:
        """Every face, largest first. Colour leads; where it is too dark to see, depth does."""
        faces = []
        if frame.color is not None:
            faces = [self._from_color(frame, found) for found in self._color.find(frame.color)]
        if frame.depth_mm is not None and (not faces or _brightness(frame) < DIM_LEVEL):
            camera = frame.camera or self._depth.estimate_camera(frame.depth_mm)
            for found in self._depth.find(frame.depth_mm, camera):
                face = _from_depth(found, camera)
                is_new = all(face.box.overlap(other.box) < 0.1 for other in faces)
                if is_new and _brightness(frame, face.box) < DIM_LEVEL:
                    faces.append(face)
        return sorted(faces, key=lambda face: -face.box.area)

    def follow(self, frame: Frame, face: Face, *, exact: bool = True) -> Face | None:
        """Where `face` of the frame before is now, or None if it has gone. Cheaper than `find`.

        Only recognition needs the `exact` pose; a rough one is enough for drawing.
        """
        if frame.color is not None and face.mesh is not None:
            if in_color := self._color.follow(frame.color, face.mesh):
                return self._from_color(frame, in_color, refines=exact)
            if _brightness(frame, face.box) >= DIM_LEVEL:
                return None
        if frame.depth_mm is None or face.pose is None or face.camera is None:
            return None
        in_depth = self._depth.follow(frame.depth_mm, face.camera, face.pose)
        return _from_depth(in_depth, face.camera) if in_depth else None

    def from_landmarks(self, frame: Frame) -> Face | None:
        """The largest face as the paper takes it: colour's or the data set's points, on both."""
        found = [] if frame.color is None else self._color.find(frame.color)
        mesh = max(found, key=lambda face: face.box.area).mesh if found else None
        if frame.landmarks is not None:
            mesh = with_supplied_landmarks(mesh, frame.landmarks)
        return None if mesh is None else self._from_color(frame, ColorFace(mesh, 1.0), dark_level=0)

    def _from_color(
        self,
        frame: Frame,
        found: ColorFace,
        *,
        dark_level: float = DARK_LEVEL,
        refines: bool = True,
    ) -> Face:
        angles = angles_of(fit_mean_mesh(found.mesh).rotation)
        face = Face(found.box, found.confidence, found.mesh[FIDUCIALS, :2], angles, found.mesh)
        if frame.depth_mm is None:
            return face
        placed = pose_from_mesh(found.mesh, frame.depth_mm, frame.camera)
        if placed is None:
            return face
        pose, camera = placed
        # The depth's own pose makes this face's depth comparable with one seen without colour.
        exact = self._depth.refine(frame.depth_mm, camera, pose) if refines else None
        if exact and _brightness(frame, found.box) < dark_level:
            return _from_depth(exact, camera)
        return replace(face, pose=exact.pose if exact else pose, camera=camera)


def _from_depth(found: DepthFace, camera: Camera) -> Face:
    pose = found.pose
    points = camera.project(pose.to_camera(mean_face().mesh_mm))
    angles = angles_of(line_of_sight(camera, pose.translation_mm).T @ pose.rotation)
    return Face(Box.around(points), found.confidence, points[FIDUCIALS], angles, None, pose, camera)


def _brightness(frame: Frame, box: Box | None = None) -> float:
    """The mean level of the colour in the middle of `box`, or in the frame; 0 without colour."""
    if frame.color is None:
        return 0.0
    part = frame.color[box.grown(0.6).slices(frame.shape)] if box else frame.color[::8, ::8]
    return float(np.mean(cv2.mean(part)[:3]))
