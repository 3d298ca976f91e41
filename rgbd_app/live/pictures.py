"""What the Live workspace shows beside the colour image, made off the Qt thread."""

from concurrent.futures import Executor, Future
from dataclasses import dataclass

import numpy as np

from rgbd_app.face.canonical.canonical_face import CanonicalFace, canonical_face
from rgbd_app.face.canonical.keyframe import Keyframe, WarpedFace
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.face import Face
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.pictures import depth_picture, depth_range

_SCENE_WIDTH = 640  # no depth sensor resolves much more, whatever grid it is registered to
_TILE_WIDTH = 240
_FACE_SIZE = 168
_SOONEST_FIT_S = 0.4  # the time between fits of a head that has turned
_LATEST_FIT_S = 1.0  # the time between fits of a head that keeps still
_TURNED_DEGREES = 6
_FARTHEST_DEGREES = 20  # a fit shows too little of a head that has turned farther from it


@dataclass(frozen=True, eq=False)
class DepthPicture:
    """Depth drawn as RGB uint8, with the distances at the two ends of its colour scale."""

    pixels: np.ndarray
    range_mm: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Pictures:
    """The pictures that are made from one frame.

    scene: the whole frame's depth.
    depth: the face's depth or, if there is no face, the frame's.
    estimated: whether the face has no depth, so that its normals are estimated from colour.
    is_fitting: whether there is a face whose head has not been fitted yet.
    why_no_frontal: why there is no frontal face, if `canonical` was meant to be one.
    """

    scene: DepthPicture | None = None
    depth: DepthPicture | None = None
    normals: np.ndarray | None = None
    canonical: np.ndarray | None = None
    estimated: bool = False
    is_fitting: bool = False
    why_no_frontal: str | None = None


class PictureMaker:
    """Makes the pictures of one source's frames, in order. Not thread-safe.

    The head and its light are fitted now and then, and moved with the face in between. A fit takes
    longer than a frame lasts, so in video it is left to the `fitter`, if there is one.
    """

    def __init__(self, fitter: Executor | None = None) -> None:
        self._fitter = fitter
        self._keyframe: Keyframe | None = None
        self._next_fit: Future[Keyframe] | None = None
        self._fitted_for: tuple[int | None, Use, bool] | None = None
        self._fitted_at = 0.0

    def make(
        self,
        frame: Frame,
        face: Face | None,
        *,
        scene_depth: bool,
        frontal: bool = False,
        track: int | None = None,
        time_s: float | None = None,
    ) -> Pictures:
        """Make one frame's pictures. `scene` is drawn only on request, or if there is no colour.

        track: the number of the face's track. A fit is never reused for another track.
        time_s: the frame's time in its video. A frame with no time is a still, and waits for its
            fit.
        """
        scene = whole = None
        if frame.depth_mm is not None and (scene_depth or frame.color is None):
            scene = _frame_depth(frame.depth_mm, _SCENE_WIDTH)
        if face is None:
            self._forget()
        canonical = self._follow(frame, face, frontal, track, time_s) if face else None
        if frame.depth_mm is not None and (canonical is None or canonical.crop.head.estimated):
            whole = scene or _frame_depth(frame.depth_mm, _TILE_WIDTH)
        if canonical is None:
            return Pictures(scene, whole, is_fitting=face is not None)
        depth = canonical.picture(Step.DEPTH)
        has_frontal = frontal and canonical.crop.color is not None
        return Pictures(
            scene,
            whole if depth is None else DepthPicture(depth, canonical.depth_range_mm),
            canonical.picture(Step.NORMALS),
            canonical.frontal if has_frontal else canonical.picture(Step.CANONICAL),
            canonical.crop.head.estimated,
            why_no_frontal=canonical.why_no_frontal if has_frontal else None,
        )

    def _forget(self) -> None:
        if self._next_fit:
            self._next_fit.cancel()
        self._keyframe = self._next_fit = None

    def _follow(
        self, frame: Frame, face: Face, frontal: bool, track: int | None, time_s: float | None
    ) -> CanonicalFace | WarpedFace | None:
        if time_s is None or (track, face.use, frontal) != self._fitted_for:
            self._forget()
        self._fitted_for = track, face.use, frontal
        if self._next_fit and self._next_fit.done():
            finished, self._next_fit = self._next_fit, None
            self._keyframe = finished.result()
        if time_s is None:
            return _fit(frame, face, None).fitted
        if not self._next_fit and self._is_due(face, time_s):
            self._fitted_at, before = time_s, self._keyframe
            if self._fitter:
                self._next_fit = self._fitter.submit(
                    lambda: _fit(frame, face, before).precompute(frontal)
                )
            else:
                self._keyframe = _fit(frame, face, before)
        if self._keyframe and _turn(self._keyframe, face) <= _FARTHEST_DEGREES:
            return self._keyframe.warp_to(frame, face)
        return None

    def _is_due(self, face: Face, time_s: float) -> bool:
        if not self._keyframe:
            return True
        turn = _turn(self._keyframe, face)
        if turn > _FARTHEST_DEGREES:
            return True
        wait_s = _SOONEST_FIT_S if turn > _TURNED_DEGREES else _LATEST_FIT_S
        return not 0 <= time_s - self._fitted_at < wait_s


def _fit(frame: Frame, face: Face, before: Keyframe | None) -> Keyframe:
    start = before.fitted.crop.head.following(before.fitted.face, face) if before else None
    return Keyframe(canonical_face(frame, face, size=_FACE_SIZE, start=start))


def _turn(keyframe: Keyframe, face: Face) -> float:
    """Return the degrees of yaw or pitch since the fit. Roll hides nothing, so it is left out."""
    then, now = keyframe.fitted.face.angles, face.angles
    return max(abs(now.yaw - then.yaw), abs(now.pitch - then.pitch))


def _frame_depth(depth_mm: np.ndarray, width: int) -> DepthPicture:
    step = max(depth_mm.shape[1] // width, 1)
    depth_mm = np.ascontiguousarray(depth_mm[::step, ::step])
    range_mm = depth_range(depth_mm)
    return DepthPicture(depth_picture(depth_mm, *range_mm), range_mm)
