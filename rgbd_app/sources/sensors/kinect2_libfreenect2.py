"""The Kinect v2 on Linux and macOS, through libfreenect2. This runs in the SDK's process."""

import os
import queue
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import freenect2
import numpy as np

from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from rgbd_app.imaging.registration import Registration
from rgbd_app.sources.raw import RawCapture, Rig
from rgbd_app.sources.sensors import kinect2
from rgbd_app.sources.sensors.back_end import LINUX, system
from rgbd_app.sources.sensors.back_ends import require_device

_TICKS_PER_S = 8000
_PAIRING_TICKS = 400  # 50 ms: in dim light colour comes at half the rate of depth
_COLORS_KEPT = 12  # without a graphics card, depth arrives up to this many frames after colour
_BACKLOG = 9
_DEPTH_SCALE, _COLOR_SCALE = 0.01, 0.002199  # the units of the device's polynomial


def devices() -> Iterator[str]:
    for index in range(_count()):
        yield f"Kinect v2 {index}"


def stream(index: int, depth_mode: str, resolution: str, fps: int) -> Iterator[Rig | RawCapture]:
    require_device("kinect2", index, _count())
    if system() == LINUX and not os.environ.get("DISPLAY"):
        # The default pipeline uses OpenGL, and ends the process if it cannot open a window.
        os.environ.setdefault("LIBFREENECT2_PIPELINE", "cpu")
    try:
        handle = freenect2.lib.freenect2_open_device_by_index(freenect2._get_freenect2(), index)
        device = freenect2.Device(handle)
    except freenect2.NoDeviceError:
        raise SourceError(
            "The Kinect v2 cannot be opened: another program has it, it is not on USB 3, or the "
            "udev rule is missing."
        ) from None
    arrived: queue.Queue[tuple[Any, Any]] = queue.Queue(_BACKLOG)

    def listen(kind: Any, frame: Any) -> None:
        with suppress(queue.Full):
            arrived.put_nowait((kind, frame))

    device.start(listen)
    try:
        yield Rig.from_registration(
            _cameras(device.ir_camera_params, device.color_camera_params), fps
        )
        yield from _paired(arrived)
    finally:
        device.stop()
        device.close()


def _count() -> int:
    """Count the devices. The binding opens only the first, so its C functions are used instead."""
    return freenect2.lib.freenect2_enumerate_devices(freenect2._get_freenect2())


def _paired(arrived: "queue.Queue[tuple[Any, Any]]") -> Iterator[RawCapture]:
    """Pair each depth image with its infrared, which arrives first, and the nearest colour."""
    colors: deque[Any] = deque(maxlen=_COLORS_KEPT)
    infrared = None
    while True:
        kind, frame = arrived.get()  # if the device is unplugged, `LiveSensor` times out
        if frame.status:  # the library could not decode it
            continue
        if kind is freenect2.FrameType.Color:
            colors.append(frame)
        elif kind is freenect2.FrameType.Ir:
            infrared = frame
        elif colors:
            ticks = frame.timestamp
            color = min(colors, key=lambda each: abs(each.timestamp - ticks))
            yield kinect2.unmirrored(
                ticks / _TICKS_PER_S,
                color.to_array() if abs(color.timestamp - ticks) <= _PAIRING_TICKS else None,
                _plane(frame),
                _plane(infrared) if infrared and infrared.timestamp == ticks else None,
                color_order=color.format.name.removesuffix("X"),
            )


def _plane(frame: Any) -> np.ndarray:
    return np.rint(np.nan_to_num(frame.to_array(), posinf=0).clip(0, 65535)).astype(np.uint16)


def _cameras(ir: Any, color: Any) -> Registration:
    """Fit a pair of cameras to the device's own mapping from depth pixels to colour pixels.

    That mapping is a cubic polynomial in the undistorted depth pixel, plus a shift in proportion to
    1/z.
    """
    if not (ir.fx > 0 and color.fx > 0 and color.shift_d > 0):
        raise SourceError("The Kinect v2 did not start: it needs its power adapter and USB 3.")
    camera = Pinhole(ir.fx, ir.fy, ir.cx, ir.cy)
    lens = Lens(camera, *kinect2.DEPTH_SIZE, (ir.k1, ir.k2, ir.p1, ir.p2, ir.k3))
    rows, columns = (grid[kinect2.GRID].reshape(-1, 1) for grid in np.indices((424, 512)))
    points = camera.unproject(columns, rows, np.array(kinect2.DISTANCES_MM)).reshape(-1, 3)
    x, y = ((camera.project(points) - (ir.cx, ir.cy)) * _DEPTH_SCALE).T

    def cubic(axis: str) -> np.ndarray:
        powers = [(i, j) for i, j in product(range(4), repeat=2) if i + j <= 3]
        terms = [getattr(color, f"m{axis}_x{i}y{j}") * x**i * y**j for i, j in powers]
        return np.sum(terms, axis=0) / _COLOR_SCALE

    shift = color.fx * color.shift_m * (1 / points[:, 2] - 1 / color.shift_d)
    in_color = np.column_stack([cubic("x") + shift + color.cx, cubic("y") + color.cy])
    return kinect2.fit_cameras(points, lens.project(points), in_color)
