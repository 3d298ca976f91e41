"""A relit face for close study: steadied over several frames, as a mesh, and as files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.relit import RelitFace, Step, head_box, relight
from rgbd_app.face.face import Face
from rgbd_app.imaging import pictures, relighting
from rgbd_app.imaging.depth_fusion import fuse_depth
from rgbd_app.imaging.files import write_color, write_depth
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.surface_mesh import SurfaceMesh

_IMAGE_SIZE = 384
_MESH_STEP = 2  # image pixels between vertices: about 1.5 mm
_RIM_PIXELS = 2  # the outermost mix the head with what is behind it
_FADE_PIXELS = 12
_RIGID_MM = 90.0  # around the middle of the face; the neck and shoulders move apart from it


def inspect_face(frame: Frame, face: Face, earlier: Sequence[Frame] = ()) -> tuple[RelitFace, int]:
    """The face relit at a size for study, and how many frames' depth went into it.

    earlier: the frames of video before `frame`, oldest first. Those in which the head can be
    lined up are fused with it. The colour is always that of `frame`.
    """
    depths = [f.depth_mm for f in earlier if f.depth_mm is not None and f.shape == frame.shape]
    frames = 1
    if depths and frame.depth_mm is not None and face.pose and face.camera:
        rows, columns = head_box(face).slices(frame.shape)
        depth = frame.depth_mm.copy()
        depth[rows, columns], frames = fuse_depth(
            depth[rows, columns],
            [other[rows, columns] for other in reversed(depths)],
            face.camera.cropped(columns.start, rows.start),
            face.pose.translation_mm,
            _RIGID_MM,
        )
        frame = replace(frame, depth_mm=depth)
    return relight(frame, face, size=_IMAGE_SIZE), frames


def face_mesh(relit: RelitFace, *, colored: bool = True, faded: bool = False) -> SurfaceMesh:
    """The head in its canonical colours; or, without them, in grey under the frontal light.

    faded: for display, let the ragged outline melt into the backdrop.
    """
    colors = relit.canonical if colored else None
    if colors is None:
        light = relighting.lambert(relit.normals, relighting.FRONTAL)
        colors = pictures.light_picture(0.03 + 0.7 * light**2)  # squared, to show slight relief
    margined = np.pad(relit.mask.astype(np.uint8), 1)
    inward = cv2.distanceTransform(margined, cv2.DIST_L2, 5)[1:-1, 1:-1] - _RIM_PIXELS
    if faded:
        colors = pictures.on_backdrop(colors, np.clip((inward - _MESH_STEP) / _FADE_PIXELS, 0, 1))
    every = np.s_[::_MESH_STEP, ::_MESH_STEP]
    points = cv2.GaussianBlur(relit.points_mm[every], (0, 0), 1.5)  # or cliffs look like stairs
    return SurfaceMesh.of(points, colors[every], inward[every] > 0)


def export_face(relit: RelitFace, folder: Path, stem: str, *, as_points: bool = False) -> None:
    """Write STEM_<step>.png for each step that the face has, STEM_depth_mm.png and STEM.ply."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for step in Step:
            if (picture := relit.picture(step)) is not None:
                write_color(folder / f"{stem}_{step}.png", picture)
        write_depth(folder / f"{stem}_depth_mm.png", relit.depth_mm)
        face_mesh(relit).write_ply(folder / f"{stem}.ply", as_points=as_points)
    except OSError as error:
        raise InputError(
            f"The face cannot be saved in {folder} ({error.strerror or error}); "
            "choose another folder."
        ) from error
