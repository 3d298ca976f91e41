"""The Azure Kinect, through pyk4a. This runs in the SDK's process.

Colour is requested as MJPG, and the SDK neither decodes nor registers anything, so a damaged JPEG
cannot end the stream.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

import pyk4a

from rgbd_app.errors import SourceError
from rgbd_app.sources.raw import RawCapture, RawImage, Rig
from rgbd_app.sources.sensors.azure_calibration import COLOR_MODES, DEPTH_MODES, read_calibration
from rgbd_app.sources.sensors.back_ends import require_device

_WAIT_MS = 200
_POWERLINE = {50: 1, 60: 2}


def devices() -> Iterator[str]:
    for index in range(pyk4a.connected_device_count()):
        yield f"Azure Kinect {index}"


def stream(
    index: int,
    depth_mode: str,
    resolution: str,
    fps: int,
    exposure_us: int | None,
    mains_hz: int | None,
) -> Iterator[Rig | RawCapture]:
    require_device("azure", index, pyk4a.connected_device_count())
    depth, color = DEPTH_MODES[depth_mode], COLOR_MODES[resolution]
    config = pyk4a.Config(
        color_resolution=pyk4a.ColorResolution[color.sdk_name],
        color_format=pyk4a.ImageFormat.COLOR_MJPG,
        depth_mode=pyk4a.DepthMode[depth.sdk_name],
        camera_fps=pyk4a.FPS[f"FPS_{fps}"],
    )
    device = pyk4a.PyK4A(config, index, thread_safe=False)  # True holds the GIL while waiting
    # pyk4a's errors have no text, so `cause` is set before each step that can fail.
    cause = "cannot be opened: another program has it, or you lack permission to use it"
    try:
        device.open()
        cause = "refused the exposure or mains frequency"
        _set_exposure(device, exposure_us, mains_hz)
        cause = f"could not start its cameras: {_likely_obstacle()}"
        device.start()
        yield Rig.from_registration(read_calibration(device.calibration_raw, depth, color), fps)
        cause = "was unplugged, or lost its power or USB link"
        while True:
            try:
                capture = device.get_capture(_WAIT_MS)
            except pyk4a.K4ATimeoutException:
                continue  # `LiveSensor` decides when the stream has stalled
            if capture.color is not None and capture.depth is not None:
                seconds, ir = capture.depth_timestamp_usec / 1e6, capture.ir
                yield RawCapture(
                    seconds,
                    RawImage("MJPG", *color.size, seconds, capture.color.tobytes()),
                    RawImage("Z16", *depth.size, seconds, capture.depth.tobytes()),
                    None if ir is None else RawImage("Y16", *depth.size, seconds, ir.tobytes()),
                )
    except pyk4a.K4AException:
        raise SourceError(f"The Azure Kinect {cause}.") from None
    finally:
        if device.is_running:  # stop() segfaults on a device that is not running
            device.stop()
        elif device.opened:
            device.close()


def _set_exposure(device: pyk4a.PyK4A, exposure_us: int | None, mains_hz: int | None) -> None:
    if mains_hz:
        device.powerline_frequency = _POWERLINE[mains_hz]
    if exposure_us:
        device.exposure = exposure_us
    else:
        with suppress(pyk4a.K4AException):  # a manual exposure lasts until the power is cut
            device.exposure_mode_auto = True


def _likely_obstacle() -> str:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        return "its depth engine needs a display with OpenGL 4.4, and DISPLAY is not set"
    return "it needs OpenGL 4.4, its power supply and a USB 3 port"
