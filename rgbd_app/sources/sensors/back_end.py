"""What is known of a kind of sensor without loading its SDK."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rgbd_app.errors import InputError

if TYPE_CHECKING:
    from rgbd_app.sources.base import SourceOptions

LINUX, WINDOWS, MACOS = "linux", "win32", "darwin"


def system() -> str:
    return sys.platform if sys.platform in (WINDOWS, MACOS) else LINUX


@dataclass(frozen=True, kw_only=True)
class Binding:
    """How one system reaches a sensor.

    module: ours, in this package. package: the one that it imports. pip: what installs that.
    sdk: how to get what the package itself needs. device: what to check beyond the cables.
    usual_fault: what to tell the user when a stream fails and the SDK does not say why.
    """

    module: str
    package: str
    pip: str
    sdk: str = ""
    device: str = ""
    usual_fault: str = ""


@dataclass(frozen=True, kw_only=True)
class BackEnd:
    """The first of each choice is its default. `slow_modes` run at 15 frames a second at most.

    bindings: by system. cables: what it must be plugged into.
    usb_mark: text that any udev rule for it has; None if it needs no rule.
    unseen: why one that is connected may still not be found.
    exposure_steps_us: by mains frequency, the only exposures that it has, if those are few.
    """

    label: str
    bindings: Mapping[str, Binding]
    cables: str
    usb_mark: str | None
    unseen: str = ""
    has_depth: bool = True
    has_infrared: bool = False
    depth_modes: tuple[str, ...]
    resolutions: tuple[str, ...]
    rates: tuple[int, ...]
    slow_modes: tuple[str, ...] = ()
    exposures_us: range | None = None  # None: neither exposure nor mains frequency can be set
    exposure_steps_us: Mapping[int, tuple[int, ...]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.label[0].upper() + self.label[1:]

    @property
    def binding(self) -> Binding:
        return self.bindings[system()]

    @property
    def package(self) -> str:
        return self.binding.package

    @property
    def has_exposure(self) -> bool:
        return self.exposures_us is not None

    @property
    def absent(self) -> str:
        return f"No {self.label} is connected{self.unseen and f' ({self.unseen})'}."

    def failure(self, task: str, cause: str) -> str:
        """The message for a `task` that failed with no cause that a user can act on."""
        return f"{cause} {self.binding.usual_fault}".rstrip() if task == "stream" else cause

    def settings(self, options: "SourceOptions") -> dict[str, Any]:
        """The arguments of `stream`, with defaults filled in. Raises `InputError`."""
        if options.depth_mode and not self.has_depth:
            raise InputError(f"The {self.label} has no depth; leave the depth mode out.")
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

    def notes(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """What the user should be told on opening it."""
        if not self.has_depth:
            return (
                f"A {self.label} has no depth, so there is no liveness check, and the face's "
                "shape is estimated.",
            )
        wanted, mains_hz = settings.get("exposure_us"), settings.get("mains_hz")
        given = {
            hertz: next((step for step in steps if step >= wanted), steps[-1])
            for hertz, steps in self.exposure_steps_us.items()
            if wanted and mains_hz in (None, hertz)
        }
        if {*given.values()} <= {wanted}:
            return ()
        steps = " or ".join(f"{step} at {hertz} Hz" for hertz, step in given.items())
        return (f"The {self.label}'s exposure has steps: {wanted} microseconds becomes {steps}.",)

    def _choose(self, what: str, wanted: Any, choices: tuple[Any, ...]) -> Any:
        if wanted is None:
            return choices[0]
        if wanted not in choices:
            valid = " or ".join(map(str, choices))
            raise InputError(f"The {self.label}'s {what} must be {valid}, not {wanted}.")
        return wanted
