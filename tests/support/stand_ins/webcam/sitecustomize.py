"""On a child's PYTHONPATH, this gives the real PyAV a camera: FFmpeg's test device, lavfi.

It plays the video STAND_IN_FILE over and over, and has only an uncompressed 640 × 480 at 30.
"""

import errno
import os
import time
from pathlib import Path

import av
from control import FILE, FRAME_S, fault, log_call

open_device = av.open


class Camera:
    def __init__(self, name, *, format, container_options):
        size, rate = map(container_options.get, ("video_size", "framerate"))
        is_compressed = "mjpeg" in container_options.values()
        log_call(format, name, size, rate, "mjpeg" if is_compressed else "raw")
        if fault("busy") or is_compressed or (size, rate) != ("640x480", "30"):
            raise av.FFmpegError(errno.EIO, "I/O error")
        os.chdir(Path(FILE).parent)  # a path would need escaping
        graph = f"movie={Path(FILE).name}:loop=0,setpts=N/30/TB"
        self.device = open_device(graph, format="lavfi")
        self.streams = self.device.streams

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.device.close()

    def decode(self, **streams):
        for frame in self.device.decode(**streams):
            time.sleep(FRAME_S)
            while fault("stall"):
                time.sleep(0.01)
            if fault("unplug"):
                raise av.FFmpegError(errno.ENODEV, "No such device")
            yield frame


def listed(format):
    devices = [
        av.DeviceInfo("a", "Intel RealSense Depth Camera 435", False, ["video"]),
        av.DeviceInfo("b", "Microphone", False, ["audio"]),
        av.DeviceInfo("c", "Integrated Camera", False, ["video"]),
    ]
    return [] if fault("unplug") else devices[0 if fault("depth-camera") else 1 :]


av.open, av.enumerate_input_devices = Camera, listed
