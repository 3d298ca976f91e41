"""Opens the source that a path, a sensor's name or the word `demo` stands for."""

import os
from contextlib import suppress
from pathlib import Path

from rgbd_app.datasets.listing import VIDEO_SUFFIXES
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.imaging.files.opening import COLOR_SUFFIXES
from rgbd_app.imaging.turning import quarter_turns
from rgbd_app.sources.base import Replay, Sensor, SourceOptions
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.sources.recordings.multi_frame import open_frames
from rgbd_app.sources.rotation import rotated_source
from rgbd_app.sources.sensors.back_ends import SDK_SUFFIXES, SENSOR_KINDS, parse_sensor

DEMO = "demo"


def open_source(spec: str | Path, options: SourceOptions = SourceOptions()) -> Replay | Sensor:  # noqa: B008
    """Open a path, `demo`, or a sensor such as `azure` or `realsense:1`.

    Those names take precedence over files. To open a file named demo, give `./demo` or a `Path`.
    """
    degrees = options.rotate or 0
    if not quarter_turns(degrees):
        return _open(spec, options)
    return rotated_source(_open(spec, options), degrees)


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
    with suppress(InputError):  # reading it as a still reports what is wrong
        if suffix in COLOR_SUFFIXES and (replay := open_frames(path)):
            return replay
    return DatasetReplay(
        open_dataset(
            path,
            session=options.session,
            condition=options.condition,
            corrections=options.corrections,
        )
    )
