"""Webcams, through FFmpeg's capture devices. This runs in the SDK's process."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import av

from rgbd_app.errors import SourceError
from rgbd_app.sources.raw import RawCapture, RawImage, Rig
from rgbd_app.sources.sensors.back_end import LINUX, MACOS, WINDOWS, system
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, COLOR_SIZES, require_device

_FORMATS = {LINUX: "v4l2", WINDOWS: "dshow", MACOS: "avfoundation"}
# MJPEG is tried first, because most webcams give uncompressed 720p at only ten frames a second.
# PyAV can choose the codec only on Linux. DirectShow picks the first with the size and the rate.
_CODECS = {LINUX: ({"input_format": "mjpeg"}, {}), WINDOWS: ({},), MACOS: ({},)}
_FULL_RATES = (30, 60)  # AVFoundation opens a camera only at the top of one of its ranges of rates
_BUFFER = {"rtbufsize": "32M"}  # DirectShow's default buffer is smaller than one 1080p picture
_DEPTH_CAMERA = re.compile("kinect|realsense|orbbec|femto", re.IGNORECASE)
_NODES = Path("/sys/class/video4linux")


def devices() -> Iterator[str]:
    for camera in _cameras():
        yield f"{camera.description} (webcam, no depth)"


def stream(index: int, depth_mode: str, resolution: str, fps: int) -> Iterator[Rig | RawCapture]:
    cameras = _cameras()
    require_device("webcam", index, len(cameras))
    container, rate = _open(cameras[index].name, resolution, fps)
    with container:
        stated = container.streams.video[0].average_rate
        yield Rig(min(float(stated or fps), fps), None, has_depth=False)
        try:
            for frame in islice(_frames(container), 0, None, rate // fps):
                size = (frame.width, frame.height)
                if size != COLOR_SIZES.get(resolution, size):  # Linux gives the nearest size
                    raise SourceError(f"This webcam has no {resolution}; choose another size.")
                seconds, pixels = frame.time or 0.0, frame.to_ndarray(format="rgb24").tobytes()
                yield RawCapture(seconds, RawImage("RGB8", *size, seconds, pixels), None)
        except av.FFmpegError:
            raise SourceError("The webcam was unplugged, or lost its USB link.") from None


def _cameras() -> list[Any]:
    """List the cameras. Depth cameras come last, since opening one here takes it from its SDK."""
    try:
        listed = av.enumerate_input_devices(_FORMATS[system()])
    except (av.FFmpegError, OSError):  # Windows raises an error when there is no camera
        return []
    return sorted(
        filter(_gives_pictures, listed),
        key=lambda each: (bool(_DEPTH_CAMERA.search(each.description)), len(each.name), each.name),
    )


def _gives_pictures(device: Any) -> bool:
    """Tell cameras from the microphones, screens and metadata nodes that FFmpeg also lists."""
    with suppress(OSError):
        if system() == LINUX and int((_NODES / Path(device.name).name / "index").read_text()):
            return False
    is_screen = device.description.startswith("Capture screen")
    return "video" in (device.media_types or ["video"]) and not is_screen


def _open(name: str, resolution: str, fps: int) -> tuple[Any, int]:
    """Open the camera in the first mode that it accepts, and return it with that mode's rate.

    The rate is a multiple of `fps`. With the resolution `auto`, the last mode tried is the camera's
    own default.
    """
    names = ("720p", "480p") if resolution == "auto" else (resolution,)
    modes = [
        {"video_size": "{}x{}".format(*COLOR_SIZES[size]), "framerate": str(rate), **codec}
        for size in names
        for rate in sorted({fps, *_FULL_RATES})
        for codec in _CODECS[system()]
    ]
    if resolution == "auto":
        modes.append({})
    address = f"video={name}" if system() == WINDOWS else name
    for mode in modes:
        try:
            camera = av.open(address, format=_FORMATS[system()], container_options=mode | _BUFFER)
            return camera, int(mode.get("framerate", fps))
        except av.FFmpegError as error:
            reason = error.strerror
    lacks = "" if resolution == "auto" else f"it lacks {resolution} at {fps} frames a second, "
    raise SourceError(
        f"The webcam cannot be opened ({reason}): {lacks}another program has it, or you may not "
        f"use it. {BACK_ENDS['webcam'].binding.device}"
    )


def _frames(container: Any) -> Iterator[Any]:
    while True:
        try:
            yield from container.decode(video=0)
            return
        except av.InvalidDataError:  # a damaged JPEG costs one frame
            continue
        except av.BlockingIOError:  # macOS does not wait for the next picture
            time.sleep(0.005)
