"""From what the user typed or chose to an open source, turned as they asked."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rgbd_app.datasets.listing import VIDEO_SUFFIXES
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError
from rgbd_app.imaging.files.opening import COLOR_SUFFIXES, count_frames
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.turning import quarter_turns, turned
from rgbd_app.sources.base import Reading, Replay, Sensor, SensorState, SourceOptions
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.sources.recordings.multi_frame import open_frames
from rgbd_app.sources.sensors.back_ends import SDK_SUFFIXES, SENSOR_KINDS, parse_sensor

DEMO = "demo"


def open_source(spec: str | Path, options: SourceOptions = SourceOptions()) -> Replay | Sensor:  # noqa: B008
    """Open a path, `demo`, or a sensor such as `azure` or `realsense:1`.

    Those words win over files of the same name, which `./demo` or a `Path` reaches.
    """
    if not quarter_turns(degrees := options.rotate or 0):
        return _open(spec, options)
    return _turned_source(_open(spec, options), degrees)


def _open(spec: str | Path, options: SourceOptions) -> Replay | Sensor:
    """Each kind of source is imported only when it is asked for, as some are slow to import."""
    if spec == DEMO:
        from rgbd_app.sources.demo import DemoSource

        return DemoSource()
    if isinstance(spec, str) and (sensor := parse_sensor(spec)):
        from rgbd_app.sources.sensors.discovery import open_sensor

        return open_sensor(*sensor, options)
    spec = os.path.expanduser(spec)  # noqa: PTH111  Path's own raises for an unknown user
    if not os.path.exists(spec):  # noqa: PTH110  Path's own raises for an overlong name
        raise InputError(
            f'There is no file or folder "{spec}"; give a path, demo, '
            f"{', '.join(SENSOR_KINDS[:-1])} or {SENSOR_KINDS[-1]}."
        )
    path = Path(spec)
    suffix = path.suffix.lower() if path.is_file() else ""
    if suffix == ".mkv":
        from rgbd_app.sources.recordings.mkv import MkvReplay, NoSensorTracks

        with suppress(NoSensorTracks):
            return MkvReplay(path)
    if suffix in VIDEO_SUFFIXES:
        from rgbd_app.sources.recordings.video import VideoReplay

        return VideoReplay(path)
    if suffix in SDK_SUFFIXES:
        from rgbd_app.sources.recordings.sdk_file import SdkReplay

        return SdkReplay(path)
    if suffix in COLOR_SUFFIXES and (count := _frames_in(path)) > 1:
        return open_frames(path, count)
    return DatasetReplay(
        open_dataset(
            path,
            session=options.session,
            condition=options.condition,
            corrections=options.corrections,
        )
    )


def _frames_in(path: Path) -> int:
    try:
        return count_frames(path)
    except InputError:  # reading it as a still reports what is wrong
        return 1


def _turned_source(source: Replay | Sensor, degrees: int) -> Replay | Sensor:
    """`degrees` are clockwise. A data set stays one, since its samples are also read directly."""
    if isinstance(source, DatasetReplay):
        samples = [replace(s, load=_TurnedLoader(s.load, degrees)) for s in source.dataset.samples]
        return DatasetReplay(replace(source.dataset, samples=samples))
    if isinstance(source, Replay):
        return _TurnedReplay(source, degrees)
    return _TurnedSensor(source, degrees)


@dataclass(frozen=True)
class _TurnedLoader:
    load: Callable[[Use], Frame]
    degrees: int

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        return turned(self.load(use), self.degrees)


class _TurnedReplay(Replay):
    def __init__(self, source: Replay, degrees: int) -> None:
        self._source, self._degrees = source, degrees
        self.name, self.notes, self.fps = source.name, source.notes, source.fps
        self.is_video, self.is_synthetic = source.is_video, source.is_synthetic

    def __len__(self) -> int:
        return len(self._source)

    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        return _turned(self._source.read(index, use), self._degrees)

    def labels(self, index: int) -> Labels:
        return self._source.labels(index)

    def close(self) -> None:
        self._source.close()


class _TurnedSensor(Sensor):
    def __init__(self, source: Sensor, degrees: int) -> None:
        self._source, self._degrees = source, degrees
        self.name = source.name

    @property
    def state(self) -> SensorState:  # type: ignore[override]
        return self._source.state

    @property
    def problem(self) -> str | None:  # type: ignore[override]
        return self._source.problem

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._source.notes

    def wait_until_streaming(self) -> None:
        self._source.wait_until_streaming()

    def next(self, timeout_s: float, use: Use = Use.RGBD, *, newest: bool = True) -> Reading | None:
        reading = self._source.next(timeout_s, use, newest=newest)
        return reading and _turned(reading, self._degrees)

    def readings(self, use: Use = Use.RGBD) -> Iterator[Reading]:
        return (_turned(reading, self._degrees) for reading in self._source.readings(use))

    def close(self) -> None:
        self._source.close()


def _turned(reading: Reading, degrees: int) -> Reading:
    return replace(reading, frame=reading.frame and turned(reading.frame, degrees))
