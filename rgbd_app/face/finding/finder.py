"""Finds and follows faces in whatever modalities a frame has."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.face import FIDUCIALS, Face
from rgbd_app.face.finding.color_finder import SAME_FACE_OVERLAP, ColorFace, ColorFinder, Region
from rgbd_app.face.finding.depth_finder import DepthFace, DepthFinder
from rgbd_app.face.finding.others import others_near
from rgbd_app.face.finding.supplied_landmarks import with_supplied_landmarks
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.posing import angles_of, fit_mean_mesh, line_of_sight, pose_from_mesh
from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.imaging.infrared import exposed_evenly, exposed_for

DARK_LEVEL = 14  # a face whose mean grey level is lower is described by its depth alone
DIM_LEVEL = 45  # in a frame this dim, colour may miss a face, so infrared and depth are searched
INFRARED_LEVEL = 28  # a darker face is followed in infrared, until it reaches `DIM_LEVEL` again


class FaceFinder:
    """Finds and follows faces in colour, infrared and depth. Each thread must make its own.

    prefers_depth: use infrared only in frames that have nothing else.
    """

    def __init__(self, *, prefers_depth: bool = False) -> None:
        self._prefers_depth = prefers_depth

    @cached_property
    def _color(self) -> ColorFinder:
        return ColorFinder()

    @cached_property
    def _depth(self) -> DepthFinder:
        return DepthFinder()

    def find(self, frame: Frame) -> list[Face]:
        """Return every face, largest first.

        Colour is searched first. If it is dim or shows no face, infrared and then depth are
        searched too.
        """
        faces = self.find_in_color(frame)
        if not faces or is_dim(frame):
            faces += self.find_in_infrared(frame, None, faces)
            camera = frame.camera or (faces[0].camera if faces and frame.color is None else None)
            faces += self.find_in_depth(frame, camera, faces)
        return sorted(faces, key=lambda face: -face.box.area)

    def find_in_color(
        self, frame: Frame, regions: Sequence[Region] | None = None, known: Sequence[Face] = ()
    ) -> list[Face]:
        """Return the faces in `regions`, by default all, except the `known` ones with a mesh."""
        if frame.color is None:
            return []
        found = self._color.find(
            frame.color, regions, _meshed(known), is_still=_is_still(frame, regions)
        )
        return [self._best_seen(frame, each) for each in found]

    def find_in_infrared(
        self, frame: Frame, regions: Sequence[Region] | None, known: Sequence[Face]
    ) -> list[Face]:
        """Return the new faces in the infrared, in places that are too dark for colour."""
        if frame.infrared is None or not self._reads_infrared(frame) or regions == []:
            return []
        picture, is_still = exposed_evenly(frame.infrared), _is_still(frame, regions)
        found = self._color.find(picture, regions, _meshed(known), is_still=is_still)
        faces = filter(None, (self.in_infrared(frame, each.mesh) for each in found))
        return _in_the_dark(frame, [face for face in known if face.mesh is not None], list(faces))

    def find_in_depth(
        self, frame: Frame, camera: Camera | None, known: Sequence[Face]
    ) -> list[Face]:
        """Return the new faces in the depth, in places that are too dark for colour.

        If `camera` is None, it is estimated.
        """
        if frame.depth_mm is None:
            return []

        def is_wanted(pixel: np.ndarray, side: float) -> bool:
            box = Box(pixel[0] - side / 2, pixel[1] - side / 2, side, side)
            is_new = all(box.overlap(face.box) < SAME_FACE_OVERLAP for face in known)
            return is_new and _brightness(frame, box) < 2 * DIM_LEVEL

        camera = camera or self._depth.estimate_camera(frame.depth_mm, is_wanted)
        found = self._depth.find(frame.depth_mm, camera, is_wanted)
        return _in_the_dark(frame, known, [_from_depth(each, camera) for each in found])

    def follow(self, frame: Frame, face: Face, *, exact: bool = True) -> Face | None:
        """Return where `face` of the previous frame is now, or None if it has gone.

        This is cheaper than `find`. Only recognition needs the `exact` pose, and a rough one is
        enough for drawing.
        """
        brightness = _brightness(frame, face.box)
        if brightness < (DIM_LEVEL if face.in_infrared else INFRARED_LEVEL) and (
            in_infrared := self.in_infrared(frame, face.mesh, exact=exact)
        ):
            return in_infrared
        if frame.color is not None and face.mesh is not None:
            if in_color := self._color.follow(frame.color, face.mesh):
                return self._from_color(frame, in_color, refines=exact)
            if brightness >= DIM_LEVEL:
                return None
        if frame.depth_mm is None or face.pose is None or face.camera is None:
            return None
        in_depth = self._depth.follow(frame.depth_mm, face.camera, face.pose)
        return _from_depth(in_depth, face.camera) if in_depth else None

    def others_near(self, frame: Frame, face: Box) -> list[Box]:
        """Return the boxes of anything around `face` that may be another face."""
        boxes = [] if frame.color is None else others_near(self._color, frame.color, face)
        if is_dim(frame):
            if frame.infrared is not None:
                boxes += others_near(self._color, exposed_evenly(frame.infrared), face)
            if frame.depth_mm is not None:
                in_depth = (each.box for each in self.find(frame.only(Use.DEPTH)))
                boxes += [box for box in in_depth if box.overlap(face) < SAME_FACE_OVERLAP]
        return boxes

    def in_infrared(
        self, frame: Frame, mesh: np.ndarray | None, *, exact: bool = True
    ) -> Face | None:
        """The face at the place of `mesh`, as the frame's infrared shows it."""
        if frame.infrared is None or mesh is None or not self._reads_infrared(frame):
            return None
        found = self._color.follow(exposed_for(frame.infrared, Box.around(mesh)), mesh)
        if found is None:
            return None
        return replace(
            self._from_color(frame, found, dark_level=0, refines=exact), in_infrared=True
        )

    def from_landmarks(self, frame: Frame) -> Face | None:
        """Return the largest face as the paper finds it.

        The data set's landmarks, or else those found in colour, place it in both modalities.
        """
        found = [] if frame.color is None else self._color.find(frame.color)
        mesh = max(found, key=lambda face: face.box.area).mesh if found else None
        if frame.landmarks is not None:
            mesh = with_supplied_landmarks(mesh, frame.landmarks)
        return None if mesh is None else self._from_color(frame, ColorFace(mesh, 1.0), dark_level=0)

    def _reads_infrared(self, frame: Frame) -> bool:
        return frame.infrared is not None and (frame.use is Use.IR or not self._prefers_depth)

    def _best_seen(self, frame: Frame, found: ColorFace) -> Face:
        is_dark = _brightness(frame, found.box) < INFRARED_LEVEL
        in_infrared = self.in_infrared(frame, found.mesh) if is_dark else None
        return in_infrared or self._from_color(frame, found)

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


def is_dim(frame: Frame) -> bool:
    return _brightness(frame) < DIM_LEVEL


def _is_still(frame: Frame, regions: Sequence[Region] | None) -> bool:
    return frame.timestamp is None and regions is None


def _meshed(faces: Sequence[Face]) -> list[ColorFace]:
    return [ColorFace(face.mesh, face.confidence) for face in faces if face.mesh is not None]


def _in_the_dark(frame: Frame, known: Sequence[Face], found: list[Face]) -> list[Face]:
    """Keep the faces of `found` that are not `known`, and are in places too dark for colour."""
    return [
        face
        for face in found
        if all(face.box.overlap(other.box) < 0.1 for other in known)
        and _brightness(frame, face.box) < DIM_LEVEL
    ]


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
