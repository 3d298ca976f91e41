"""The description of a kind of sensor, which is available without loading its SDK."""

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
    """The Python package through which one operating system reaches a sensor.

    module: the name of our module for it, in this package.
    package: the name of the third-party package that the module imports.
    pip: the arguments of `pip install` for that package.
    sdk: advice on installing the library that the package needs.
    device: advice on what to check, apart from the cables, when no device is found.
    stream_advice: advice for when a stream fails and the SDK does not say why.
    """

    module: str
    package: str
    pip: str
    sdk: str = ""
    device: str = ""
    stream_advice: str = ""


@dataclass(frozen=True, kw_only=True)
class BackEnd:
    """A kind of sensor: its bindings, its modes, and the advice that `doctor` gives for it.

    bindings: the binding for each operating system.
    cables: advice on what to plug the sensor into.
    udev_text: text that every udev rule for the sensor contains, or None if it needs no rule.
    absent_hint: a reason why a sensor that is plugged in may not be found.
    depth_modes, resolutions, rates: the choices. The first of each is the default.
    slow_modes: the modes and resolutions that run at 15 frames a second at most.
    exposures_us: the allowed exposures, or None if neither exposure nor mains frequency can be set.
    exposure_steps_us: the exposures for each mains frequency, if the sensor has only a few.
    """

    label: str
    bindings: Mapping[str, Binding]
    cables: str
    udev_text: str | None
    absent_hint: str = ""
    has_depth: bool = True
    has_infrared: bool = False
    depth_modes: tuple[str, ...]
    resolutions: tuple[str, ...]
    rates: tuple[int, ...]
    slow_modes: tuple[str, ...] = ()
    exposures_us: range | None = None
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
    def absent_message(self) -> str:
        hint = f" ({self.absent_hint})" if self.absent_hint else ""
        return f"No {self.label} is connected{hint}."

    def with_advice(self, task: str, cause: str) -> str:
        """Add the binding's advice to a `cause` that has no remedy, if the task was streaming."""
        return f"{cause} {self.binding.stream_advice}".rstrip() if task == "stream" else cause

    def settings(self, options: "SourceOptions") -> dict[str, Any]:
        """Check the options and return the arguments of `stream`. Raises `InputError`."""
        if options.depth_mode and not self.has_depth:
            raise InputError(f"The {self.label} has no depth; leave the depth mode out.")
        depth_mode = self._choose("depth mode", options.depth_mode, self.depth_modes)
        resolution = self._choose("resolution", options.resolution, self.resolutions)
        slow = [mode for mode in (depth_mode, resolution) if mode in self.slow_modes]
        rates = tuple(rate for rate in self.rates if rate <= 15 or not slow)
        fps = self._choose(f"frame rate in {slow[0]}" if slow else "frame rate", options.fps, rates)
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
        """Return what the user should be told when the sensor is opened with these settings."""
        if not self.has_depth:
            return (
                f"A {self.label} has no depth, so there is no liveness check, and the face's "
                "shape is estimated.",
            )
        wanted, mains_hz = settings.get("exposure_us"), settings.get("mains_hz")
        if not wanted:
            return ()
        # The sensor rounds an exposure up to its next step.
        given = {
            hertz: next((step for step in steps if step >= wanted), steps[-1])
            for hertz, steps in self.exposure_steps_us.items()
            if mains_hz in (None, hertz)
        }
        if all(step == wanted for step in given.values()):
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
