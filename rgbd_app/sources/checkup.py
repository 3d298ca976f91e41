"""Ten seconds of a source, summed up in numbers that its owner can pass on. No picture is kept."""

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
from rgbd_app.sources.sensors.connection import STALL_S, START_S
from rgbd_app.sources.sensors.diagnosis import Finding
from rgbd_app.sources.sensors.sdk_client import SdkClient, SdkError

SECONDS = 10.0
_LOOK_EVERY_S = 2.0  # at two frames in a row; decoding all would itself make a sensor drop some
_LEAST_RATE = 0.9  # of the rate asked for
_MOST_DROPPED = 0.02
_CLOCK_TOLERANCE = 0.1
_STILL_MM = 30  # a reading that changes by more is of something that moved
_NOISIEST = 0.01  # of the distance
_LINED_UP = 0.008  # of the width: 5 pixels in 640
_LINK = "Use a USB 3 port with no hub, close other programs, and give the room more light."


@dataclass
class _Run:
    """stamps: each frame's time by its device. arrivals: by this computer, for a sensor only."""

    title: str
    fps: float
    stamps: list[float] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)  # those that are looked at
    faults: list[str] = field(default_factory=list)

    def is_looked_at(self, number: int) -> bool:
        return number % max(round(_LOOK_EVERY_S * self.fps), 2) < 2


def check_source(spec: str, options: SourceOptions, version: str) -> list[Finding]:
    """version: the program's. Raises `RgbdError` when the source gives no frame at all."""
    sensor = parse_sensor(spec)
    run = _listen(*sensor, options) if sensor else _replay(spec, options)
    software = f"rgbd-app {version}, Python {platform.python_version()}, {platform.platform()}"
    frames, faults = run.frames, " ".join(dict.fromkeys(run.faults))
    results = {
        "source": (run.title, None),
        "software": (software, None),
        "stream": (faults, _LINK) if faults else ("No faults.", None),
        **_timing(run),
        **(_pictures(frames) if frames else {}),
        **(_depth(frames) if any(f.depth_mm is not None for f in frames) else {}),
    }
    return [
        Finding(sensor[0] if sensor else "recording", item, not remedy, detail, remedy)
        for item, (detail, remedy) in results.items()
    ]


def _listen(kind: str, index: int, options: SourceOptions) -> _Run:
    """Straight from the SDK, since a `LiveSensor` would mend the clock and reconnect."""
    back_end, kept = BACK_ENDS[kind], list[RawCapture]()
    settings = back_end.settings(options)
    with SdkClient(kind, "stream", index=index, **settings) as sdk:
        try:
            rig: Rig = sdk.receive(START_S)
            capture = sdk.receive(START_S)
        except SdkError as error:
            raise SourceError(f"{error} Run `rgbd-app doctor` for the remedy.") from None
        chosen = ", ".join(f"{name} {value}" for name, value in settings.items() if value)
        run = _Run(f"{back_end.title} through {back_end.package}: {chosen}.", rig.fps)
        try:
            while capture and time.monotonic() - next(iter(run.arrivals), np.inf) < SECONDS:
                if run.is_looked_at(len(run.stamps)):
                    kept.append(capture)
                run.stamps.append(capture.timestamp)
                run.arrivals.append(time.monotonic())
                capture = sdk.receive(STALL_S)
        except SdkError as error:
            run.faults.append(str(error))
    for capture in kept:
        try:
            run.frames.append(decode(capture, rig, Use.RGBD))
        except InputError as error:
            run.faults.append(str(error))
    return run


def _replay(spec: str, options: SourceOptions) -> _Run:
    with open_source(spec, options) as source:
        assert isinstance(source, Replay)
        if not source.is_video:
            raise InputError(f"{source.name} holds stills; check a sensor or a recording.")
        run = _Run(f"A recording of {len(source)} frames.", source.fps)
        for index in range(min(len(source), round(SECONDS * source.fps))):
            if frame := source.read(index).frame:
                if run.is_looked_at(len(run.stamps)):
                    run.frames.append(frame)
                run.stamps.append(index / run.fps if frame.timestamp is None else frame.timestamp)
    if not run.stamps:
        raise InputError(f"None of the first frames of {source.name} can be read.")
    return run


_Results = dict[str, tuple[str, str | None]]  # by item: what was found, and the remedy if it is bad


def _timing(run: _Run) -> _Results:
    steps, clock = np.diff(run.stamps), run.arrivals or run.stamps
    if not steps.size or clock[-1] <= clock[0]:
        return {"rate": ("There are too few frames to tell.", _LINK if run.arrivals else None)}
    rate = steps.size / (clock[-1] - clock[0])
    dropped = int((np.rint(steps * run.fps) - 1).clip(0).sum())
    backwards, pace = np.count_nonzero(steps <= 0), steps.clip(0).sum() / (clock[-1] - clock[0])
    is_steady = not backwards and abs(pace - 1) <= _CLOCK_TOLERANCE
    return {
        "rate": (
            f"{rate:.1f} frames a second, of {run.fps:g}.",
            _LINK if rate < _LEAST_RATE * run.fps else None,
        ),
        "dropped frames": (
            f"{dropped} of {len(run.stamps) + dropped}, by the gaps in the timestamps.",
            _LINK if dropped > _MOST_DROPPED * len(run.stamps) else None,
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
        results["colour and depth"] = _lining_up([f for f in frames if f.shape == frame.shape])
    return results


def _lining_up(frames: list[Frame]) -> tuple[str, str | None]:
    offset, is_mirrored = edge_agreement(frames)
    report = "If nothing was moving, please report this, with the sensor's model."
    if is_mirrored:
        return "One is the mirror image of the other.", report
    if offset is None:
        return "Their edges do not tell.", "Sit still, a metre away, well clear of the background."
    is_close = np.hypot(*offset) <= _LINED_UP * frames[0].shape[1]
    verdict = "They line up" if is_close else "They do not line up"
    detail = f"{verdict}: colour's edges are {offset[0]} pixels right of depth's, {offset[1]} down."
    return detail, None if is_close else report


def _depth(frames: list[Frame]) -> _Results:
    """Noise is how a reading changes from frame to frame, in the nearest quarter of the scene."""
    depths = [frame.depth_mm[::4, ::4] for frame in frames if frame.depth_mm is not None]
    everything = np.concatenate([image.ravel() for image in depths])
    if not (readings := everything[everything > 0]).size:
        return {"depth range": ("There are no readings.", "Point it at something 0.5 to 3 m away.")}
    near, quarter, middle, far = np.percentile(readings, (1, 25, 50, 99))
    spread = f"{near:.0f} to {far:.0f} mm, with a median of {middle:.0f}"
    share = f"{readings.size / everything.size:.0%} of the pixels have a reading"
    results: _Results = {"depth range": (f"{spread}; {share}.", None)}
    changes = [
        (after - before)[(before > 0) & (before <= quarter) & (abs(after - before) < _STILL_MM)]
        for before, after in zip(depths[::2], depths[1::2], strict=False)
        if before.shape == after.shape
    ]
    if sum(map(len, changes)):
        noise_mm = np.sqrt(np.mean(np.concatenate(changes) ** 2) / 2)
        results["depth noise"] = (
            f"{noise_mm:.1f} mm from frame to frame, within {quarter:.0f} mm.",
            "Keep still, and keep sunlight and other depth cameras away."
            if noise_mm > _NOISIEST * quarter
            else None,
        )
    return results
