"""A capture: the pixels around an enrolled face, kept so that any model can encode them."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.face.bystanders import without_bystanders
from rgbd_app.face.face import Angles, Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.imaging.infrared import exposed_for
from rgbd_app.model.template import Template

MARGIN = 2.2  # the crop's size in face boxes; finding a face in depth looks at 260 mm around it
THUMBNAIL_PIXELS = 96
_THUMBNAIL_MARGIN = 1.4
_THUMBNAIL_RELIEF_MM = 120  # from the nose tip to the ears
_SAME_FACE_OVERLAP = 0.3


class Digests(NamedTuple):
    """Hashes of a frame's pixels. A modality that it lacks has an empty one.

    Where there is no colour, infrared takes its place.
    """

    color: bytes
    depth: bytes

    @staticmethod
    def of(frame: Frame) -> "Digests":
        return Digests(*(b"" if i is None else _digest(i) for i in _hashed(frame)))

    @staticmethod
    def from_hex(texts: list[str]) -> "Digests":
        return Digests(*map(bytes.fromhex, texts))

    def hex(self) -> list[str]:
        return [digest.hex() for digest in self]

    def match(self, frame: Frame, part: tuple[slice, slice]) -> bool:
        """Whether that part of `frame` has these hashes, in every modality that both have."""
        if frame.use is Use.DEPTH and self.depth:  # its infrared would not match a hash of colour
            frame = frame.only(Use.DEPTH)
        pairs = zip(_hashed(frame), self, strict=True)
        shared = [(image, digest) for image, digest in pairs if image is not None and digest]
        return bool(shared) and all(_digest(image[part]) == digest for image, digest in shared)


@dataclass(frozen=True, eq=False)
class Capture:
    """A lossless crop around one face.

    box: the face, in the crop's pixels.
    corner: the crop's x and y in the frame that it came from.
    original: the digests of the crop as it was cut, if bystanders have since been blanked.
    whole: the frame that it came from, until it is stored.
    source_digests: that frame's hashes, which show whether a model was trained on it.
    """

    frame: Frame
    box: Box
    corner: tuple[int, int] = (0, 0)
    condition: str | None = None
    session: str | None = None
    quarter_turns: int = 0  # anticlockwise, to stand its thumbnail upright
    original: Digests | None = None
    whole: Frame | None = field(default=None, repr=False)
    source_digests: tuple[str, ...] = ()

    @staticmethod
    def of(frame: Frame, face: Face, labels: Labels | None = None) -> "Capture":
        """The part of `frame` around `face`, in the modalities in which the face was found.

        Infrared is kept beside colour, so that the person can be recognised in the dark.
        """
        around = _square(face.box, MARGIN)
        rows, columns = around.slices(frame.shape)
        x, y, width, height = map(float, face.box)
        whole = frame.only(face.use)
        whole = replace(whole, infrared=frame.infrared) if face.use.has_color else whole
        return Capture(
            whole.cropped(around),
            Box(x - columns.start, y - rows.start, width, height),
            (columns.start, rows.start),
            labels.condition if labels else None,
            labels.session if labels else None,
            round(face.angles.roll / 90) if abs(face.angles.roll) > 60 else 0,
            whole=whole,
        )

    def without_bystanders(self, finder: FaceFinder) -> "Capture":
        """A copy in which other people's faces are blanked.

        They are sought in the whole frame if possible, as the crop's edge may cut one in half.
        """
        whole, (x, y) = (self.whole, self.corner) if self.whole else (self.frame, (0, 0))
        face = self.box._replace(x=self.box.x + x, y=self.box.y + y)
        blanked = without_bystanders(whole, face, finder)
        if blanked is whole:
            return self
        height, width = self.frame.shape
        frame = blanked.cropped(Box(x, y, width - 1, height - 1))
        return replace(self, frame=frame, original=self.digests, whole=None)

    @property
    def use(self) -> Use:
        color, depth, infrared = self.frame.color, self.frame.depth_mm, self.frame.infrared
        return Use.of(
            color=color is not None, depth=depth is not None, infrared=infrared is not None
        )

    @cached_property
    def digests(self) -> Digests:
        """The hashes that identify the capture. Blanking bystanders does not change them."""
        return self.original or Digests.of(self.frame)

    def find_face(self, finder: FaceFinder, use: Use = Use.RGBD) -> Face | None:
        """The enrolled face in `frame`, never a bystander in the margin."""
        faces = [
            f
            for f in finder.find(self.frame.only(use))
            if f.box.overlap(self.box) > _SAME_FACE_OVERLAP
        ]
        return max(faces, key=lambda face: face.box.overlap(self.box), default=None)

    def thumbnail(self) -> np.ndarray:
        """A square RGB picture of the face: its colour, its infrared, or else its depth."""
        picture = self.frame.color
        if picture is None:
            infrared = self.frame.infrared
            picture = self._relief() if infrared is None else exposed_for(infrared, self.box)
        x, y, side, _ = _square(self.box, _THUMBNAIL_MARGIN)
        pixels = max(round(side), 1)
        shift = np.array([[1, 0, -round(x)], [0, 1, -round(y)]], np.float32)
        square = cv2.warpAffine(picture, shift, (pixels, pixels))
        upright = np.ascontiguousarray(np.rot90(square, self.quarter_turns))
        return cv2.resize(upright, (THUMBNAIL_PIXELS,) * 2, interpolation=cv2.INTER_AREA)

    def _relief(self) -> np.ndarray:
        depth = self.frame.depth_mm
        assert depth is not None
        on_face = depth[self.box.slices(depth.shape)]
        nearest = np.percentile(on_face[on_face > 0], 1) if (on_face > 0).any() else 0
        height = np.clip(1 - (depth - nearest) / _THUMBNAIL_RELIEF_MM, 0, 1)
        grey = np.where(depth > 0, 255 * height, 0).astype(np.uint8)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


@dataclass(frozen=True, eq=False)
class View:
    """A capture on its way into a gallery. Without a template it waits to be re-encoded."""

    capture: Capture
    template: Template | None = None
    angles: Angles | None = None


def _hashed(frame: Frame) -> tuple[np.ndarray | None, np.ndarray | None]:
    return frame.infrared if frame.color is None else frame.color, frame.depth_mm


def _digest(image: np.ndarray) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(image).data).digest()


def _square(box: Box, factor: float) -> Box:
    (x, y), side = box.centre, max(box.width, box.height) * factor
    return Box(x - side / 2, y - side / 2, side, side)
