"""Wraps a source so that its frames are rotated, for a sensor that is mounted on its side."""

from dataclasses import replace
from functools import partial

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.turning import turned
from rgbd_app.sources.base import Reading, Replay, Sensor, SensorState
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay


def rotated_source(source: Replay | Sensor, degrees: int) -> Replay | Sensor:
    """Return a source whose frames are those of `source`, rotated clockwise by `degrees`.

    A `DatasetReplay` stays one, because enrolment and training read its samples directly.
    """
    if isinstance(source, DatasetReplay):
        dataset = source.dataset
        samples = [replace(s, load=partial(_load_rotated, s, degrees)) for s in dataset.samples]
        return DatasetReplay(replace(dataset, samples=samples))
    if isinstance(source, Replay):
        return _RotatedReplay(source, degrees)
    return _RotatedSensor(source, degrees)


def _load_rotated(sample: Sample, degrees: int, use: Use = Use.RGBD) -> Frame:
    return turned(sample.load(use), degrees)


class _RotatedReplay(Replay):
    def __init__(self, source: Replay, degrees: int) -> None:
        self._source, self._degrees = source, degrees
        self.name, self.notes, self.fps = source.name, source.notes, source.fps
        self.is_video, self.is_synthetic = source.is_video, source.is_synthetic

    def __len__(self) -> int:
        return len(self._source)

    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        return _rotated_reading(self._source.read(index, use), self._degrees)

    def labels(self, index: int) -> Labels:
        return self._source.labels(index)

    def close(self) -> None:
        self._source.close()


class _RotatedSensor(Sensor):
    def __init__(self, source: Sensor, degrees: int) -> None:
        self._source, self._degrees = source, degrees
        self.name, self.notes = source.name, source.notes

    @property
    def state(self) -> SensorState:  # type: ignore[override]
        return self._source.state

    @property
    def problem(self) -> str | None:  # type: ignore[override]
        return self._source.problem

    @property
    def is_closed(self) -> bool:  # type: ignore[override]
        return self._source.is_closed

    def wait_until_streaming(self) -> None:
        self._source.wait_until_streaming()

    def next(self, timeout_s: float, use: Use = Use.RGBD, *, newest: bool = True) -> Reading | None:
        reading = self._source.next(timeout_s, use, newest=newest)
        return reading and _rotated_reading(reading, self._degrees)

    def close(self) -> None:
        self._source.close()


def _rotated_reading(reading: Reading, degrees: int) -> Reading:
    return replace(reading, frame=reading.frame and turned(reading.frame, degrees))
