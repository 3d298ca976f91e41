"""What a sensor or its recording delivers, before any decoding."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.registration import Registration


class StreamKind(StrEnum):
    COLOR = "colour"
    DEPTH = "depth"
    INFRARED = "infrared"


# The formats with one 16-bit number a pixel: what they hold, and their byte order.
PLANE_FORMATS = {
    "Z16": (StreamKind.DEPTH, "<u2"),
    "Z16_BE": (StreamKind.DEPTH, ">u2"),
    "Y16": (StreamKind.INFRARED, "<u2"),
    "Y16_BE": (StreamKind.INFRARED, ">u2"),
}


def track_of(image_format: str) -> StreamKind:
    return PLANE_FORMATS[image_format][0] if image_format in PLANE_FORMATS else StreamKind.COLOR


@dataclass(frozen=True, eq=False)
class RawImage:
    """format: a key of `PLANE_FORMATS`, or MJPG, NV12, YUY2, UYVY, RGB8, BGR8, RGBA8 or BGRA8.

    data: any contiguous buffer. timestamp: seconds on the device's clock.
    """

    format: str
    width: int
    height: int
    timestamp: float
    data: Any

    @property
    def track(self) -> StreamKind:
        return track_of(self.format)


@dataclass(frozen=True)
class RawCapture:
    """The images of one moment, never mirrored: at least one. Infrared is on depth's pixels."""

    timestamp: float
    color: RawImage | None
    depth: RawImage | None
    infrared: RawImage | None = None


@dataclass(frozen=True)
class Rig:
    """How to make frames of a device's captures. With no registration, depth needs none."""

    fps: float
    camera: Pinhole | None
    registration: Registration | None = None
    depth_unit_mm: float = 1.0
    has_depth: bool = True

    @staticmethod
    def registering(registration: Registration, fps: float, depth_unit_mm: float = 1.0) -> "Rig":
        return Rig(fps, registration.color_lens.pinhole, registration, depth_unit_mm)
