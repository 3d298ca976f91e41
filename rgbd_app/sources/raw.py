"""What a sensor or its recording delivers, before any decoding."""

from dataclasses import dataclass
from typing import Any

from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.registration import Registration

DEPTH_FORMATS = {"Z16": "<u2", "b16g": ">u2"}


@dataclass(frozen=True, eq=False)
class RawImage:
    """format: a key of `DEPTH_FORMATS`, or MJPG, NV12, YUY2, UYVY, RGB8, BGR8, RGBA8 or BGRA8.

    data: any contiguous buffer. timestamp: seconds on the device's clock.
    """

    format: str
    width: int
    height: int
    timestamp: float
    data: Any

    @property
    def is_depth(self) -> bool:
        return self.format in DEPTH_FORMATS


@dataclass(frozen=True)
class RawCapture:
    """The images of one moment: at least one."""

    timestamp: float
    color: RawImage | None
    depth: RawImage | None


@dataclass(frozen=True)
class Rig:
    """How to make frames of a device's captures. With no registration, depth needs none."""

    fps: float
    camera: Pinhole | None
    registration: Registration | None = None
    depth_unit_mm: float = 1.0

    @staticmethod
    def registering(registration: Registration, fps: float, depth_unit_mm: float = 1.0) -> "Rig":
        return Rig(fps, registration.color_lens.pinhole, registration, depth_unit_mm)
