"""What is known of each kind of sensor without loading its SDK. Importing this is cheap.

The module named after a kind runs only in the SDK's process, and has two generators: `devices()`
yields a label for each device; `stream(index, **settings)` yields a `Rig`, then `RawCapture`s.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rgbd_app.errors import InputError, SourceError

if TYPE_CHECKING:
    from rgbd_app.sources.base import SourceOptions


@dataclass(frozen=True, kw_only=True)
class BackEnd:
    """The first of each choice is its default. `slow_modes` run at 15 frames a second at most."""

    label: str
    package: str
    depth_modes: tuple[str, ...]
    resolutions: tuple[str, ...]
    rates: tuple[int, ...]
    slow_modes: tuple[str, ...] = ()
    exposures_us: range | None = None  # None: neither exposure nor mains frequency can be set

    @property
    def has_exposure(self) -> bool:
        return self.exposures_us is not None

    def settings(self, options: "SourceOptions") -> dict[str, Any]:
        """The arguments of `stream`, with defaults filled in. Raises `InputError`."""
        depth_mode = self._choose("depth mode", options.depth_mode, self.depth_modes)
        resolution = self._choose("resolution", options.resolution, self.resolutions)
        slow = [mode for mode in (depth_mode, resolution) if mode in self.slow_modes]
        rates = tuple(rate for rate in self.rates if rate <= 15 or not slow)
        fps = self._choose(" in ".join(["frame rate", *slow[:1]]), options.fps, rates)
        settings = {"depth_mode": depth_mode, "resolution": resolution, "fps": fps}
        exposure_us, mains_hz, allowed = options.exposure_us, options.mains_hz, self.exposures_us
        if allowed is None:
            if exposure_us or mains_hz:
                raise InputError(f"The {self.label} sets its own exposure; leave that option out.")
            return settings
        if exposure_us is not None and exposure_us not in allowed:
            raise InputError(
                f"The {self.label}'s exposure must be from {allowed[0]} to {allowed[-1]} "
                f"microseconds, not {exposure_us}."
            )
        if mains_hz is not None:
            self._choose("mains frequency", mains_hz, (50, 60))
        return settings | {"exposure_us": exposure_us, "mains_hz": mains_hz}

    def _choose(self, what: str, wanted: Any, choices: tuple[Any, ...]) -> Any:
        if wanted is None:
            return choices[0]
        if wanted not in choices:
            valid = " or ".join(map(str, choices))
            raise InputError(f"The {self.label}'s {what} must be {valid}, not {wanted}.")
        return wanted


BACK_ENDS = {
    "azure": BackEnd(
        label="Azure Kinect",
        package="pyk4a",
        depth_modes=("nfov", "nfov-binned", "wfov", "wfov-binned"),
        resolutions=("720p", "1080p", "1440p", "1536p", "2160p", "3072p"),
        rates=(30, 15, 5),
        slow_modes=("wfov", "3072p"),
        exposures_us=range(500, 133_331),
    ),
    "kinect": BackEnd(
        label="Kinect v1",
        package="freenect",
        depth_modes=("640x480",),
        resolutions=("480p",),
        rates=(30,),
    ),
    "realsense": BackEnd(
        label="RealSense",
        package="pyrealsense2",
        depth_modes=("auto", "640x480", "848x480", "1024x768", "1280x720"),
        resolutions=("auto", "480p", "720p", "1080p"),
        rates=(30, 15, 6),
        exposures_us=range(100, 160_001),
    ),
}
SENSOR_KINDS = tuple(BACK_ENDS)
SDK_SUFFIXES = (".bag", ".db3")  # of the recordings that a sensor's SDK plays


def parse_sensor(spec: str) -> tuple[str, int] | None:
    """The kind and index that `azure` or `azure:1` names. None for any other text."""
    parts = re.fullmatch(r"(\w+)(?::([0-9]{1,3}))?", spec)
    return (parts[1], int(parts[2] or 0)) if parts and parts[1] in BACK_ENDS else None


def require_device(kind: str, index: int, attached: int) -> None:
    """Check before opening: with no device, SDKs block for long or fail without a reason."""
    label = BACK_ENDS[kind].label
    if not attached:
        raise SourceError(f"No {label} is connected.")
    if index >= attached:
        raise SourceError(f"There is no {kind}:{index}, as the last one is {kind}:{attached - 1}.")
