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


# For each format with one 16-bit number a pixel, what it holds and its numpy type.
PLANE_FORMATS = {
    "Z16": (StreamKind.DEPTH, "<u2"),
    "Z16_BE": (StreamKind.DEPTH, ">u2"),
    "Y16": (StreamKind.INFRARED, "<u2"),
    "Y16_BE": (StreamKind.INFRARED, ">u2"),
}


def stream_kind_of(image_format: str) -> StreamKind:
    return PLANE_FORMATS[image_format][0] if image_format in PLANE_FORMATS else StreamKind.COLOR


@dataclass(frozen=True, eq=False)
class RawImage:
    """One undecoded image of colour, depth or infrared.

    format: a key of `PLANE_FORMATS`, or MJPG, NV12, YUY2, UYVY, RGB8, BGR8, RGBA8 or BGRA8.
    timestamp: seconds on the device's clock.
    data: any contiguous buffer.
    """

    format: str
    width: int
    height: int
    timestamp: float
    data: Any

    @property
    def kind(self) -> StreamKind:
        return stream_kind_of(self.format)


@dataclass(frozen=True)
class RawCapture:
    """The images of one moment, of which there is at least one.

    They are never mirrored. Infrared has the same pixel grid as depth.
    """

    timestamp: float
    color: RawImage | None
    depth: RawImage | None
    infrared: RawImage | None = None


@dataclass(frozen=True)
class Rig:
    """A device's frame rate and calibration, which turn its captures into frames.

    camera: the intrinsics of the frames, or None if they are unknown.
    registration: moves depth onto the colour image. It is None if depth is already there.
    """

    fps: float
    camera: Pinhole | None
    registration: Registration | None = None
    depth_unit_mm: float = 1.0
    has_depth: bool = True

    @staticmethod
    def from_registration(
        registration: Registration, fps: float, depth_unit_mm: float = 1.0
    ) -> "Rig":
        return Rig(fps, registration.color_lens.pinhole, registration, depth_unit_mm)
