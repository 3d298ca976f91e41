"""Canonical faces for video, at a fraction of the cost of fitting every frame.

Only a keyframe is fitted. Its correction is warped to follow the head, and is applied to each later
frame's own pixels.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.crop import Crop, resized
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.face import Face
from rgbd_app.imaging import pictures
from rgbd_app.imaging.arrays import blurred, sample
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.grid_surface import Rendering
from rgbd_app.imaging.holes import fill_holes

_COARSER = 6  # the head's motion is found on pixels this many times as large
_SOME_VERTICES = np.s_[::4, ::4]
# A difference of more than this many pixel values is not put down to the camera's noise.
_NOISE = 12


class Keyframe:
    """A fitted frame, whose correction is kept as a gain and an offset for each pixel."""

    def __init__(self, fitted: CanonicalFace) -> None:
        self.fitted = fitted

    def warp_to(self, frame: Frame, face: Face) -> "WarpedFace":
        """Follow the head to `face` in a later frame."""
        head = self.fitted.crop.head.following(self.fitted.face, face)
        return WarpedFace(self, face, Crop.of(face.as_seen(frame), face, head))

    def precompute(self, frontal: bool) -> "Keyframe":
        """Do the costly work now, so that the next frame need not wait for it. Return self."""
        _ = self.fitted.coverage, self.normals  # reading a cached property computes it
        if not self.fitted.estimated:
            _ = self.depth
        if self.fitted.crop.color is not None:
            _ = self.canonical, self.background
            if frontal and not self.fitted.why_no_frontal:
                _ = self.frontal
        return self

    @cached_property
    def canonical(self) -> tuple[np.ndarray, np.ndarray]:
        """The gain and offset that turn the captured colour into the canonical face."""
        fitted = self.fitted
        assert fitted.canonical is not None and fitted.filled is not None
        return _gain_and_offset(self.color, fitted.canonical, fitted.filled)

    @cached_property
    def color(self) -> np.ndarray:
        return self.fitted.crop.inpainted_at(self.fitted.size)

    @cached_property
    def background(self) -> np.ndarray:
        """A coarse RGB uint8 picture of the background, filled in behind the person."""
        coarse = np.s_[::3, ::3]
        around = cv2.dilate(self.fitted.coverage, np.ones((7, 7), np.uint8)) == 0
        return cv2.convertScaleAbs(fill_holes(self.color[coarse], around[coarse]))

    @cached_property
    def depth(self) -> np.ndarray:
        return pictures.depth_picture(self.fitted.points_mm[..., 2], *self.fitted.depth_range_mm)

    @cached_property
    def frontal(self) -> tuple[np.ndarray, np.ndarray]:
        """The gain and offset that turn the result of `turned_to_front` into the frontal face."""
        fitted = self.fitted
        assert fitted.frontal is not None
        own = self._front.interpolate((1 - fitted.head.filled) * (head_model().bust == 1))
        frozen = 1 - cv2.erode(own * self._front.mask, np.ones((3, 3), np.uint8))
        return _gain_and_offset(self.turned_to_front(fitted.crop), fitted.frontal, frozen)

    @cached_property
    def normals(self) -> np.ndarray:
        return pictures.normals_picture(self.fitted.normals)

    def turned_to_front(self, crop: Crop) -> np.ndarray:
        size, whole = self.fitted.size, replace(crop.head, shape_mm=self.fitted.head.shape_mm)
        pixels = crop.camera_at(size).project(whole.points_mm).astype(np.float32)
        return sample(crop.inpainted_at(size), self._front.interpolate(pixels))

    @cached_property
    def _front(self) -> Rendering:
        return self.fitted.head.rendering(self.fitted.size)


@dataclass(frozen=True, eq=False)
class WarpedFace:
    """The pictures of a later frame, as RGB uint8 on the backdrop."""

    keyframe: Keyframe
    face: Face
    crop: Crop

    @cached_property
    def depth_range_mm(self) -> tuple[float, float]:
        near, far = self.keyframe.fitted.depth_range_mm
        moved = round(self._farther_mm, -1)
        return near + moved, far + moved

    @property
    def why_no_frontal(self) -> str | None:
        return self.keyframe.fitted.why_no_frontal

    @property
    def frontal(self) -> np.ndarray | None:
        if self.why_no_frontal:
            return None
        return _applied(self.keyframe.turned_to_front(self.crop), *self.keyframe.frontal)

    def picture(self, step: Step) -> np.ndarray | None:
        """Return the depth, normals or canonical picture, or None if there is none."""
        fitted = self.keyframe.fitted
        if step is Step.DEPTH and not fitted.estimated:
            image = self._warped(self.keyframe.depth)  # its scale moves with the head
        elif step is Step.NORMALS:
            turn = self.crop.head.to_viewer @ fitted.crop.head.to_viewer.T
            about_grey = np.column_stack([turn, 127.5 * (1 - turn.sum(axis=1))])
            image = cv2.transform(self._warped(self.keyframe.normals), about_grey)
        elif step is Step.CANONICAL and fitted.canonical is not None:
            gain, offset = map(self._warped, self.keyframe.canonical)
            image = _applied(self._color, gain, offset)
        else:
            return None
        return pictures.on_backdrop(image, self._coverage)

    @cached_property
    def _coverage(self) -> np.ndarray:
        """The keyframe's warped coverage, less the pixels that now look like the background."""
        coverage = self._warped(self.keyframe.fitted.coverage)
        if self.crop.color is None or self.face.mesh is None:
            return coverage
        background = cv2.resize(self.keyframe.background, coverage.shape[::-1])
        own, other = (
            cv2.cvtColor(cv2.absdiff(self._color, expected), cv2.COLOR_RGB2GRAY)
            for expected in (self._warped(self.keyframe.color), background)
        )
        is_background = (cv2.subtract(own, other) > _NOISE).view(np.uint8)
        scale = self.keyframe.fitted.size / max(self.crop.box.width, self.crop.box.height)
        mesh = (self.face.mesh[:, :2] - self.crop.box[:2]) * scale
        cv2.fillConvexPoly(is_background, cv2.convexHull(mesh.astype(np.int32)), 0)
        cut = cv2.dilate(is_background, np.ones((3, 3), np.uint8)).astype(np.float32)
        return coverage * (1 - blurred(cut, 0.8))

    @cached_property
    def _color(self) -> np.ndarray:
        return self.crop.inpainted_at(self.keyframe.fitted.size)

    @cached_property
    def _farther_mm(self) -> float:
        now, then = self.crop.head.pose, self.keyframe.fitted.crop.head.pose
        return float(now.translation_mm[2] - then.translation_mm[2])

    def _warped(self, image: np.ndarray) -> np.ndarray:
        return sample(image, self._source_pixels)

    @cached_property
    def _source_pixels(self) -> np.ndarray:
        """Where each pixel was in the keyframe. The motion is extended beyond the head."""
        fitted, crop = self.keyframe.fitted, self.crop
        points, coarse = crop.head.points_mm[_SOME_VERTICES], fitted.size // _COARSER
        then = fitted.camera.project(fitted.crop.head.points_mm[_SOME_VERTICES])
        motion = (then - crop.camera_at(fitted.size).project(points)).astype(np.float32)
        pixels = crop.camera_at(coarse).project(points)
        rendering = Rendering.of(pixels, points[..., 2], crop.shape_at(coarse))
        rows, columns = shape = crop.shape_at(fitted.size)
        sources = resized(fill_holes(rendering.interpolate(motion), rendering.mask), shape)
        sources[..., 0] += np.arange(columns, dtype=np.float32)
        sources[..., 1] += np.arange(rows, dtype=np.float32)[:, None]
        return sources


def _gain_and_offset(
    before: np.ndarray, after: np.ndarray, frozen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a gain and an offset such that `after` = `before` · gain + offset.

    Where `frozen` is 1 the gain is 0, so later frames show the keyframe's pixels there.
    """
    before, after = before.astype(np.float32), after.astype(np.float32)
    gain = (blurred(after, 2) + 4) / (blurred(before, 2) + 4) * cv2.merge([1 - frozen] * 3)
    return gain, after - before * gain


def _applied(color: np.ndarray, gain: np.ndarray, offset: np.ndarray) -> np.ndarray:
    return cv2.add(cv2.multiply(color, gain, dtype=cv2.CV_32F), offset, dtype=cv2.CV_8U)
