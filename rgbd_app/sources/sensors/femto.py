"""Orbbec's Femto cameras and their recordings, by pyorbbecsdk. This runs in the SDK's process."""

import queue
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyorbbecsdk as ob

from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from rgbd_app.imaging.registration import Registration
from rgbd_app.sources.raw import RawCapture, RawImage, Rig, StreamKind
from rgbd_app.sources.sensors.azure_calibration import COLOR_MODES, DEPTH_MODES
from rgbd_app.sources.sensors.back_ends import require_device

_FEMTOS = (0x066B, 0x0669)  # USB products: the Bolt and the Mega
# These stop the SDK from searching the network, and from making a log folder.
_SETTINGS = {"Device/EnumerateNetDevice": "false", "Log/FileLogLevel": "5"}
_SENSORS = {
    StreamKind.COLOR: ob.OBSensorType.COLOR_SENSOR,
    StreamKind.DEPTH: ob.OBSensorType.DEPTH_SENSOR,
    StreamKind.INFRARED: ob.OBSensorType.IR_SENSOR,
}
_FORMATS = {"YUYV": "YUY2", "RGB": "RGB8", "BGR": "BGR8", "RGBA": "RGBA8", "BGRA": "BGRA8"}
_POWERLINE = {50: 1, 60: 2}
_EXPOSURE_UNIT_US = 100
_WAIT_MS = 200

_FIRST_IMAGES, _LAST_MS = 30, 500  # how much of a file is read to find its two ends
_BATCH = 45  # images read from a file before playback is paused
_OVERLAP_MS = 250  # a pause loses the next image, so playback resumes this much earlier
_SPEED = 3.0  # at a higher speed, a busy machine overflows the SDK's queues
_TRAILING_S = 0.5  # how long to wait for late images once playback has stopped
_SILENCE_S = 10.0  # how long to wait for a batch while playback runs


def devices() -> Iterator[str]:
    listed, femtos = _attached()
    for at in femtos:
        name = listed.get_device_name_by_index(at)
        yield f"{name} ({listed.get_device_serial_number_by_index(at)})"


def stream(
    index: int,
    depth_mode: str,
    resolution: str,
    fps: int,
    exposure_us: int | None,
    mains_hz: int | None,
) -> Iterator[Rig | RawCapture]:
    listed, femtos = _attached()
    require_device("femto", index, len(femtos))
    device = listed.get_device_by_index(femtos[index])
    pipeline, config = ob.Pipeline(device), ob.Config()
    color = _profile(pipeline, StreamKind.COLOR, COLOR_MODES[resolution].size, fps)
    depth = _profile(pipeline, StreamKind.DEPTH, DEPTH_MODES[depth_mode].size, fps)
    infrared = _profile(pipeline, StreamKind.INFRARED, DEPTH_MODES[depth_mode].size, fps)
    for profile in (color, depth, infrared):
        config.enable_stream(profile)
    config.set_frame_aggregate_output_mode(ob.OBFrameAggregateOutputMode.FULL_FRAME_REQUIRE)
    _set_controls(device, exposure_us, mains_hz)
    pipeline.enable_frame_sync()
    pipeline.start(config)
    try:
        yield _rig(depth, color)
        while True:
            if (frames := pipeline.wait_for_frames(_WAIT_MS)) is None:
                continue  # `LiveSensor` decides when the stream has stalled
            images = frames.get_color_frame(), frames.get_depth_frame(), frames.get_ir_frame()
            if None not in images:
                yield RawCapture(images[1].get_timestamp_us() / 1e6, *map(_raw, images))
    finally:
        pipeline.stop()


def describe(path: str) -> Iterator[Rig | list[RawImage]]:
    """Yield a recording's rig, its first images and its last images, all without pixels."""
    first = _FemtoPlayback(path)
    yield _rig(first.profiles.get(StreamKind.DEPTH), first.profiles.get(StreamKind.COLOR))
    yield list(islice(first.images(0, pixels=False), _FIRST_IMAGES))
    last = _FemtoPlayback(path)
    yield list(last.images(last.device.get_duration() - _LAST_MS, pixels=False))


def play(path: str, start_s: float) -> Iterator[RawImage]:
    """Yield a recording's images, from about `start_s` seconds into it."""
    yield from _FemtoPlayback(path).images(round(1000 * start_s), pixels=True)


class _FemtoPlayback:
    """Reads a recording once, through the SDK's playback device.

    The SDK plays in real time whether or not anyone reads, so it is paused after each batch.
    """

    def __init__(self, path: str) -> None:
        _context()
        self.device = ob.PlaybackDevice(path)
        self.device.pause()
        self.device.set_playback_rate(_SPEED)
        listed = self.device.get_sensor_list()
        present = [listed.get_type_by_index(at) for at in range(listed.get_count())]
        self._sensors = {
            kind: self.device.get_sensor(sensor_type)
            for kind, sensor_type in _SENSORS.items()
            if sensor_type in present
        }
        # The infrared of Orbbec's other cameras is covered in projected dots.
        if self.device.get_device_info().get_pid() not in _FEMTOS:
            self._sensors.pop(StreamKind.INFRARED, None)
        self.profiles = {
            kind: sensor.get_stream_profile_list().get_default_video_stream_profile()
            for kind, sensor in self._sensors.items()
        }
        if StreamKind.COLOR not in self.profiles and StreamKind.DEPTH not in self.profiles:
            raise SourceError("It has neither colour nor depth.")

    def images(self, start_ms: int, *, pixels: bool) -> Iterator[RawImage]:
        arrived: queue.SimpleQueue[RawImage] = queue.SimpleQueue()
        seen: set[tuple[Any, int]] = set()

        def keep(frame: Any) -> None:
            key = frame.get_type(), frame.get_timestamp_us()
            if key not in seen:
                seen.add(key)
                arrived.put(_raw(frame, pixels=pixels))

        for kind, sensor in self._sensors.items():
            sensor.start(self.profiles[kind], keep)
        while self._read_batch(start_ms, arrived):
            start_ms = self.device.get_position() - _OVERLAP_MS
            while not arrived.empty():
                yield arrived.get()
        with suppress(queue.Empty):
            while True:
                yield arrived.get(timeout=_TRAILING_S)

    def _read_batch(self, start_ms: int, arrived: "queue.SimpleQueue[RawImage]") -> bool:
        """Play until a batch of images has arrived, and return whether the file has more.

        If a pause falls on the very end of the file, the SDK never reports that it has stopped. A
        batch in which nothing arrives therefore also counts as the end.
        """
        deadline = time.monotonic() + _SILENCE_S
        if self._has_stopped():
            return False
        self.device.seek(max(start_ms, 0))
        self.device.resume()
        while arrived.qsize() < _BATCH and not self._has_stopped() and time.monotonic() < deadline:
            time.sleep(0.005)
        if self._has_stopped() or arrived.empty():
            return False
        self.device.pause()
        return True

    def _has_stopped(self) -> bool:
        return self.device.get_playback_status() == ob.OBPlaybackStatus.STOPPED


@cache
def _context() -> Any:
    """Make the SDK's context. Call this first, or the SDK searches the network for cameras."""
    settings = ElementTree.parse(Path(ob.__file__).with_name("OrbbecSDKConfig.xml"))
    for place, value in _SETTINGS.items():
        (element,) = settings.findall(place)
        element.text = value
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "settings.xml")
        settings.write(path)
        return ob.Context(str(path))


def _attached() -> tuple[Any, list[int]]:
    """Return the list of Orbbec's devices, and the indices of the Femtos in it."""
    listed = _context().query_devices()
    products = map(listed.get_device_pid_by_index, range(listed.get_count()))
    return listed, [at for at, product in enumerate(products) if product in _FEMTOS]


def _profile(pipeline: Any, kind: StreamKind, size: tuple[int, int], fps: int) -> Any:
    listed = pipeline.get_stream_profile_list(_SENSORS[kind])
    profiles = map(listed.get_stream_profile_by_index, range(listed.get_count()))
    image_format = ob.OBFormat.MJPG if kind is StreamKind.COLOR else ob.OBFormat.Y16
    modes = {
        (video.get_width(), video.get_height(), video.get_fps()): video
        for video in (profile.as_video_stream_profile() for profile in profiles)
        if video.get_format() == image_format
    }
    if (*size, fps) not in modes:
        offered = ", ".join("{} × {} at {}".format(*mode) for mode in sorted(modes)) or "none"
        raise SourceError(
            f"This Femto has no {size[0]} × {size[1]} {kind} at {fps} frames a second; on this "
            f"USB port it has {offered}."
        )
    return modes[*size, fps]


def _set_controls(device: Any, exposure_us: int | None, mains_hz: int | None) -> None:
    """Set the exposure, and turn off any mirroring that another program has left on."""
    known, writing = ob.OBPropertyID, ob.OBPermissionType.PERMISSION_WRITE
    switches = {
        getattr(known, f"OB_PROP_{image}_{turn}_BOOL"): False
        for image in ("COLOR", "DEPTH", "IR")
        for turn in ("MIRROR", "FLIP")
    }
    switches[known.OB_PROP_COLOR_AUTO_EXPOSURE_BOOL] = not exposure_us
    for switch, on in switches.items():
        if device.is_property_supported(switch, writing):
            device.set_bool_property(switch, on)
    if mains_hz:
        device.set_int_property(known.OB_PROP_COLOR_POWER_LINE_FREQUENCY_INT, _POWERLINE[mains_hz])
    if exposure_us:
        limits = device.get_int_property_range(known.OB_PROP_COLOR_EXPOSURE_INT)
        least, most = limits.min * _EXPOSURE_UNIT_US, limits.max * _EXPOSURE_UNIT_US
        if not least <= exposure_us <= most:
            raise SourceError(f"This Femto's exposure must be from {least} to {most} microseconds.")
        device.set_int_property(known.OB_PROP_COLOR_EXPOSURE_INT, exposure_us // _EXPOSURE_UNIT_US)


def _rig(depth: Any, color: Any) -> Rig:
    if depth is None:
        return Rig(color.get_fps(), _lens(color).pinhole, has_depth=False)
    lens = _lens(depth)
    if color is None:
        return Rig.from_registration(Registration(lens, lens.straightened()), depth.get_fps())
    motion = depth.get_extrinsic_to(color)
    rotation = np.array(motion.rot, float).reshape(3, 3)
    shift_mm = np.array(motion.transform, float)
    cameras = Registration(lens, _lens(color), rotation, shift_mm)
    return Rig.from_registration(cameras, min(depth.get_fps(), color.get_fps()))


def _lens(profile: Any) -> Lens:
    camera, k = profile.get_intrinsic(), profile.get_distortion()
    pinhole = Pinhole(camera.fx, camera.fy, camera.cx, camera.cy)
    distortion = (k.k1, k.k2, k.p1, k.p2, k.k3, k.k4, k.k5, k.k6)
    return Lens(pinhole, profile.get_width(), profile.get_height(), distortion)


def _raw(frame: Any, *, pixels: bool = True) -> RawImage:
    """Copy an image out of the SDK. Each depth image has its own unit, and becomes millimetres."""
    image, name = frame.as_video_frame(), frame.get_format().name
    data = frame.get_data().tobytes() if pixels else b""
    if frame.get_type() == ob.OBFrameType.DEPTH_FRAME:
        name, unit_mm = "Z16", frame.as_depth_frame().get_depth_scale()
        if unit_mm != 1:
            data = np.rint(np.frombuffer(data, "<u2") * unit_mm).astype("<u2").tobytes()
    seconds = frame.get_timestamp_us() / 1e6
    return RawImage(_FORMATS.get(name, name), image.get_width(), image.get_height(), seconds, data)
