"""The Kinect v1 (Xbox 360), through freenect's callbacks. This runs in the SDK's process."""

import ctypes
import os
from collections.abc import Iterator

import freenect
import numpy as np

from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.sources.raw import RawCapture, RawImage, Rig
from rgbd_app.sources.sensors.back_end import LINUX, WINDOWS, system
from rgbd_app.sources.sensors.back_ends import require_device

_SIZE = (640, 480)
_NOMINAL_INTRINSICS = "525,525,319.5,239.5"  # the binding cannot read the device's own
_DRIVER = " or the gspca_kinect driver" if system() == LINUX else ""
_TICKS_PER_S = 60e6
_TICKS_WRAP = 1 << 32


def devices() -> Iterator[str]:
    for index in range(freenect.num_devices(_context())):
        yield f"Kinect v1 {index}"


def stream(index: int, depth_mode: str, resolution: str, fps: int) -> Iterator[Rig | RawCapture]:
    rig, context = Rig(fps, _camera()), _context()
    require_device("kinect", index, freenect.num_devices(context))
    _leave_out_the_motor(context)
    device = freenect.open_device(context, index)
    if device is None:
        raise SourceError(
            f"The Kinect v1 cannot be opened: another program{_DRIVER} has it, "
            "its power supply is off, or you lack permission to use it."
        )
    fresh: dict[str, bytes] = {}  # copies, since the driver reuses its buffers
    ticks = 0

    def on_depth(_device: object, image: np.ndarray, stamp: int) -> None:
        nonlocal ticks
        fresh["Z16"] = image.tobytes()
        ticks += (stamp - ticks) % _TICKS_WRAP

    def on_color(_device: object, image: np.ndarray, _stamp: int) -> None:
        fresh["RGB8"] = image.tobytes()

    try:
        freenect.set_depth_mode(device, freenect.RESOLUTION_MEDIUM, freenect.DEPTH_REGISTERED)
        freenect.set_video_mode(device, freenect.RESOLUTION_MEDIUM, freenect.VIDEO_RGB)
        freenect.set_depth_callback(device, on_depth)
        freenect.set_video_callback(device, on_color)
        freenect.start_depth(device)
        freenect.start_video(device)
        yield rig
        while freenect.process_events(context) >= 0:
            if len(fresh) == 2:
                seconds = ticks / _TICKS_PER_S
                images = (RawImage(f, *_SIZE, seconds, fresh.pop(f)) for f in ("RGB8", "Z16"))
                yield RawCapture(seconds, *images)
    except GeneratorExit:  # not `finally`, because stopping an unplugged device hangs
        freenect.stop_depth(device)
        freenect.stop_video(device)
        freenect.close_device(device)
        raise
    raise SourceError("The Kinect v1 was unplugged, or lost its power or USB link.")


def _context() -> object:
    context = freenect.init()
    if context is None:
        raise SourceError("libfreenect cannot reach this computer's USB.")
    return context


def _leave_out_the_motor(context: object) -> None:
    """Make libfreenect open the camera alone.

    The binding also asks for the motor, which model 1473 and the Kinect for Windows cannot open
    without a firmware upload. The binding has no call to change that, so the C library is called
    directly. Its pointer is the only field of the binding's context object.
    """
    pointer = ctypes.c_void_p.from_address(id(context) + object.__basicsize__)
    library = ctypes.CDLL("freenect" if system() == WINDOWS else freenect.__file__)
    library.freenect_select_subdevices(pointer, freenect.DEVICE_CAMERA)


def _camera() -> Pinhole:
    text = os.environ.get("RGBD_APP_KINECT_INTRINSICS", _NOMINAL_INTRINSICS)
    try:
        fx, fy, cx, cy = numbers = [float(number) for number in text.split(",")]
        if all(0 < number < 10_000 for number in numbers):
            return Pinhole(fx, fy, cx, cy)
    except ValueError:
        pass
    raise SourceError(f"RGBD_APP_KINECT_INTRINSICS must be fx,fy,cx,cy in pixels, not {text}.")
