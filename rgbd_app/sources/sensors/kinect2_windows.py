"""The Kinect v2 on Windows, through kinect-next. This runs in the SDK's process."""

import time
from collections.abc import Iterator
from typing import Any

import kinect_next
import numpy as np

from rgbd_app.errors import SourceError
from rgbd_app.imaging.registration import Registration
from rgbd_app.sources.raw import RawCapture, Rig
from rgbd_app.sources.sensors import kinect2
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, require_device
from rgbd_app.sources.sensors.wire import SdkMissing

_WAKING_S = 3.0  # the runtime takes a second or two to report an attached device
_WAIT_MS = 200


def devices() -> Iterator[str]:
    """Yield the one device that Microsoft's runtime can serve, and shares among programs."""
    with _sensor(kinect_next.StreamType.NONE) as sensor:
        if _appears(sensor):
            yield "Kinect v2"


def stream(index: int, depth_mode: str, resolution: str, fps: int) -> Iterator[Rig | RawCapture]:
    kinds = kinect_next.StreamType
    with _sensor(kinds.COLOR | kinds.DEPTH | kinds.INFRARED) as sensor:
        require_device("kinect2", index, int(_appears(sensor)))
        captures = _captures(sensor)
        next(captures)  # the calibration is empty until frames flow
        yield Rig.from_registration(_cameras(sensor.mapper), fps)
        yield from captures


def _sensor(streams: Any) -> Any:
    try:
        return kinect_next.KinectSensor(streams)
    except kinect_next.KinectNotAvailableError:
        raise SdkMissing("The Kinect v2 needs Microsoft's runtime, Kinect20.dll.") from None


def _appears(sensor: Any) -> bool:
    deadline = time.monotonic() + _WAKING_S
    while not sensor.is_available and time.monotonic() < deadline:
        time.sleep(0.05)
    return sensor.is_available


def _captures(sensor: Any) -> Iterator[RawCapture]:
    while sensor.is_available:
        try:
            frames = sensor.wait_for_frames(_WAIT_MS)
        except kinect_next.KinectTimeoutError:
            continue  # `LiveSensor` decides when the stream has stalled
        if frames.color and frames.depth:
            infrared = frames.infrared.data if frames.infrared else None
            seconds = frames.relative_time_ns / 1e9
            yield kinect2.unmirrored(seconds, frames.color.data, frames.depth.data, infrared)
    stream_advice = BACK_ENDS["kinect2"].binding.stream_advice
    raise SourceError(
        f"The Kinect v2 was unplugged, or lost its power or USB link. {stream_advice}"
    )


def _cameras(mapper: Any) -> Registration:
    """Fit a pair of cameras to the runtime's coordinate mapper.

    Microsoft's points are in metres. Their x grows with the mirrored image's columns, and y is up.
    """
    rows, columns = np.indices(kinect2.DEPTH_SIZE[::-1])
    depth_mm = np.zeros(rows.shape, np.uint16)
    pixels = np.dstack([columns, rows])[kinect2.GRID].reshape(-1, 2)
    answers = []
    for distance_mm in kinect2.DISTANCES_MM:
        depth_mm[:] = distance_mm
        points = mapper.map_depth_frame_to_camera_space(depth_mm)[kinect2.GRID].reshape(-1, 3)
        in_color = mapper.map_depth_frame_to_color_space(depth_mm)[kinect2.GRID].reshape(-1, 2)
        answers.append((points * (1000, -1000, 1000), pixels, in_color))
    return kinect2.fit_cameras(*map(np.vstack, zip(*answers, strict=True)))
