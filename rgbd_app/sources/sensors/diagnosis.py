"""What each sensor's back end lacks on this computer, and the remedy."""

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
    """back_end: a sensor kind, or "app". remedy: None when all is well."""

    back_end: str
    item: str
    ok: bool
    detail: str
    remedy: str | None = None


def diagnose() -> list[Finding]:
    """Each SDK is loaded in a process of its own, and no device is opened."""
    with ThreadPoolExecutor() as pool:
        sensors = [finding for findings in pool.map(_sensor, SENSOR_KINDS) for finding in findings]
    library = {LINUX: _xcb_cursor, MACOS: _libusb}.get(system())
    return [_opencv(), *([library()] if library else []), *sensors]


def _sensor(kind: str) -> list[Finding]:
    """Package, SDK library and device each need the one before, so they end at the first fault."""
    back_end = BACK_ENDS[kind]
    try:
        labels = [device.label for device in list_devices(kind)]
        fault = None if labels else SdkError(back_end.absent)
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
    if system() == LINUX and back_end.usb_mark:
        findings.append(_udev_rule(kind, back_end.usb_mark))
    if system() == LINUX and (graphics := {"azure": _display, "femto": _egl}.get(kind)):
        findings.append(graphics(kind))
    return findings


def _udev_rule(kind: str, mark: str) -> Finding:
    for path in (path for folder in UDEV_FOLDERS for path in sorted(folder.glob("*.rules"))):
        with suppress(OSError):
            if mark.encode() in path.read_bytes().lower():
                return Finding(kind, "udev rule", True, str(path))
    detail = "Without one only root can open it."
    return Finding(kind, "udev rule", False, detail, remedies.install_udev_rules())


def _display(kind: str) -> Finding:
    item, needs = "display and OpenGL", "The depth engine needs OpenGL 4.4 (its error 204)"
    if not os.environ.get("DISPLAY"):
        remedy = "Run it in a desktop session; over SSH, set DISPLAY=:0. Replay needs neither."
        return Finding(kind, item, False, f"{needs}, and DISPLAY is not set.", remedy)
    if not ctypes.util.find_library("GL"):
        remedy = "Install your graphics driver, and libgl1."
        return Finding(kind, item, False, f"{needs}, and there is no libGL.", remedy)
    return Finding(kind, item, True, "Both are there; `glxinfo -B` must show OpenGL 4.4 or later.")


def _egl(kind: str) -> Finding:
    item = "EGL and OpenGL"
    needs = "The Bolt's depth engine needs libEGL.so.1 and OpenGL 4.3 (its error 204)"
    if not ctypes.util.find_library("EGL"):
        remedy = "Install your graphics driver, and libegl1. The Mega and replay need neither."
        return Finding(kind, item, False, f"{needs}, and there is no libEGL.", remedy)
    return Finding(kind, item, True, f"{needs}. libEGL is there; `glxinfo -B` shows the version.")


def _opencv() -> Finding:
    """OpenCV's packages all install as cv2, so pip lets an old one overwrite ours."""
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
    """macOS's loader does not search Homebrew's folder, where Open3D's wheel expects it."""
    if HOMEBREW_LIBUSB.exists():
        return Finding("app", "libusb", True, "It is installed.")
    detail = "Open3D needs it, to fuse depth."
    return Finding("app", "libusb", False, detail, "Run `brew install libusb`.")
