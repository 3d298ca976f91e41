"""Finding and opening live sensors. No SDK is ever loaded into this process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from rgbd_app.sources.base import Sensor, SourceOptions
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, SENSOR_KINDS
from rgbd_app.sources.sensors.sdk_client import SdkClient, SdkError

_LISTING_S = 8.0


class SensorInfo(NamedTuple):
    """An attached device. `spec` is the text that opens it, such as `azure:0`."""

    spec: str
    label: str


def open_sensor(kind: str, index: int, options: SourceOptions) -> Sensor:
    """Open a sensor, which connects in the background. Raises `InputError` for a bad mode."""
    from rgbd_app.sources.sensors.live_sensor import LiveSensor

    return LiveSensor(kind, index, BACK_ENDS[kind].settings(options))


def list_devices(kind: str) -> list[SensorInfo]:
    """List the attached devices of one kind, without opening any. Raises `SdkError`."""
    with SdkClient(kind, "devices") as sdk:
        labels = iter(lambda: sdk.receive(_LISTING_S), None)
        return [SensorInfo(f"{kind}:{index}", label) for index, label in enumerate(labels)]


def find_sensors() -> list[SensorInfo]:
    """List the attached devices of every kind whose SDK works."""

    def listed(kind: str) -> list[SensorInfo]:
        with suppress(SdkError):
            return list_devices(kind)
        return []

    with ThreadPoolExecutor() as pool:
        return [device for devices in pool.map(listed, SENSOR_KINDS) for device in devices]
