"""RealSense cameras and their recordings, through pyrealsense2. This runs in the SDK's process."""

import queue
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import timedelta
from itertools import islice
from typing import Any

import numpy as np
import pyrealsense2 as rs

from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from rgbd_app.imaging.registration import Registration
from rgbd_app.sources.raw import RawCapture, RawImage, Rig
from rgbd_app.sources.sensors.back_ends import COLOR_SIZES, require_device

_NO_NETWORK = '{"dds": {"enabled": false}}'  # a user's own settings could turn discovery on
_FORMATS = {"YUYV": "YUY2", "MJPEG": "MJPG"}  # the others have the SDK's names
_POWERLINE = {50: 1, 60: 2}
_COLOR_EXPOSURE_UNIT_US = 100
_WAIT_MS = 200
_BATCH = 8  # images read from a file before playback is paused
_ENDS_IMAGES, _ENDS_S = 60, 0.5  # how much of a file is read to find its first and last images


def devices() -> Iterator[str]:
    for device in rs.context(_NO_NETWORK).query_devices():
        name, serial = map(device.get_info, (rs.camera_info.name, rs.camera_info.serial_number))
        yield f"{name} ({serial})"


def stream(
    index: int,
    depth_mode: str,
    resolution: str,
    fps: int,
    exposure_us: int | None,
    mains_hz: int | None,
) -> Iterator[Rig | RawCapture]:
    context = rs.context(_NO_NETWORK)
    attached = context.query_devices()
    require_device("realsense", index, len(attached))
    config, pipeline = rs.config(), rs.pipeline(context)
    config.enable_device(attached[index].get_info(rs.camera_info.serial_number))
    config.enable_stream(rs.stream.depth, *_size(depth_mode), rs.format.z16, fps)
    config.enable_stream(rs.stream.color, *_size(resolution), rs.format.rgb8, fps)
    if not config.can_resolve(pipeline):
        raise SourceError(
            f"This RealSense has no {depth_mode} depth with {resolution} colour at {fps} frames a "
            "second: it needs a USB 3 port, or another mode."
        )
    running = pipeline.start(config)
    try:
        device = running.get_device()
        _set_exposure(device, exposure_us, mains_hz)
        yield _rig(device, *map(running.get_stream, (rs.stream.depth, rs.stream.color)))
        while True:
            arrived, frames = pipeline.try_wait_for_frames(_WAIT_MS)
            if not arrived:
                continue  # `LiveSensor` decides when the stream has stalled
            color, depth = frames.get_color_frame(), frames.get_depth_frame()
            if color and depth:
                yield RawCapture(depth.timestamp / 1000, _raw(color), _raw(depth))
    finally:
        pipeline.stop()


def describe(path: str) -> Iterator[Rig | list[RawImage]]:
    """Yield a recording's rig, its first images and its last images, all without pixels."""
    with closing(_RealSensePlayback(path)) as playback:
        yield _rig(playback.device, playback.depth, playback.color)
        yield list(islice(playback.images(0, pixels=False), _ENDS_IMAGES))
    with closing(_RealSensePlayback(path)) as playback:
        near_end = playback.device.get_duration().total_seconds() - _ENDS_S
        yield list(playback.images(near_end, pixels=False))


def play(path: str, start_s: float) -> Iterator[RawImage]:
    """Yield a recording's colour and depth images, from about `start_s` seconds into it."""
    with closing(_RealSensePlayback(path)) as playback:
        yield from playback.images(start_s, pixels=True)


class _RealSensePlayback:
    """Reads a recording once, straight from its colour and depth sensors.

    The SDK's pipeline is not used, because it pairs the images differently on each run.
    """

    def __init__(self, path: str) -> None:
        self._context = rs.context(_NO_NETWORK)
        self.device = self._context.load_device(path).as_playback()
        self.device.set_real_time(False)
        self.device.pause()
        self._sensors = []
        found: dict[Any, Any] = {}
        for sensor in self.device.query_sensors():
            profiles = {profile.stream_type(): profile for profile in sensor.get_stream_profiles()}
            wanted = {
                kind: profiles[kind]
                for kind in (rs.stream.depth, rs.stream.color)
                if kind in profiles
            }
            if wanted:
                sensor.open(list(wanted.values()))
                self._sensors.append(sensor)
                found |= wanted
        if not found:
            raise SourceError("It has neither colour nor depth.")
        self.depth, self.color = found.get(rs.stream.depth), found.get(rs.stream.color)

    def images(self, start_s: float, *, pixels: bool) -> Iterator[RawImage]:
        arrived: queue.SimpleQueue[RawImage] = queue.SimpleQueue()
        for sensor in self._sensors:
            sensor.start(lambda frame: arrived.put(_raw(frame, pixels=pixels)))
        if start_s > 0:
            self.device.seek(timedelta(seconds=start_s))
        # The SDK drops frames that it cannot deliver, so it is paused while a batch is yielded.
        more = True
        while more:
            batch: list[RawImage] = []
            self.device.resume()
            while len(batch) < _BATCH and self._is_open():
                with suppress(queue.Empty):
                    batch.append(arrived.get(timeout=0.02))
            self.device.pause()
            more = self._is_open()
            yield from batch
            while not arrived.empty():
                yield arrived.get()

    def close(self) -> None:
        for sensor in self._sensors:
            with suppress(RuntimeError):  # not started, or stopped by the end of the file
                sensor.stop()

    def _is_open(self) -> bool:
        return self.device.current_status() != rs.playback_status.stopped


def _size(mode: str) -> tuple[int, ...]:
    """Return a mode's width and height. Zeros leave the choice to the camera."""
    if mode == "auto":
        return 0, 0
    return COLOR_SIZES.get(mode) or tuple(map(int, mode.split("x")))


def _set_exposure(device: Any, exposure_us: int | None, mains_hz: int | None) -> None:
    color_sensors = [sensor for sensor in device.query_sensors() if sensor.is_color_sensor()]
    if color_sensors:
        sensor, unit_us = color_sensors[0], _COLOR_EXPOSURE_UNIT_US
    else:  # the D405's colour comes from its depth camera, which counts in microseconds
        sensor, unit_us = device.first_depth_sensor(), 1
    wanted = {
        "mains frequency": (rs.option.power_line_frequency, mains_hz and _POWERLINE[mains_hz]),
        "exposure": (rs.option.exposure, exposure_us and exposure_us // unit_us),
    }
    for name, (option, value) in wanted.items():
        if value and not sensor.supports(option):
            raise SourceError(f"This RealSense's {name} cannot be set; leave that option out.")
        if value:
            sensor.set_option(option, value)
    if not exposure_us:
        with suppress(RuntimeError):  # undoes an earlier manual exposure, where it can
            sensor.set_option(rs.option.enable_auto_exposure, 1)


def _rig(device: Any, depth: Any, color: Any) -> Rig:
    if depth is None:
        return Rig(color.fps(), _lens(color).pinhole, has_depth=False)
    unit_mm = round(device.first_depth_sensor().get_depth_scale() * 1000, 6)
    if color is None:
        return Rig(depth.fps(), _lens(depth).pinhole, depth_unit_mm=unit_mm)
    motion = depth.get_extrinsics_to(color)
    rotation = np.reshape(motion.rotation, (3, 3), order="F")
    registration = Registration(
        _lens(depth), _lens(color), rotation, np.multiply(motion.translation, 1000)
    )
    return Rig.from_registration(registration, min(depth.fps(), color.fps()), unit_mm)


def _lens(profile: Any) -> Lens:
    """Return a stream's lens. The SDK's Brown-Conrady variants are close enough to count as one."""
    lens = profile.as_video_stream_profile().get_intrinsics()
    pinhole = Pinhole(lens.fx, lens.fy, lens.ppx, lens.ppy)
    return Lens(pinhole, lens.width, lens.height, tuple(lens.coeffs))


def _raw(frame: Any, *, pixels: bool = True) -> RawImage:
    image, name = frame.as_video_frame(), frame.profile.format().name.upper()
    data = np.asarray(frame.get_data()).tobytes() if pixels else b""
    seconds = frame.timestamp / 1000
    return RawImage(_FORMATS.get(name, name), image.width, image.height, seconds, data)
