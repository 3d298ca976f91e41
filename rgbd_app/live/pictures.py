"""What the Live workspace shows beside the colour image, made off the Qt thread."""

from concurrent.futures import Executor, Future
from dataclasses import dataclass

import numpy as np

from rgbd_app.face.canonical.canonical_face import CanonicalFace, canonical_face
from rgbd_app.face.canonical.carrying import Carried, Carrier
from rgbd_app.face.canonical.crop import resized
from rgbd_app.face.canonical.fitting import FittedHead
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.face import Face
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.pictures import depth_picture, depth_range

_SCENE_WIDTH = 640  # no depth sensor resolves much more, whatever grid it is registered to
_TILE_WIDTH = 240
_FACE_SIZE = 168
_SOONEST_FIT, _LATEST_FIT = 12, 30  # frames after the last: of a face that has changed, or not
_TURN_DEGREES = 8
_SAME_PLACE = 0.3  # overlap of boxes
_LOOK_SHAPE, _RELIEF_MM = (12, 12), 40.0
_CHANGED_LOOK, _ANOTHER_LOOK = 0.05, 0.12


@dataclass(frozen=True, eq=False)
class DepthPicture:
    """RGB uint8, with the distances at the two ends of its colour scale."""

    pixels: np.ndarray
    range_mm: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Pictures:
    """`scene` is the whole frame's depth. `depth` is the face's, or with no face the frame's.

    estimated: the face has no depth, so its normals are a guess from the colour.
    """

    scene: DepthPicture | None = None
    depth: DepthPicture | None = None
    normals: np.ndarray | None = None
    canonical: np.ndarray | None = None
    estimated: bool = False


class PictureMaker:
    """Makes the pictures of one source's frames, in order. Not thread-safe.

    The head and its light are fitted now and then, and moved with the face in between. A fit takes
    longer than a frame lasts, so with a `fitter` only a new face or a new light waits for one.
    """

    def __init__(self, fitter: Executor | None = None) -> None:
        self._fitter = fitter
        self._carrier: Carrier | None = None
        self._coming: Future[Carrier] | None = None
        self._look = self._fitted_look = np.zeros(0, np.float32)
        self._face: Face | None = None
        self._age = 0

    def make(
        self, frame: Frame, face: Face | None, *, scene_depth: bool, frontal: bool = False
    ) -> Pictures:
        """The whole frame's depth is drawn only if it is asked for, or there is no colour."""
        scene = whole = None
        if frame.depth_mm is not None and (scene_depth or frame.color is None):
            scene = _whole(frame.depth_mm, _SCENE_WIDTH)
        if frame.depth_mm is not None and (face is None or face.pose is None):
            whole = scene or _whole(frame.depth_mm, _TILE_WIDTH)
        if face is None:
            self._face = self._carrier = self._coming = None
            return Pictures(scene, whole)
        canonical = self._follow(frame, face, frontal)
        depth = canonical.picture(Step.DEPTH)
        has_frontal = frontal and canonical.crop.color is not None
        return Pictures(
            scene,
            whole if depth is None else DepthPicture(depth, canonical.depth_range_mm),
            canonical.picture(Step.NORMALS),
            canonical.frontal if has_frontal else canonical.picture(Step.CANONICAL),
            canonical.crop.head.estimated,
        )

    def _follow(self, frame: Frame, face: Face, frontal: bool) -> CanonicalFace | Carried:
        before, look_before = self._face, self._look
        self._face, self._look, self._age = face, _look(frame, face), self._age + 1
        is_steady = (
            before is not None
            and before.use is face.use
            and face.box.overlap(before.box) > _SAME_PLACE
            and abs(self._look - look_before).mean() < _ANOTHER_LOOK
        )
        start = None
        if is_steady and self._carrier:
            if self._coming and self._coming.done():
                coming, self._coming = self._coming, None
                self._carrier = coming.result()
            fitted = self._carrier.fitted
            if self._coming or not self._is_due(fitted.face, face):
                return self._carrier.to(frame, face)
            start = fitted.crop.head.following(fitted.face, face)
        self._fitted_look, self._age = self._look, 0
        if start and self._carrier and self._fitter:
            self._coming = self._fitter.submit(lambda: _fit(frame, face, start).ready(frontal))
            return self._carrier.to(frame, face)
        self._carrier, self._coming = _fit(frame, face, start), None
        return self._carrier.fitted

    def _is_due(self, fitted: Face, face: Face) -> bool:
        change = abs(self._look - self._fitted_look).mean()
        turn = abs(np.subtract(face.angles, fitted.angles)).max()
        has_changed = change > _CHANGED_LOOK or turn > _TURN_DEGREES
        return self._age >= (_SOONEST_FIT if has_changed else _LATEST_FIT)


def _fit(frame: Frame, face: Face, start: FittedHead | None) -> Carrier:
    return Carrier(canonical_face(frame, face, size=_FACE_SIZE, start=start))


def _look(frame: Frame, face: Face) -> np.ndarray:
    """A thumbnail, in shares of its level or its relief, that shows a new light or person."""
    part = face.box.grown(0.8).slices(frame.shape)
    picture = frame.infrared if face.in_infrared else frame.color
    if picture is not None and face.mesh is not None:
        small = resized(picture[part], _LOOK_SHAPE).astype(np.float32)
        return small / max(small.mean(), 1)
    if frame.depth_mm is None or face.pose is None:
        return np.zeros(_LOOK_SHAPE, np.float32)
    small = resized(frame.depth_mm[part], _LOOK_SHAPE) - face.pose.translation_mm[2]
    return small.clip(-_RELIEF_MM, _RELIEF_MM) / _RELIEF_MM


def _whole(depth_mm: np.ndarray, width: int) -> DepthPicture:
    step = max(depth_mm.shape[1] // width, 1)
    depth_mm = np.ascontiguousarray(depth_mm[::step, ::step])
    range_mm = depth_range(depth_mm)
    return DepthPicture(depth_picture(depth_mm, *range_mm), range_mm)
