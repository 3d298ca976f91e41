"""A live sensor: its SDK in a child process, a watchdog, and reconnection."""

import threading
import time
from collections import deque
from dataclasses import replace
from typing import Any, NamedTuple

from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import Reading, Sensor, SensorState
from rgbd_app.sources.decoding import decode
from rgbd_app.sources.raw import RawCapture, Rig
from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from rgbd_app.sources.sensors.sdk_client import SdkClient, SdkError

START_S = 20.0  # the Azure Kinect's depth engine takes seconds to start
STALL_S = 2.0  # ten frames at the slowest rate
_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.25, 4.0
_BACKLOG = 30  # captures kept for a reader that wants them all


class _Arrival(NamedTuple):
    index_: int
    capture: RawCapture
    rig: Rig
    received_at: float


class LiveSensor(Sensor):
    """Captures wait undecoded, so a frame that is skipped costs almost nothing.

    Timestamps start at 0 and always rise, also across a reconnection, which resets the device's.
    """

    def __init__(self, kind: str, index: int, settings: dict[str, Any]) -> None:
        self._back_end = BACK_ENDS[kind]
        self.name = self._back_end.title + (f" {index}" if index else "")
        self.notes = self._back_end.notes(settings)
        self._kind, self._arguments = kind, {"index": index, **settings}
        self._changed = threading.Condition()
        self._waiting: deque[_Arrival] = deque(maxlen=_BACKLOG)
        self._latest: _Arrival | None = None
        self._clock_offset = 0.0
        self.is_closed = False
        self._sdk: SdkClient | None = None
        self._keeper = threading.Thread(target=self._keep_connected, name=kind, daemon=True)
        self._keeper.start()

    def wait_until_streaming(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._latest or self.problem or self.is_closed)
            if not self._latest:
                raise SourceError(self.problem or f"The {self.name} was closed.")

    def next(self, timeout_s: float, use: Use = Use.RGBD, *, newest: bool = True) -> Reading | None:
        """Raises `InputError` for a `use` that this kind of sensor can never serve."""
        label = self._back_end.label
        if use.has_infrared and not self._back_end.has_infrared:
            raise InputError(f"The {label} has no infrared that is fit for faces; use colour.")
        if use is Use.DEPTH and not self._back_end.has_depth:
            raise InputError(f"The {label} has no depth; use colour.")
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.is_closed, timeout_s)
            if not self._waiting:
                return None
            index, capture, rig, received_at = (
                self._waiting.pop() if newest else self._waiting.popleft()
            )
            if newest:
                self._waiting.clear()
        try:
            return Reading(index, decode(capture, rig, use), received_at=received_at)
        except InputError as error:
            return Reading(index, None, error=str(error), received_at=received_at)

    def close(self) -> None:
        with self._changed:
            self.is_closed, sdk = True, self._sdk
            self._changed.notify_all()
        if sdk:
            sdk.hang_up()
        self._keeper.join(0.2)

    def _keep_connected(self) -> None:
        pause_s = _FIRST_RETRY_S
        while not self.is_closed:
            before = self._latest
            self._stream_until_fault()
            streamed = self._latest is not before
            pause_s = _FIRST_RETRY_S if streamed else min(2 * pause_s, _SLOWEST_RETRY_S)
            with self._changed:
                self._changed.wait_for(lambda: self.is_closed, pause_s)

    def _stream_until_fault(self) -> None:
        sdk = None
        try:
            with self._changed:
                if self.is_closed:
                    return
                sdk = self._sdk = SdkClient(self._kind, "stream", **self._arguments)
            rig, patience_s = sdk.receive(START_S), START_S
            while rig and (capture := sdk.receive(patience_s)):
                self._accept(capture, rig)
                patience_s = STALL_S
            self._report(f"The {self._back_end.label}'s stream ended.")
        except SdkError as error:
            self._report(str(error))
        finally:
            if sdk:
                sdk.close()

    def _accept(self, capture: RawCapture, rig: Rig) -> None:
        now, latest = time.monotonic(), self._latest
        index, timestamp = 0, 0.0
        if latest:
            step = capture.timestamp + self._clock_offset - latest.capture.timestamp
            host_step = max(now - latest.received_at, 1 / rig.fps)
            if rig is not latest.rig or not 0 < step < host_step + STALL_S:  # another clock
                step = host_step
            index = latest.index_ + max(round(step * rig.fps), 1)
            timestamp = latest.capture.timestamp + step
        self._clock_offset = timestamp - capture.timestamp
        with self._changed:
            self._latest = _Arrival(index, replace(capture, timestamp=timestamp), rig, now)
            self._waiting.append(self._latest)
            self.state, self.problem = SensorState.STREAMING, None
            self._changed.notify_all()

    def _report(self, cause: str) -> None:
        with self._changed:
            if self.is_closed:
                return
            self.problem = f"{cause.rstrip('.')}; run `rgbd-app doctor` for the remedy."
            if self._latest:
                self.state = SensorState.RECONNECTING
            self._changed.notify_all()
