"""A fake of the binding itself, which cannot be built without libfreenect2.

It plays the mirrored images in STAND_IN_FILE as the library delivers them: singly, from a thread,
with depth as floats, and here with colour at half the rate and stamped a little later.
"""

import json
import os
import threading
import time
from enum import Enum
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from control import FILE, FRAME_S, fault, log_call

FrameType = Enum("FrameType", "Color Ir Depth")
FrameFormat = Enum("FrameFormat", "Float BGRX RGBX")
TICKS = 267  # of 0.125 ms, in a frame's time

lib = SimpleNamespace(
    freenect2_enumerate_devices=lambda library: int(not fault("unplug")),
    freenect2_open_device_by_index=lambda library, index: not fault("busy"),
)


class NoDeviceError(RuntimeError):
    pass


def _get_freenect2():
    return object()


class Device:
    def __init__(self, c_object):
        log_call("open")
        if fault("no-opengl") and os.environ.get("LIBFREENECT2_PIPELINE") != "cpu":
            os._exit(255)
        if not c_object:
            raise NoDeviceError

    def start(self, listener):
        ir, color = json.loads(Path(FILE, "calibration.json").read_text())
        self.ir_camera_params = SimpleNamespace(**ir)
        self.color_camera_params = SimpleNamespace(**color)
        threading.Thread(target=self._play, args=(listener,), daemon=True).start()

    def stop(self):
        log_call("stop")

    def close(self):
        log_call("close")

    def _play(self, listener):
        colors, depths, infrareds = (
            np.load(Path(FILE, f"{name}.npy"), "r") for name in ("color", "depth", "infrared")
        )

        def deliver(kind, pixel_format, ticks, pixels):
            about = {"format": pixel_format, "timestamp": ticks, "status": 0}
            listener(kind, SimpleNamespace(**about, to_array=lambda: pixels))

        for number in count():
            time.sleep(FRAME_S)
            if fault("unplug") or fault("stall"):
                continue
            at, ticks = number // 2 % len(depths), number * TICKS
            if number % 2 == 0:
                rgbx = colors[at].take([2, 1, 0, 3], axis=2)
                deliver(FrameType.Color, FrameFormat.RGBX, ticks + 50, rgbx)
            depth = depths[at].astype(np.float32)
            depth[0, :3] = np.nan, np.inf, -1
            deliver(FrameType.Ir, FrameFormat.Float, ticks, infrareds[at].astype(np.float32))
            deliver(FrameType.Depth, FrameFormat.Float, ticks, depth)
