"""What inspecting a face needs: steadier depth, named pictures, differences and a mesh."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.bystanders import without_bystanders
from rgbd_app.face.canonical.canonical_face import SIZE, CanonicalFace, canonical_face
from rgbd_app.face.canonical.relit import head_box, relight
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging import pictures
from rgbd_app.imaging.depth_fusion import fuse_depth
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.pictures import Cutout
from rgbd_app.imaging.surface_mesh import SurfaceMesh

# The names of a face's pictures, as in STEM_NAME.png, and their titles in a figure.
DEFAULT_TITLES = {
    "original": "Original",
    "color": "As captured",
    "depth": "Depth",
    "normals": "Normals",
    "shading": "Shading",
    "albedo": "Albedo",
    "canonical": "Canonical",
    "frontal": "Frontal",
    "face": "Face",
}
TITLES = DEFAULT_TITLES | {
    "measured_normals": "Measured",
    "paper": "Paper's version",
    "filled": "Canonical, filled",
    "frontal_filled": "Frontal, filled",
}
# A mesh has this many vertices along its longer side, about 1.7 mm apart.
_MESH_SIDE = 192
# Frames are aligned within this radius of the face, since the neck and shoulders move by
# themselves.
_RIGID_MM = 90.0
# A difference of this many pixel values is at the top of the difference picture's scale.
_FULL_DIFFERENCE = 80


def inspect_face(
    frame: Frame, face: Face, earlier: Sequence[Frame] = (), *, size: int = SIZE
) -> tuple[CanonicalFace, int]:
    """Return the canonical face with bystanders blanked, and the number of depth frames fused.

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
    canonical = canonical_face(frame, face, size=size)
    alone = without_bystanders(canonical.crop.frame, face.box, FaceFinder())
    return replace(canonical, crop=replace(canonical.crop, frame=alone)), frames


def check_steps(names: Sequence[str]) -> None:
    for name in names:
        if name not in TITLES:
            raise InputError(f"There is no step {name!r}; choose from {', '.join(TITLES)}.")


def picture_of(canonical: CanonicalFace, name: str) -> Cutout | None:
    """Return the picture with one of the names in `TITLES`, or None if this face lacks it."""
    match name:
        case "original":
            whole = canonical.original
            return None if whole is None else Cutout(whole, np.ones(whole.shape[:2], np.float32))
        case "frontal":
            return canonical.frontal_cutout
        case "face":
            return canonical.portrait
        case "paper":
            return papers_version(canonical)
        case "measured_normals":
            if (normals := canonical.measured_normals) is None:
                return None
            return Cutout(pictures.normals_picture(normals), canonical.coverage)
        case "filled":
            if canonical.canonical is None or canonical.filled is None:
                return None
            return Cutout(
                pictures.marked(canonical.canonical, canonical.filled), canonical.coverage
            )
        case "frontal_filled":
            if canonical.color is None or canonical.why_no_frontal:
                return None
            return canonical.head.picture(canonical.size, mark_filled=True)
    return canonical.cutout(name)


def papers_version(canonical: CanonicalFace) -> Cutout | None:
    """Return the face as the paper relights it (eq. 2–4), on the pixel grid of `canonical`.

    The result is None unless the face has both colour and depth.
    """
    if canonical.estimated or canonical.color is None:
        return None
    relit = relight(canonical.crop.frame, canonical.face, size=canonical.size)
    assert relit.canonical is not None
    (x, y, width, _), (left, top, whole, _) = relit.box, canonical.box
    zoom = canonical.shape[1] / whole
    scale = zoom * width / relit.shape[1]
    place = np.column_stack([scale * np.eye(2), zoom * np.array([x - left, y - top])])
    place[:, 2] += (scale - 1) / 2
    size = canonical.shape[::-1]
    return Cutout(*(cv2.warpAffine(a, place, size) for a in (relit.canonical, relit.coverage)))


def difference(first: Cutout, second: Cutout) -> Cutout:
    """Draw where two frontal faces differ, from black through red to yellow.

    The faces are first made equally bright.
    """
    both = np.minimum(first.coverage, second.coverage)
    a, b = (
        cv2.GaussianBlur(each.pixels.astype(np.float32), (0, 0), 1.5) for each in (first, second)
    )
    a, b = (each * 128 / max(np.average(each.mean(axis=2), weights=both), 1) for each in (a, b))
    levels = cv2.convertScaleAbs(abs(a - b).mean(axis=2), alpha=255 / _FULL_DIFFERENCE)
    return Cutout(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1].copy(), both)


def face_mesh(canonical: CanonicalFace) -> SurfaceMesh:
    """The cleaned surface as the camera sees it, in its canonical colours or else in grey."""
    colors = canonical.canonical
    if colors is None:
        colors = pictures.light_picture(0.03 + 0.7 * canonical.normals[..., 2] ** 2)
    size = canonical.crop.shape_at(_MESH_SIDE)[::-1]
    points, colors, coverage = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA)
        for each in (canonical.points_mm, colors, canonical.coverage)
    )
    return SurfaceMesh.of(points, colors, coverage > 0.99)
