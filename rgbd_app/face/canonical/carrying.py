"""A canonical face carried on to the next frames of video, at a fraction of the cost of a fit.

Each frame's own pixels are shown. What was done to them at the fit moves with the head.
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
from rgbd_app.imaging.grid_surface import Drawing
from rgbd_app.imaging.holes import fill_holes

_COARSER = 6  # the head's motion is found on pixels this many times as large
_SOME_VERTICES = np.s_[::4, ::4]
_CLEARLY = 12  # pixel values, which is more than noise


class Carrier:
    """What a fit did to the pixels, as a gain and an offset for each."""

    def __init__(self, fitted: CanonicalFace) -> None:
        self.fitted = fitted

    def to(self, frame: Frame, face: Face) -> "Carried":
        head = self.fitted.crop.head.following(self.fitted.face, face)
        return Carried(self, face, Crop.of(face.as_seen(frame), face, head))

    def ready(self, frontal: bool) -> "Carrier":
        """Itself, with the costly work done that the first pictures would otherwise wait for."""
        _ = self.fitted.coverage, self.normals, None if self.fitted.estimated else self.depth
        if self.fitted.crop.color is not None:
            _ = self.canonical, self.background
            _ = self.frontal if frontal and not self.fitted.why_no_frontal else None
        return self

    @cached_property
    def canonical(self) -> tuple[np.ndarray, np.ndarray]:
        fitted = self.fitted
        assert fitted.canonical is not None and fitted.filled is not None
        return _gain_and_offset(self.color, fitted.canonical, fitted.filled)

    @cached_property
    def color(self) -> np.ndarray:
        return self.fitted.crop.mended_at(self.fitted.size)

    @cached_property
    def background(self) -> np.ndarray:
        """RGB uint8, and coarse: what is around the person, continued behind them."""
        coarse = np.s_[::3, ::3]
        around = cv2.dilate(self.fitted.coverage, np.ones((7, 7), np.uint8)) == 0
        return cv2.convertScaleAbs(fill_holes(self.color[coarse], around[coarse]))

    @cached_property
    def depth(self) -> np.ndarray:
        return pictures.depth_picture(self.fitted.points_mm[..., 2], *self.fitted.depth_range_mm)

    @cached_property
    def frontal(self) -> tuple[np.ndarray, np.ndarray]:
        fitted = self.fitted
        assert fitted.frontal is not None
        own = self._front.show((1 - fitted.head.filled) * (head_model().bust == 1))
        kept = 1 - cv2.erode(own * self._front.mask, np.ones((3, 3), np.uint8))
        return _gain_and_offset(self.turned_to_front(fitted.crop), fitted.frontal, kept)

    @cached_property
    def normals(self) -> np.ndarray:
        return pictures.normals_picture(self.fitted.normals)

    def turned_to_front(self, crop: Crop) -> np.ndarray:
        size, whole = self.fitted.size, replace(crop.head, shape_mm=self.fitted.head.shape_mm)
        pixels = crop.camera_at(size).project(whole.points_mm).astype(np.float32)
        return sample(crop.mended_at(size), self._front.show(pixels))

    @cached_property
    def _front(self) -> Drawing:
        return self.fitted.head.drawing(self.fitted.size)


@dataclass(frozen=True, eq=False)
class Carried:
    """The pictures of a later frame, as RGB uint8 on the backdrop."""

    carrier: Carrier
    face: Face
    crop: Crop

    @cached_property
    def depth_range_mm(self) -> tuple[float, float]:
        near, far = self.carrier.fitted.depth_range_mm
        moved = round(self._farther_mm, -1)
        return near + moved, far + moved

    @property
    def why_no_frontal(self) -> str | None:
        return self.carrier.fitted.why_no_frontal

    @property
    def frontal(self) -> np.ndarray | None:
        if self.why_no_frontal:
            return None
        return _applied(self.carrier.turned_to_front(self.crop), *self.carrier.frontal)

    def picture(self, step: Step) -> np.ndarray | None:
        """Depth, normals or canonical."""
        fitted = self.carrier.fitted
        if step is Step.DEPTH and not fitted.estimated:
            image = self._moved(self.carrier.depth)  # its scale moves with the head
        elif step is Step.NORMALS:
            turn = self.crop.head.to_viewer @ fitted.crop.head.to_viewer.T
            about_grey = np.column_stack([turn, 127.5 * (1 - turn.sum(axis=1))])
            image = cv2.transform(self._moved(self.carrier.normals), about_grey)
        elif step is Step.CANONICAL and fitted.canonical is not None:
            gain, offset = map(self._moved, self.carrier.canonical)
            image = _applied(self._color, gain, offset)
        else:
            return None
        return pictures.on_backdrop(image, self._coverage)

    @cached_property
    def _coverage(self) -> np.ndarray:
        """The fit's outline, less what now shows the background, as where an ear was."""
        coverage = self._moved(self.carrier.fitted.coverage)
        if self.crop.color is None or self.face.mesh is None:
            return coverage
        background = cv2.resize(self.carrier.background, coverage.shape[::-1])
        own, other = (
            cv2.cvtColor(cv2.absdiff(self._color, expected), cv2.COLOR_RGB2GRAY)
            for expected in (self._moved(self.carrier.color), background)
        )
        is_background = (cv2.subtract(own, other) > _CLEARLY).view(np.uint8)
        scale = self.carrier.fitted.size / max(self.crop.box.width, self.crop.box.height)
        mesh = (self.face.mesh[:, :2] - self.crop.box[:2]) * scale
        cv2.fillConvexPoly(is_background, cv2.convexHull(mesh.astype(np.int32)), 0)
        cut = cv2.dilate(is_background, np.ones((3, 3), np.uint8)).astype(np.float32)
        return coverage * (1 - blurred(cut, 0.8))

    @cached_property
    def _color(self) -> np.ndarray:
        return self.crop.mended_at(self.carrier.fitted.size)

    @cached_property
    def _farther_mm(self) -> float:
        now, then = self.crop.head.pose, self.carrier.fitted.crop.head.pose
        return float(now.translation_mm[2] - then.translation_mm[2])

    def _moved(self, image: np.ndarray) -> np.ndarray:
        return sample(image, self._origins)

    @cached_property
    def _origins(self) -> np.ndarray:
        """For each pixel, where it was at the fit. Beyond the head, the motion is continued."""
        fitted, crop = self.carrier.fitted, self.crop
        points, coarse = crop.head.points_mm[_SOME_VERTICES], fitted.size // _COARSER
        then = fitted.camera.project(fitted.crop.head.points_mm[_SOME_VERTICES])
        motion = (then - crop.camera_at(fitted.size).project(points)).astype(np.float32)
        pixels = crop.camera_at(coarse).project(points)
        drawing = Drawing.of(pixels, points[..., 2], crop.shape_at(coarse))
        rows, columns = shape = crop.shape_at(fitted.size)
        origins = resized(fill_holes(drawing.show(motion), drawing.mask), shape)
        origins[..., 0] += np.arange(columns, dtype=np.float32)
        origins[..., 1] += np.arange(rows, dtype=np.float32)[:, None]
        return origins


def _gain_and_offset(
    before: np.ndarray, after: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Such that `after` is `before` · gain + offset. Where `kept` is 1 it is all offset."""
    before, after = before.astype(np.float32), after.astype(np.float32)
    gain = (blurred(after, 2) + 4) / (blurred(before, 2) + 4) * cv2.merge([1 - kept] * 3)
    return gain, after - before * gain


def _applied(color: np.ndarray, gain: np.ndarray, offset: np.ndarray) -> np.ndarray:
    return cv2.add(cv2.multiply(color, gain, dtype=cv2.CV_32F), offset, dtype=cv2.CV_8U)
