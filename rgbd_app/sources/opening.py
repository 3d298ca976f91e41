"""From what the user typed or chose to an open source."""

import os
import re
from pathlib import Path

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.sources.base import Replay, Sensor, SourceOptions
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

DEMO = "demo"
_SENSOR = re.compile(r"(azure|kinect|realsense)(?::([0-9]{1,3}))?")


def open_source(spec: str | Path, options: SourceOptions = SourceOptions()) -> Replay | Sensor:  # noqa: B008
    """Open a path, `demo`, `azure[:N]`, `kinect[:N]` or `realsense[:N]`.

    Those words win over files of the same name, which `./demo` or a `Path` reaches. Each kind of
    source is imported only when it is asked for, because some are slow to import.
    """
    if spec == DEMO:
        from rgbd_app.sources.demo import DemoSource

        return DemoSource()
    if isinstance(spec, str) and (sensor := _SENSOR.fullmatch(spec)):
        from rgbd_app.sources.sensors.discovery import open_sensor

        return open_sensor(sensor[1], int(sensor[2] or 0), options)
    spec = os.path.expanduser(spec)  # noqa: PTH111  Path's own raises for an unknown user
    if not os.path.exists(spec):  # noqa: PTH110  Path's own raises for an overlong name
        raise InputError(
            f'There is no file or folder "{spec}"; give a path, demo, azure, kinect or realsense.'
        )
    path = Path(spec)
    if path.is_file() and path.suffix.lower() == ".mkv":
        from rgbd_app.sources.recordings.mkv import MkvReplay

        return MkvReplay(path)
    if path.is_file() and path.suffix.lower() in (".bag", ".db3"):
        from rgbd_app.sources.recordings.realsense_file import RealSenseReplay

        return RealSenseReplay(path)
    return DatasetReplay(open_dataset(path, session=options.session, condition=options.condition))
