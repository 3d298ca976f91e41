"""A frame of colour, depth and infrared, the choice among those modalities, and a box in it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Camera

SATURATED = 65535  # the highest 16-bit value; in depth, several sensors use it for "no reading"


class Use(StrEnum):
    """A choice of modalities to read, store or match.

    Reading a source with `RGBD` reads all that it has, including infrared.
    """

    RGB = "rgb"
    DEPTH = "depth"
    RGBD = "rgbd"
    IR = "ir"
    IRD = "ird"

    @property
    def has_color(self) -> bool:
        return self in (Use.RGB, Use.RGBD)

    @property
    def has_depth(self) -> bool:
        return self in (Use.DEPTH, Use.RGBD, Use.IRD)

    @property
    def has_infrared(self) -> bool:
        return self in (Use.IR, Use.IRD)

    @property
    def picture(self) -> "Use | None":
        """Its modality that shows brightness: colour, infrared or neither."""
        if self.has_color:
            return Use.RGB
        return Use.IR if self.has_infrared else None

    @property
    def parts(self) -> tuple["Use", ...]:
        """Its single modalities: the picture first, and then the depth."""
        return tuple(filter(None, (self.picture, Use.DEPTH if self.has_depth else None)))

    @property
    def reads_infrared(self) -> bool:
        return self.has_infrared or self is Use.RGBD

    @property
    def label(self) -> str:
        return _LABELS[self]

    @staticmethod
    def of(*, color: bool, depth: bool, infrared: bool = False) -> "Use":
        """Name a set of modalities. Infrared counts only if there is no colour."""
        if color:
            return Use.RGBD if depth else Use.RGB
        if infrared:
            return Use.IRD if depth else Use.IR
        return Use.DEPTH


RGBD_USES = (Use.RGB, Use.DEPTH, Use.RGBD)  # the choices that need no infrared
_LABELS = {
    Use.RGB: "colour",
    Use.DEPTH: "depth",
    Use.RGBD: "both",
    Use.IR: "infrared",
    Use.IRD: "infrared and depth",
}


class Box(NamedTuple):
    """A rectangle in pixels. It may reach outside its image."""

    x: float
    y: float
    width: float
    height: float

    @staticmethod
    def around(points: np.ndarray) -> "Box":
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        return Box(*map(float, low), *map(float, high - low))

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def grown(self, factor: float) -> "Box":
        (x, y), width, height = self.centre, self.width * factor, self.height * factor
        return Box(x - width / 2, y - height / 2, width, height)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(width, 0) * max(height, 0)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def slices(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """The rows and columns that the box covers in an image of `shape`: at least one pixel."""

        def span(start: float, length: float, size: int) -> slice:
            first = min(max(int(start), 0), size - 1)
            return slice(first, min(max(int(start + length) + 1, first + 1), size))

        return span(self.y, self.height, shape[0]), span(self.x, self.width, shape[1])


@dataclass(frozen=True, eq=False)
class Frame:
    """The colour, depth and infrared images of one moment, on one pixel grid.

    A frame has at least one of the three, and keeps read-only copies of them.

    color: RGB uint8 (height, width, 3).
    depth_mm: (height, width), float32; 0 means no reading. NaN, ∞ and negatives become 0.
    camera: None when the intrinsics are unknown.
    timestamp: seconds.
    landmarks: (n, 2) pixel x, y supplied by a data set.
    color_jpeg: the sensor's own encoding of `color`, so that recording need not encode again.
    infrared: (height, width), uint16 on any scale.
    depth_dropped: whether depth was asked of a source that has it, but is missing from this frame.
    """

    color: np.ndarray | None = None
    depth_mm: np.ndarray | None = None
    camera: Camera | None = None
    timestamp: float | None = None
    landmarks: np.ndarray | None = None
    color_jpeg: bytes | None = None
    infrared: np.ndarray | None = None
    depth_dropped: bool = False

    def __post_init__(self) -> None:
        color, depth = self.color, self.depth_mm
        if color is None and depth is None and self.infrared is None:
            raise InputError("A frame needs a colour image, a depth image or both.")
        if color is not None:
            if color.dtype != np.uint8 or color.shape[2:] != (3,):
                raise InputError(
                    f"Colour must be uint8 (height, width, 3), not {color.dtype} {color.shape}."
                )
            object.__setattr__(self, "color", _read_only(color))
        if depth is not None:
            if depth.shape != self.shape:
                raise InputError(
                    f"Depth of shape {depth.shape} is not on the frame's pixel grid {self.shape}; "
                    "register it to the colour image first."
                )
            is_unsigned, depth = depth.dtype.kind == "u", np.asarray(depth, np.float32)
            if not (is_unsigned or 0 <= depth.min(initial=0) <= depth.max(initial=0) < np.inf):
                depth = np.nan_to_num(depth, posinf=0).clip(0)
            object.__setattr__(self, "depth_mm", _read_only(depth))
        if (infrared := self.infrared) is not None:
            if infrared.dtype not in (np.uint8, np.uint16) or infrared.shape != self.shape:
                raise InputError(
                    f"Infrared must be uint8 or uint16 on the frame's pixel grid {self.shape}, "
                    f"not {infrared.dtype} {infrared.shape}."
                )
            object.__setattr__(self, "infrared", _read_only(np.asarray(infrared, np.uint16)))
        if self.landmarks is not None:
            object.__setattr__(self, "landmarks", _read_only(self.landmarks))

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        image = next(i for i in (self.color, self.depth_mm, self.infrared) if i is not None)
        return image.shape[0], image.shape[1]

    @property
    def use(self) -> Use:
        """The modalities that it has. Infrared is named only if the frame has nothing else."""
        has_depth = self.depth_mm is not None
        return Use.of(color=self.color is not None, depth=has_depth, infrared=not has_depth)

    def only(self, use: Use | str) -> "Frame":
        """This frame without the modalities that `use` leaves out."""
        use = Use(use)
        has_nothing_else = use is self.use and self.infrared is None and not self.depth_dropped
        if use is Use.RGBD or has_nothing_else:
            return self
        color = self.color if use.has_color else None
        depth = self.depth_mm if use.has_depth else None
        infrared = self.infrared if use.has_infrared else None
        if color is None and depth is None and infrared is None:
            has = " and ".join(part.label for part in self.use.parts)
            raise InputError(f"The frame has no {use.label}; use its {has} instead.")
        return replace(
            self,
            color=color,
            depth_mm=depth,
            infrared=infrared,
            color_jpeg=self.color_jpeg if use.has_color else None,
            depth_dropped=self.depth_dropped and use.has_depth,
        )

    def cropped(self, box: Box) -> "Frame":
        """A copy of the part inside `box`, with the camera and landmarks moved to match."""
        rows, columns = box.slices(self.shape)
        corner = (columns.start, rows.start)
        return Frame(
            color=None if self.color is None else self.color[rows, columns],
            depth_mm=None if self.depth_mm is None else self.depth_mm[rows, columns],
            infrared=None if self.infrared is None else self.infrared[rows, columns],
            camera=self.camera and self.camera.cropped(*corner),
            timestamp=self.timestamp,
            landmarks=None if self.landmarks is None else self.landmarks - corner,
        )


def _read_only(array: np.ndarray) -> np.ndarray:
    """A copy, so that the caller may reuse its buffer. Another frame's array is shared instead."""
    if isinstance(array.base, bytes) and array.flags.c_contiguous:
        return array
    return np.ndarray(array.shape, array.dtype, array.tobytes())
