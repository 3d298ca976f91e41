"""The table of every kind of sensor. Importing it loads no SDK.

A binding's module runs only in the SDK's process, and has two generators. `devices()` yields a
label for each attached device. `stream(index, **settings)` yields a `Rig`, and then a `RawCapture`
for each frame.
"""

import re
from dataclasses import replace

from rgbd_app.errors import SourceError
from rgbd_app.sources.sensors.back_end import LINUX, MACOS, WINDOWS, BackEnd, Binding

_PRIVACY = "In Settings > Privacy > Camera, let desktop apps use the camera."
_COMPILER = "Microsoft's C++ Build Tools"
_KINECT2_DROPS_OUT = (
    "If it drops out every few seconds, enable its microphone in Windows' sound and privacy "
    "settings, and install Kinect for Windows Runtime 2.2.1811 or later."
)
_TIME_OF_FLIGHT_MODES = ("nfov", "nfov-binned", "wfov", "wfov-binned")

_PYK4A = Binding(module="azure", package="pyk4a", pip="pyk4a>=1.5")
_FREENECT = Binding(module="kinect", package="freenect", pip="freenect>=0.1")
_FREENECT2 = Binding(
    module="kinect2_libfreenect2",
    package="freenect2",
    pip="freenect2==0.2.3",
    sdk="Build and install libfreenect2 (github.com/OpenKinect/libfreenect2) where pkg-config "
    "and the system's loader find it.",
    stream_advice="If it never starts, OpenGL may be failing: set LIBFREENECT2_PIPELINE=cpu.",
)
_ORBBEC = Binding(
    module="femto",
    package="pyorbbecsdk",
    pip="--no-deps pyorbbecsdk2==2.1.2",  # its requirements would downgrade PyAV
    sdk="Orbbec's package needs Python 3.13 or earlier.",
)
_REALSENSE = Binding(module="realsense", package="pyrealsense2", pip="pyrealsense2>=2.59")
_PYAV = Binding(module="webcam", package="av", pip="av>=18.1")

BACK_ENDS = {
    "azure": BackEnd(
        label="Azure Kinect",
        bindings={
            LINUX: replace(
                _PYK4A, sdk="Install the Azure Kinect SDK 1.4 (libk4a1.4, libk4a1.4-dev) and g++."
            ),
            WINDOWS: replace(
                _PYK4A,
                sdk=f"Install the Azure Kinect SDK 1.4 and {_COMPILER}, and set K4A_DLL_DIR to "
                "the folder of k4a.dll.",
                device=_PRIVACY,
            ),
            MACOS: replace(_PYK4A, sdk="Its SDK does not run on macOS; play .mkv files instead."),
        },
        cables="Plug in its power supply and a USB 3 port, and wait for the steady white light.",
        udev_text="097c",
        has_infrared=True,
        depth_modes=_TIME_OF_FLIGHT_MODES,
        resolutions=("720p", "1080p", "1440p", "1536p", "2160p", "3072p"),
        rates=(30, 15, 5),
        slow_modes=("wfov", "3072p"),
        exposures_us=range(500, 133_331),
        exposure_steps_us={
            50: (500, 1250, 2500, 10000, 20000, 30000, 40000,
                 50000, 60000, 80000, 100000, 120000, 130000),
            60: (500, 1250, 2500, 8330, 16670, 33330, 41670,
                 50000, 66670, 83330, 100000, 116670, 133330),
        },
    ),
    "kinect": BackEnd(
        label="Kinect v1",
        bindings={
            LINUX: replace(
                _FREENECT,
                sdk="Install libfreenect with its headers (libfreenect-dev on Debian and Ubuntu).",
            ),
            WINDOWS: replace(
                _FREENECT,
                sdk=f"Install {_COMPILER}, and build libfreenect "
                "(github.com/OpenKinect/libfreenect) with them.",
                device="Give its camera the libusbK driver, with Zadig.",
            ),
            MACOS: replace(_FREENECT, sdk="Run `brew install libfreenect`."),
        },
        cables="Plug in its power supply and USB.",
        udev_text="02ae",
        depth_modes=("640x480",),
        resolutions=("480p",),
        rates=(30,),
    ),
    "kinect2": BackEnd(
        label="Kinect v2",
        bindings={
            LINUX: _FREENECT2,
            WINDOWS: Binding(
                module="kinect2_windows",
                package="kinect_next",
                pip="kinect-next==3.0.0",
                sdk="Install Microsoft's Kinect for Windows SDK 2.0.",
                device=f"{_PRIVACY} {_KINECT2_DROPS_OUT}",
                stream_advice=_KINECT2_DROPS_OUT,
            ),
            MACOS: _FREENECT2,
        },
        cables="Plug in its power adapter and a USB 3 port.",
        udev_text="02c4",
        has_infrared=True,
        depth_modes=("512x424",),
        resolutions=("1080p",),
        rates=(30,),
    ),
    "femto": BackEnd(
        label="Orbbec Femto",
        bindings={
            LINUX: replace(
                _ORBBEC,
                stream_advice="If a Femto Bolt never starts, check for libEGL.so.1 and OpenGL 4.3, "
                "which its depth engine needs.",
            ),
            WINDOWS: replace(
                _ORBBEC,
                device=f"{_PRIVACY} Run Orbbec's obsensor_metadata_win10.ps1 once as "
                "administrator, for timestamps.",
            ),
            MACOS: _ORBBEC,
        },
        cables="Plug in its power supply and a USB 3 port. The network is never searched.",
        udev_text="066b",
        has_infrared=True,
        depth_modes=_TIME_OF_FLIGHT_MODES,
        resolutions=("720p", "1080p", "1440p", "2160p"),
        rates=(30, 25, 15, 5),
        slow_modes=("wfov",),
        exposures_us=range(100, 200_001),
    ),
    "realsense": BackEnd(
        label="RealSense",
        bindings={
            LINUX: replace(_REALSENSE, sdk="Install libusb (libusb-1.0-0 on Debian and Ubuntu)."),
            WINDOWS: replace(
                _REALSENSE, sdk="Install Microsoft's Visual C++ Redistributable.", device=_PRIVACY
            ),
            MACOS: replace(_REALSENSE, sdk="Its package has no build for Apple silicon."),
        },
        cables="Plug it into a USB 3 port.",
        udev_text="realsense",
        absent_hint="its SDK no longer supports the L515 or the SR300",
        depth_modes=("auto", "640x480", "848x480", "1280x720"),
        resolutions=("auto", "480p", "720p", "1080p"),
        rates=(30, 15, 6),
        exposures_us=range(100, 160_001),
    ),
    "webcam": BackEnd(
        label="webcam",
        bindings={
            LINUX: replace(_PYAV, device="If you may not open /dev/video0, join the group video."),
            WINDOWS: replace(_PYAV, device=_PRIVACY),
            MACOS: replace(
                _PYAV, device="In System Settings > Privacy > Camera, allow your terminal."
            ),
        },
        cables="Plug it in.",
        udev_text=None,
        has_depth=False,
        depth_modes=("none",),
        resolutions=("auto", "480p", "720p", "1080p"),
        rates=(30, 15),
    ),
}  # fmt: skip
SENSOR_KINDS = tuple(BACK_ENDS)
SDK_SUFFIXES = (".bag", ".db3")  # of the recordings that a sensor's SDK plays
COLOR_SIZES = {"480p": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080)}


def parse_sensor(spec: str) -> tuple[str, int] | None:
    """Return the kind and index that text such as `azure` or `azure:1` names, or else None."""
    parts = re.fullmatch(r"(\w+)(?::([0-9]{1,3}))?", spec)
    return (parts[1], int(parts[2] or 0)) if parts and parts[1] in BACK_ENDS else None


def require_device(kind: str, index: int, attached: int) -> None:
    """Raise `SourceError` unless device `index` is among the `attached` ones.

    Call this before opening a device. Without one, SDKs block for a long time or give no reason.
    """
    if not attached:
        raise SourceError(BACK_ENDS[kind].absent_message)
    if index >= attached:
        raise SourceError(f"There is no {kind}:{index}, as the last one is {kind}:{attached - 1}.")
