"""What each sensor's back end lacks on this computer, and the remedy."""

import ctypes.util
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from rgbd_app.sources.sensors.discovery import SENSOR_KINDS, list_devices
from rgbd_app.sources.sensors.sdk_client import SdkError

UDEV_FOLDERS = tuple(Path(root, "udev/rules.d") for root in ("/etc", "/usr/lib", "/lib"))

_UDEV_MARKS = {"azure": "097c", "kinect": "02ae", "realsense": "realsense"}
_SDK_REMEDIES = {
    "azure": "Install the Azure Kinect SDK 1.4: libk4a1.4 and libk4a1.4-dev on Linux; on Windows "
    "its installer, with K4A_DLL_DIR set to the folder of k4a.dll. See docs/sensors.md.",
    "kinect": "Install libfreenect: libfreenect-dev and libusb-1.0-0-dev on Debian and Ubuntu.",
    "realsense": "Install libusb: libusb-1.0-0 on Debian and Ubuntu.",
}
_DEVICE_REMEDIES = {
    "azure": "Plug in its power supply and a USB 3 port, and wait for the steady white light.",
    "kinect": "Plug in its power supply and USB.",
    "realsense": "Plug it into a USB 3 port.",
}
_OPENCV_WITH_QT = ("opencv-python", "opencv-contrib-python")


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
    return [_opencv(), *([_xcb_cursor()] if sys.platform == "linux" else []), *sensors]


def _sensor(kind: str) -> list[Finding]:
    """Package, SDK library and device each need the one before, so they end at the first fault."""
    back_end = BACK_ENDS[kind]
    try:
        labels = [device.label for device in list_devices(kind)]
        fault = None if labels else SdkError(f"No {back_end.label} is connected.")
    except SdkError as error:
        labels, fault = [], error
    install = _package_remedy(kind)
    steps = {
        "package": (f"{back_end.package} is installed.", f"{_SDK_REMEDIES[kind]} {install}"),
        "SDK library": ("It loads.", _SDK_REMEDIES[kind]),
        "device": (", ".join(labels), _DEVICE_REMEDIES[kind]),
    }
    findings = []
    for item, (detail, remedy) in steps.items():
        if fault and fault.item == item:
            findings.append(Finding(kind, item, False, str(fault), remedy))
            break
        findings.append(Finding(kind, item, True, detail))
    if sys.platform == "linux":
        findings.append(_udev_rule(kind))
        if kind == "azure":
            findings.append(_display())
    return findings


def _package_remedy(kind: str) -> str:
    if getattr(sys, "frozen", False):
        return f"A bundle cannot gain it; build one with `{kind}` in RGBD_APP_EXTRAS."
    return f"Run `installers/run.sh --{kind}`, or `pip install {BACK_ENDS[kind].package}`."


def _udev_rule(kind: str) -> Finding:
    for path in (path for folder in UDEV_FOLDERS for path in sorted(folder.glob("*.rules"))):
        with suppress(OSError):
            if _UDEV_MARKS[kind].encode() in path.read_bytes().lower():
                return Finding(kind, "udev rule", True, str(path))
    return Finding(kind, "udev rule", False, "Without one only root can open it.", _udev_remedy())


def _udev_remedy() -> str:
    folder = Path(sys.executable).parent if getattr(sys, "frozen", False) else "installers/udev"
    rules = shlex.quote(f"{folder}/60-rgbd-app.rules")
    return (
        f"Run `sudo cp {rules} /etc/udev/rules.d/ && sudo udevadm control --reload`, "
        "then plug the sensor in again."
    )


def _display() -> Finding:
    item, needs = "display and OpenGL", "The depth engine needs OpenGL 4.4 (its error 204)"
    if not os.environ.get("DISPLAY"):
        remedy = "Run it in a desktop session; over SSH, set DISPLAY=:0. Replay needs neither."
        return Finding("azure", item, False, f"{needs}, and DISPLAY is not set.", remedy)
    if not ctypes.util.find_library("GL"):
        remedy = "Install your graphics driver, and libgl1."
        return Finding("azure", item, False, f"{needs}, and there is no libGL.", remedy)
    return Finding(
        "azure", item, True, "Both are there; `glxinfo -B` must show OpenGL 4.4 or later."
    )


def _opencv() -> Finding:
    for name in _OPENCV_WITH_QT:
        with suppress(metadata.PackageNotFoundError):
            detail = f"{name} {metadata.version(name)} brings Qt plugins that crash the window."
            remedy = (
                f"Run `pip uninstall {name}`, then "
                "`pip install --force-reinstall --no-deps opencv-python-headless`."
            )
            return Finding("app", "OpenCV", False, detail, remedy)
    return Finding("app", "OpenCV", True, "No build with its own Qt is installed.")


def _xcb_cursor() -> Finding:
    if ctypes.util.find_library("xcb-cursor"):
        return Finding("app", "libxcb-cursor", True, "It is installed.")
    remedy = "Run `sudo apt install libxcb-cursor0`."
    return Finding("app", "libxcb-cursor", False, "The window needs it under X11.", remedy)
