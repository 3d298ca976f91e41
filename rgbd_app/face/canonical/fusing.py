"""One textured head from several views of a person, or from the frames of a video."""

from collections.abc import Iterable
from itertools import chain

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.textured_head import TexturedHead
from rgbd_app.imaging.arrays import blurred
from rgbd_app.imaging.depth_fusion import load_open3d
from rgbd_app.imaging.grid_surface import grid_normals, subdivided

_POSE_STEP = 15  # views are grouped by yaw and pitch, in steps of this many degrees
_VIEWS_PER_POSE = 4
_MATCH_MM = 8.0  # ICP pairs points within this distance, as the fits already agree that well
_SHARPNESS = 4  # the power of the weights for albedo: the best view of each part should prevail


class HeadViews:
    """Gathers views of one person. Only a few of each pose are kept, so a video may be long."""

    def __init__(self) -> None:
        self._by_pose: dict[tuple[int, int], list[tuple[float, TexturedHead]]] = {}
        self.shows_face = False  # at least one view shows enough for a frontal face

    def add(self, canonical: CanonicalFace) -> None:
        self.shows_face |= canonical.why_no_frontal is None
        yaw, pitch, _ = canonical.face.angles
        kept = self._by_pose.setdefault((round(yaw / _POSE_STEP), round(pitch / _POSE_STEP)), [])
        if len(kept) < _VIEWS_PER_POSE:
            kept.append((float(np.hypot(yaw, pitch)), canonical.head))

    def fused(self) -> TexturedHead:
        if not self.shows_face:
            raise InputError("No view shows enough of a face for a head; give one from the front.")
        views = sorted(chain(*self._by_pose.values()), key=lambda view: view[0])
        return _fused([head for _, head in views])


def fuse_heads(faces: Iterable[CanonicalFace]) -> TexturedHead:
    """Make one head from several faces of one person.

    Each part of the head comes from the views that saw it best.
    """
    views = HeadViews()
    for face in faces:
        views.add(face)
    return views.fused()


def _fused(heads: list[TexturedHead]) -> TexturedHead:
    """Align the heads with the first and average them, in its exposure and colour."""
    size = float(np.mean([head.size for head in heads]))
    shapes = [head.shape_mm * np.float32(size / head.size) for head in heads]
    shapes[1:] = [_aligned(shape, shapes[0]) for shape in shapes[1:]]
    shares = [blurred(head.weight, 3)[..., None] + 0.02 for head in heads]
    shape = sum(a * b for a, b in zip(shapes, shares, strict=True)) / np.sum(shares, axis=0)
    colored = [head for head in heads if head.seen is not None]
    weight = np.max([head.weight for head in colored or heads], axis=0)
    return TexturedHead(shape, size, _blended(colored) if colored else None, weight, len(heads))


def _aligned(shape_mm: np.ndarray, reference_mm: np.ndarray) -> np.ndarray:
    """Align a shape by Open3D's ICP on the face above the jaw, which expression hardly moves."""
    open3d = load_open3d()
    model, icp = head_model(), open3d.pipelines.registration
    rigid, vectors = model.face * (1 - model.jaw) > 0.5, open3d.utility.Vector3dVector
    moving, fixed = (
        open3d.geometry.PointCloud(vectors(each[rigid].astype(float)))
        for each in (shape_mm, reference_mm)
    )
    fixed.normals = vectors(grid_normals(reference_mm)[rigid].astype(float))
    method = icp.TransformationEstimationPointToPlane()
    fit = icp.registration_icp(moving, fixed, _MATCH_MM, np.eye(4), method)
    return cv2.transform(shape_mm, fit.transformation[:3])


def _blended(heads: list[TexturedHead]) -> np.ndarray:
    """Average the heads' albedos, after matching each one's skin colour to the first's."""
    first, model = heads[0], head_model()
    assert first.seen is not None
    step = (len(first.seen) - 1) // (len(first.weight) - 1)
    total, count = np.zeros_like(first.seen), np.float32(0)
    for head in heads:
        assert head.seen is not None
        seen = cv2.resize(head.seen, first.seen.shape[1::-1])
        shared = (model.skin * head.weight * first.weight)[..., None]
        wanted, own = ((a[::step, ::step] * shared).sum((0, 1)) + 1 for a in (first.seen, seen))
        # Eyes and mouths differ from view to view, and a mixture of them looks like neither.
        share = head.weight**_SHARPNESS * (1 + 50 * blurred(model.features, 1.5) * (head is first))
        share = subdivided(blurred(share, 1) * head.weight + 1e-9, step)[..., None]
        total, count = total + seen * (wanted / own) * share, count + share
    return total / count
