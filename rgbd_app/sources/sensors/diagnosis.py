"""The checks of `doctor`: what each kind of sensor lacks on this computer, and the remedy."""

import ctypes.util
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

from rgbd_app.sources.sensors import remedies
from rgbd_app.sources.sensors.back_end import LINUX, MACOS, system
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, SENSOR_KINDS
from rgbd_app.sources.sensors.discovery import list_devices
from rgbd_app.sources.sensors.sdk_client import SdkError

UDEV_FOLDERS = tuple(Path(root, "udev/rules.d") for root in ("/etc", "/usr/lib", "/lib"))
HOMEBREW_LIBUSB = Path("/opt/homebrew/opt/libusb/lib/libusb-1.0.0.dylib")


@dataclass(frozen=True)
class Finding:
    """The result of one check.

    back_end: the kind of sensor that was checked, or "app" or "recording".
    item: the name of the check.
    remedy: what the user should do, or None if the check passed.
    """

    back_end: str
    item: str
    ok: bool
    detail: str
    remedy: str | None = None


def diagnose() -> list[Finding]:
    """Run every check. Each SDK is loaded in a process of its own, and no device is opened."""
    findings = [_opencv()]
    if system() == LINUX:
        findings.append(_xcb_cursor())
    elif system() == MACOS:
        findings.append(_libusb())
    with ThreadPoolExecutor() as pool:
        for sensor_findings in pool.map(_sensor, SENSOR_KINDS):
            findings += sensor_findings
    return findings


def _sensor(kind: str) -> list[Finding]:
    """Check the package, the SDK library and the device in turn, and stop at the first fault."""
    back_end = BACK_ENDS[kind]
    try:
        labels = [device.label for device in list_devices(kind)]
        fault = None if labels else SdkError(back_end.absent_message)
    except SdkError as error:
        labels, fault = [], error
    binding, install = back_end.binding, remedies.install_package(kind)
    steps = {
        "package": (f"{back_end.package} is installed.", f"{binding.sdk} {install}"),
        "SDK library": ("It loads.", binding.sdk or "Install rgbd-app afresh."),
        "device": (", ".join(labels), f"{back_end.cables} {binding.device}"),
    }
    findings = []
    for item, (detail, remedy) in steps.items():
        if fault and fault.item == item:
            findings.append(Finding(kind, item, False, str(fault), remedy.strip()))
            break
        findings.append(Finding(kind, item, True, detail))
    if system() == LINUX:
        if back_end.udev_text:
            findings.append(_udev_rule(kind, back_end.udev_text))
        if kind == "azure":
            findings.append(_display(kind))
        elif kind == "femto":
            findings.append(_egl(kind))
    return findings


def _udev_rule(kind: str, text: str) -> Finding:
    for path in (path for folder in UDEV_FOLDERS for path in sorted(folder.glob("*.rules"))):
        with suppress(OSError):
            if text.encode() in path.read_bytes().lower():
                return Finding(kind, "udev rule", True, str(path))
    detail = "Without a udev rule, only root can open the sensor."
    return Finding(kind, "udev rule", False, detail, remedies.install_udev_rules())


def _display(kind: str) -> Finding:
    item, needs = "display and OpenGL", "The depth engine needs OpenGL 4.4 (its error 204)"
    if not os.environ.get("DISPLAY"):
        remedy = "Run it in a desktop session; over SSH, set DISPLAY=:0. Replay needs neither."
        return Finding(kind, item, False, f"{needs}, and DISPLAY is not set.", remedy)
    if not ctypes.util.find_library("GL"):
        remedy = "Install your graphics driver, and libgl1."
        return Finding(kind, item, False, f"{needs}, and there is no libGL.", remedy)
    detail = "A display and libGL are there; `glxinfo -B` must show OpenGL 4.4 or later."
    return Finding(kind, item, True, detail)


def _egl(kind: str) -> Finding:
    item = "EGL and OpenGL"
    needs = "The Bolt's depth engine needs libEGL.so.1 and OpenGL 4.3 (its error 204)"
    if not ctypes.util.find_library("EGL"):
        remedy = "Install your graphics driver, and libegl1. The Mega and replay need neither."
        return Finding(kind, item, False, f"{needs}, and there is no libEGL.", remedy)
    return Finding(kind, item, True, f"{needs}. libEGL is there; `glxinfo -B` shows the version.")


def _opencv() -> Finding:
    """Check OpenCV's version. All its packages install as cv2, so an old one can replace ours."""
    detail = f"Version {cv2.__version__} is installed."
    if cv2.getVersionMajor() >= 5:
        return Finding("app", "OpenCV", True, detail)
    upgrade = remedies.pip_command("install", "--force-reinstall", "--no-deps", "opencv-python>=5")
    return Finding("app", "OpenCV", False, f"{detail} Our networks need 5.", f"Run `{upgrade}`.")


def _xcb_cursor() -> Finding:
    if ctypes.util.find_library("xcb-cursor"):
        return Finding("app", "libxcb-cursor", True, "It is installed.")
    remedy = "Install it: libxcb-cursor0 on Debian and Ubuntu, xcb-util-cursor on most others."
    return Finding("app", "libxcb-cursor", False, "The window needs it under X11.", remedy)


def _libusb() -> Finding:
    """Look for libusb in Homebrew's folder, which Open3D uses but macOS's loader does not."""
    if HOMEBREW_LIBUSB.exists():
        return Finding("app", "libusb", True, "It is installed.")
    detail = "Open3D needs it, to fuse depth."
    return Finding("app", "libusb", False, detail, "Run `brew install libusb`.")
