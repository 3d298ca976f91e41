"""The check of `doctor --check`: ten seconds of a source, summed up in numbers.

The findings contain no picture, so the sensor's owner can pass them on.
"""

import platform
import time
from dataclasses import dataclass, field

import numpy as np

from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.edge_agreement import edge_agreement
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.base import Replay, SourceOptions
from rgbd_app.sources.decoding import decode
from rgbd_app.sources.opening import open_source
from rgbd_app.sources.raw import RawCapture, Rig
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, parse_sensor
from rgbd_app.sources.sensors.diagnosis import Finding
from rgbd_app.sources.sensors.live_sensor import STALL_S, START_S
from rgbd_app.sources.sensors.sdk_client import SdkClient, SdkError

SECONDS = 10.0
# Two consecutive frames are decoded this often. Decoding all would itself make a sensor drop some.
_SAMPLE_EVERY_S = 2.0
_MIN_RATE = 0.9  # as a share of the requested frame rate
_MAX_DROPPED = 0.02  # as a share of the frames
_CLOCK_TOLERANCE = 0.1  # the share by which the device's clock may run fast or slow
_MOTION_MM = 30  # a larger change in a depth reading is motion, not noise
_MAX_NOISE = 0.01  # as a share of the distance
_MAX_OFFSET = 0.008  # between colour and depth, as a share of the width: 5 pixels in 640
_USB_REMEDY = "Use a USB 3 port with no hub, close other programs, and give the room more light."


@dataclass
class _Observation:
    """What was seen of a source during the check.

    timestamps: each frame's time by the device's clock.
    arrivals: each frame's time by this computer's clock. It is empty for a recording.
    frames: the sampled frames, decoded.
    """

    title: str
    fps: float
    timestamps: list[float] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def is_sampled(self, number: int) -> bool:
        return number % max(round(_SAMPLE_EVERY_S * self.fps), 2) < 2


def check_source(spec: str, options: SourceOptions, version: str) -> list[Finding]:
    """Watch a sensor or a recording for `SECONDS`, and return what was found.

    `version` is the program's version, for the report. Raises `RgbdError` if the source gives no
    frame at all.
    """
    sensor = parse_sensor(spec)
    run = _observe_sensor(*sensor, options) if sensor else _observe_replay(spec, options)
    software = f"rgbd-app {version}, Python {platform.python_version()}, {platform.platform()}"
    frames, faults = run.frames, " ".join(dict.fromkeys(run.faults))
    results = {
        "source": (run.title, None),
        "software": (software, None),
        "stream": (faults, _USB_REMEDY) if faults else ("No faults.", None),
        **_timing(run),
    }
    if frames:
        results |= _pictures(frames)
    if any(frame.depth_mm is not None for frame in frames):
        results |= _depth(frames)
    return [
        Finding(sensor[0] if sensor else "recording", item, not remedy, detail, remedy)
        for item, (detail, remedy) in results.items()
    ]


def _observe_sensor(kind: str, index: int, options: SourceOptions) -> _Observation:
    """Read straight from the SDK, since a `LiveSensor` would hide clock faults and dropouts."""
    back_end = BACK_ENDS[kind]
    sampled: list[RawCapture] = []
    settings = back_end.settings(options)
    with SdkClient(kind, "stream", index=index, **settings) as sdk:
        try:
            rig: Rig = sdk.receive(START_S)
            capture = sdk.receive(START_S)
        except SdkError as error:
            raise SourceError(f"{error} Run `rgbd-app doctor` for the remedy.") from None
        chosen = ", ".join(f"{name} {value}" for name, value in settings.items() if value)
        run = _Observation(f"{back_end.title} through {back_end.package}: {chosen}.", rig.fps)
        try:
            deadline = time.monotonic() + SECONDS
            while capture and time.monotonic() < deadline:
                if run.is_sampled(len(run.timestamps)):
                    sampled.append(capture)
                run.timestamps.append(capture.timestamp)
                run.arrivals.append(time.monotonic())
                capture = sdk.receive(STALL_S)
        except SdkError as error:
            run.faults.append(str(error))
    for capture in sampled:
        try:
            run.frames.append(decode(capture, rig, Use.RGBD))
        except InputError as error:
            run.faults.append(str(error))
    return run


def _observe_replay(spec: str, options: SourceOptions) -> _Observation:
    with open_source(spec, options) as source:
        assert isinstance(source, Replay)
        if not source.is_video:
            raise InputError(f"{source.name} holds stills; check a sensor or a recording.")
        run = _Observation(f"A recording of {len(source)} frames.", source.fps)
        for index in range(min(len(source), round(SECONDS * source.fps))):
            if frame := source.read(index).frame:
                if run.is_sampled(len(run.timestamps)):
                    run.frames.append(frame)
                run.timestamps.append(
                    index / run.fps if frame.timestamp is None else frame.timestamp
                )
    if not run.timestamps:
        raise InputError(f"None of the first frames of {source.name} can be read.")
    return run


# For each item of the report, what was found, and the remedy if the check failed.
_Results = dict[str, tuple[str, str | None]]


def _timing(run: _Observation) -> _Results:
    steps, clock = np.diff(run.timestamps), run.arrivals or run.timestamps
    if not steps.size or clock[-1] <= clock[0]:
        return {
            "rate": ("There are too few frames to tell.", _USB_REMEDY if run.arrivals else None)
        }
    rate = steps.size / (clock[-1] - clock[0])
    dropped = int((np.rint(steps * run.fps) - 1).clip(0).sum())
    backwards = np.count_nonzero(steps <= 0)
    pace = steps.clip(0).sum() / (clock[-1] - clock[0])
    is_steady = not backwards and abs(pace - 1) <= _CLOCK_TOLERANCE
    return {
        "rate": (
            f"{rate:.1f} frames a second, of {run.fps:g}.",
            _USB_REMEDY if rate < _MIN_RATE * run.fps else None,
        ),
        "dropped frames": (
            f"{dropped} of {len(run.timestamps) + dropped}, by the gaps in the timestamps.",
            _USB_REMEDY if dropped > _MAX_DROPPED * len(run.timestamps) else None,
        ),
        "timestamps": (
            f"The median step is {1000 * np.median(steps):.1f} ms and the longest "
            f"{1000 * steps.max():.1f} ms; {backwards} do not rise."
            + (f" They run at {pace:.3f} of this computer's pace." if run.arrivals else ""),
            None if is_steady else "Update its firmware and driver, and see docs/sensors.md.",
        ),
    }


def _pictures(frames: list[Frame]) -> _Results:
    frame = frames[-1]
    images = {"colour": frame.color, "depth": frame.depth_mm, "infrared": frame.infrared}
    names = ", ".join(name for name, image in images.items() if image is not None)
    focal = getattr(frame.camera, "fx", None)
    lens = f"a focal length of {focal:.0f} pixels" if focal else "no intrinsics"
    results: _Results = {"images": (f"{frame.shape[1]} × {frame.shape[0]}: {names}; {lens}.", None)}
    if frame.color is not None and frame.depth_mm is not None:
        results["colour and depth"] = _alignment([f for f in frames if f.shape == frame.shape])
    return results


def _alignment(frames: list[Frame]) -> tuple[str, str | None]:
    offset, is_mirrored = edge_agreement(frames)
    report = "If nothing was moving, please report this, with the sensor's model."
    if is_mirrored:
        return "One is the mirror image of the other.", report
    if offset is None:
        remedy = "Sit still, a metre away, well clear of the background."
        return "There are too few edges to tell whether they line up.", remedy
    is_close = np.hypot(*offset) <= _MAX_OFFSET * frames[0].shape[1]
    verdict = "They line up" if is_close else "They do not line up"
    detail = f"{verdict}: colour's edges are {offset[0]} pixels right of depth's, {offset[1]} down."
    return detail, None if is_close else report


def _depth(frames: list[Frame]) -> _Results:
    """Report the range of the depth readings, and their noise.

    Noise is the change in a reading between consecutive frames, in the nearest quarter of the
    scene.
    """
    depths = [frame.depth_mm[::4, ::4] for frame in frames if frame.depth_mm is not None]
    everything = np.concatenate([image.ravel() for image in depths])
    readings = everything[everything > 0]
    if not readings.size:
        return {"depth range": ("There are no readings.", "Point it at something 0.5 to 3 m away.")}
    near, quarter, middle, far = np.percentile(readings, (1, 25, 50, 99))
    spread = f"{near:.0f} to {far:.0f} mm, with a median of {middle:.0f}"
    share = f"{readings.size / everything.size:.0%} of the pixels have a reading"
    results: _Results = {"depth range": (f"{spread}; {share}.", None)}
    changes = [
        (after - before)[(before > 0) & (before <= quarter) & (abs(after - before) < _MOTION_MM)]
        for before, after in zip(depths[::2], depths[1::2], strict=False)
        if before.shape == after.shape
    ]
    if sum(map(len, changes)):
        noise_mm = np.sqrt(np.mean(np.concatenate(changes) ** 2) / 2)
        results["depth noise"] = (
            f"{noise_mm:.1f} mm from frame to frame, within {quarter:.0f} mm.",
            "Keep still, and keep sunlight and other depth cameras away."
            if noise_mm > _MAX_NOISE * quarter
            else None,
        )
    return results
