"""Finds and follows faces in whatever modalities a frame has."""

from rgbd_app.face.color_finder import ColorFace, ColorFinder
from rgbd_app.face.face import FIDUCIALS, Face
from rgbd_app.face.posing import angles_of, fit_mean_mesh, pose_from_mesh
from rgbd_app.imaging.frame import Frame


class FaceFinder:
    """Not thread-safe: each thread makes its own."""

    def __init__(self) -> None:
        self._color = ColorFinder()

    def find(self, frame: Frame) -> list[Face]:
        """Every face, largest first."""
        if frame.color is None:
            return []
        faces = [self._from_color(frame, found) for found in self._color.find(frame.color)]
        return sorted(faces, key=lambda face: -face.box.area)

    def follow(self, frame: Frame, face: Face) -> Face | None:
        """Where `face` of the frame before is now, or None if it has gone."""
        if frame.color is None or face.mesh is None:
            return None
        found = self._color.follow(frame.color, face.mesh)
        return found and self._from_color(frame, found)

    def _from_color(self, frame: Frame, found: ColorFace) -> Face:
        placed = None
        if frame.depth_mm is not None:
            placed = pose_from_mesh(found.mesh, frame.depth_mm, frame.camera)
        pose, camera = placed or (None, None)
        angles = angles_of(fit_mean_mesh(found.mesh).rotation)
        fiducials = found.mesh[FIDUCIALS, :2]
        return Face(found.box, found.confidence, fiducials, angles, found.mesh, pose, camera)
