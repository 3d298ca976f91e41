"""The paper's canonical face: nine lights on the measured normals (S²CDL, eq. 2–4).

Stored models were trained on these pictures, so their pixels must not change.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.face import Face, Pose
from rgbd_app.imaging import relighting
from rgbd_app.imaging.camera import Camera, point_map
from rgbd_app.imaging.frame import Box, Frame
from rgbd_app.imaging.holes import fill_holes, fill_shadows
from rgbd_app.imaging.normals import smooth_depth, surface_normals
from rgbd_app.imaging.pictures import GAMMA

# The crop's side is this multiple of the face's longer side.
_CROP = 1.6
_GRID = 88  # shape and light are worked out on this many pixels a side: about 3 mm each
_HEAD_MM = (-100.0, 130.0)  # depth from the face's origin that still belongs to the head
_SKIN_ALBEDO = 0.68  # the albedo that skin is exposed to, since eq. 3 leaves the scale open
_BRIGHTEST_SKIN = 225  # the exposure is cut until the skin is below this pixel value
# Skin is brightened by this factor at most, or dark skin would be taken for dim light.
_MOST_EXPOSURE = 1.35
_GRAZING = 0.15  # the least light that a surface is given, as a room's walls would give it
_GAIN_BLUR = 1.8  # grid pixels: finer changes of gain are depth noise, and show as blotches
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Step(StrEnum):
    """The steps from a capture to its canonical face, in order."""

    COLOR = "color"
    DEPTH = "depth"
    NORMALS = "normals"
    SHADING = "shading"
    ALBEDO = "albedo"
    CANONICAL = "canonical"


@dataclass(frozen=True, eq=False)
class RelitFace:
    """The paper's version of a face, as images of one `shape` that show `box`.

    Images are worked out when first asked for. Those that need colour are None without it.
    light_weights: the nine α of eq. 2.
    """

    box: Box
    shape: tuple[int, int]
    color: np.ndarray | None
    light_weights: np.ndarray | None
    _surface: "_Surface"
    _skin_values: np.ndarray | None = None

    @cached_property
    def normals(self) -> np.ndarray:
        """Unit vectors: x right, y up, z towards the camera."""
        normals = self._enlarged(self._surface.normals)
        return normals / np.sqrt(cv2.transform(normals * normals, np.ones((1, 3))))[..., None]

    @cached_property
    def coverage(self) -> np.ndarray:
        """How much of each pixel is head and shoulders, from 0 to 1."""
        return np.clip(self._enlarged(self._surface.coverage) * 3.6 - 2.5, 0, 1)

    @cached_property
    def mask(self) -> np.ndarray:
        return self.coverage > 0

    @cached_property
    def albedo(self) -> np.ndarray | None:
        """The colour with the shading divided out (eq. 3), as RGB uint8."""
        return None if self.color is None else self._scaled(self._gain(1 / self._shading))

    @cached_property
    def canonical(self) -> np.ndarray | None:
        """The albedo under one frontal light (eq. 4), as RGB uint8."""
        return None if self.color is None else self._scaled(self._canonical_gain)

    def relit_frame(self, frame: Frame) -> Frame:
        """Return `frame`, which this face was made from, with the canonical face pasted in."""
        if frame.color is None or self.canonical is None:
            return frame
        x, y, width, height = map(int, self.box)
        color = frame.color.copy()
        color[y : y + height, x : x + width] = _resized(self.canonical, (height, width))
        return replace(frame, color=color, color_jpeg=None)

    @cached_property
    def _shading(self) -> np.ndarray:
        assert self.light_weights is not None
        shading = relighting.shade(self._surface.normals, self.light_weights)
        return relighting.floored(shading, self._surface.skin)

    @cached_property
    def _canonical_gain(self) -> np.ndarray:
        return self._gain(self._lit(relighting.FRONTAL) / self._shading)

    def _lit(self, light: np.ndarray) -> np.ndarray:
        return _GRAZING + (1 - _GRAZING) * relighting.lambert(self._surface.normals, light)

    def _gain(self, of_light: np.ndarray) -> np.ndarray:
        """The smooth factor on pixel values that multiplies their light by `of_light`."""
        # Where the surface turns away or ends, normals are unreliable: continue the gain there.
        gain = fill_holes((_SKIN_ALBEDO * of_light) ** (1 / GAMMA), self._surface.reliability)
        gain = cv2.GaussianBlur(gain, (0, 0), _GAIN_BLUR)
        assert self._skin_values is not None
        limit = min(_BRIGHTEST_SKIN, _MOST_EXPOSURE * _brightest(self._skin_values))
        return gain * (limit / max(limit, _brightest(self._skin_values * gain[self._surface.skin])))

    def _scaled(self, gain: np.ndarray) -> np.ndarray:
        assert self.color is not None
        return cv2.multiply(self.color, cv2.merge([self._enlarged(gain)] * 3), dtype=cv2.CV_8U)

    def _enlarged(self, image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, self.shape[::-1])


@dataclass(frozen=True, eq=False)
class _Surface:
    """The head's shape on the working grid. `skin` is where the light is fitted."""

    normals: np.ndarray
    coverage: np.ndarray
    reliability: np.ndarray
    skin: np.ndarray


def relight(frame: Frame, face: Face, *, size: int = 192) -> RelitFace:
    """Relight a face that has depth. `size` is the longer side of the images, in pixels."""
    if frame.depth_mm is None or face.pose is None or face.camera is None:
        raise InputError("This face has no depth, so it cannot be relit; use a capture with depth.")
    rows, columns = head_box(face).slices(frame.shape)
    box = Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
    grid, shape = _scaled_shape(box, _GRID), _scaled_shape(box, size)
    camera = face.camera.cropped(box.x, box.y).scaled(_GRID / max(box.width, box.height))
    surface = _surface(frame.depth_mm[rows, columns], grid, camera, face.pose)
    if frame.color is None or face.mesh is None:
        return RelitFace(box, shape, None, None, surface)
    color = fill_shadows(_at_most(frame.color[rows, columns], size))
    # The brightest channel, red as a rule, so that the exposure of the result does not clip it.
    values = _resized(color, grid)[surface.skin].max(axis=1)
    weights = relighting.fit_light((values / 255) ** GAMMA, surface.normals[surface.skin])
    return RelitFace(box, shape, _resized(color, shape), weights, surface, values)


def head_box(face: Face) -> Box:
    """The square that holds the face's head, hair included."""
    (x, y), side = face.box.centre, _CROP * max(face.box.width, face.box.height)
    return Box(x - side / 2, y - 0.56 * side, side, side)


def _surface(depth_mm: np.ndarray, grid: tuple[int, int], camera: Camera, pose: Pose) -> _Surface:
    distance = float(pose.translation_mm[2])
    depth_mm = _at_most(depth_mm, 2 * _GRID)
    near, far = max(distance + _HEAD_MM[0], 1), distance + _HEAD_MM[1]
    on_head = ((depth_mm > near) & (depth_mm < far)).astype(np.float32)
    seen = cv2.resize(on_head, grid[::-1], interpolation=cv2.INTER_AREA)
    depth = cv2.resize(depth_mm * on_head, grid[::-1], interpolation=cv2.INTER_AREA)
    depth = np.where(seen > 0.4, depth / np.maximum(seen, 0.4), 0)
    depth = smooth_depth(depth, camera.pixel_size_mm(distance))

    x, y = camera.project(pose.translation_mm)
    sight = np.diff(camera.unproject(x, y, np.array([distance, distance + 1])), axis=0)[0]
    normals = surface_normals(depth, camera, line_of_sight=sight)

    head = _solid(seen > 0.4)
    reliability = np.clip((normals[..., 2] - 0.3) / 0.4, 0, 1) * cv2.erode(head, _NEIGHBOURS)
    points = point_map(depth, camera)
    x, y, z = np.moveaxis(pose.to_head(points), 2, 0)
    # Forehead, nose and cheeks, in head coordinates: not the brows and eyes, nor the beard.
    upper_face = (np.hypot(x / 62, (y + 18) / 62) < 1.1) & (y < 30) & (z < 60)
    eyes = (abs(y + 29) < 17) & (abs(x) > 10)
    skin = upper_face & ~eyes & (seen > 0.4) & (reliability > 0)
    coverage = cv2.GaussianBlur(head.astype(np.float32), (0, 0), 1.6)
    return _Surface(normals, coverage, reliability, skin)


def _brightest(values: np.ndarray) -> float:
    """The highest pixel value but for glints, and at least 1."""
    return float(np.sort(values)[: int(0.98 * len(values))].max(initial=1))


def _solid(mask: np.ndarray) -> np.ndarray:
    """The largest part of `mask`, with what it encloses, as uint8."""
    closed = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, _NEIGHBOURS)
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = sorted(outlines, key=cv2.contourArea)[-1:]
    return cv2.drawContours(np.zeros_like(closed), largest, -1, 1, cv2.FILLED)


def _scaled_shape(box: Box, side: int) -> tuple[int, int]:
    """The rows and columns of the box when its longer side is scaled to `side`."""
    scale = side / max(box.width, box.height)
    return max(round(box.height * scale), 2), max(round(box.width * scale), 2)


def _at_most(image: np.ndarray, side: int) -> np.ndarray:
    """Shrink an image to `side` by picking pixels, so that holes are not mixed into the rest."""
    height, width = image.shape[:2]
    if max(height, width) <= side:
        return image
    shape = _scaled_shape(Box(0, 0, width, height), side)
    return cv2.resize(image, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _resized(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    method = cv2.INTER_AREA if shape[0] < image.shape[0] else cv2.INTER_CUBIC
    return cv2.resize(image, shape[::-1], interpolation=method)
