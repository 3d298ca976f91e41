"""A live sensor, whose SDK runs in a child process that is restarted whenever it fails."""

import threading
import time
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from rgbd_app.errors import InputError, SourceError
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import Reading, Sensor, SensorState
from rgbd_app.sources.decoding import decode
from rgbd_app.sources.raw import RawCapture, Rig
from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from rgbd_app.sources.sensors.sdk_client import SdkClient, SdkError

START_S = 20.0  # the wait for the first frame: the Azure Kinect's depth engine starts slowly
STALL_S = 2.0  # the wait for each later frame: ten frames at the slowest rate
_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.25, 4.0
_BACKLOG = 30  # captures kept for a reader that wants them all


@dataclass(frozen=True)
class _Arrival:
    index: int
    capture: RawCapture
    rig: Rig
    received_at: float


class LiveSensor(Sensor):
    """A sensor that connects on a thread of its own, and reconnects after any fault.

    Captures are decoded only when they are read, so a skipped frame costs almost nothing.
    Timestamps start at 0 and always rise, even though a reconnection resets the device's clock.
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
        self._thread = threading.Thread(target=self._keep_connected, name=kind, daemon=True)
        self._thread.start()

    def wait_until_streaming(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._latest or self.problem or self.is_closed)
            if not self._latest:
                raise SourceError(self.problem or f"The {self.name} was closed.")

    def next(self, timeout_s: float, use: Use = Use.RGBD, *, newest: bool = True) -> Reading | None:
        """See `Sensor.next`. Raises `InputError` if this kind of sensor cannot serve `use`."""
        label = self._back_end.label
        if use.has_infrared and not self._back_end.has_infrared:
            raise InputError(f"The {label} has no infrared that is fit for faces; use colour.")
        if use is Use.DEPTH and not self._back_end.has_depth:
            raise InputError(f"The {label} has no depth; use colour.")
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.is_closed, timeout_s)
            if not self._waiting:
                return None
            if newest:
                arrival = self._waiting.pop()
                self._waiting.clear()
            else:
                arrival = self._waiting.popleft()
        try:
            frame = decode(arrival.capture, arrival.rig, use)
        except InputError as error:
            return Reading(arrival.index, None, error=str(error), received_at=arrival.received_at)
        return Reading(arrival.index, frame, received_at=arrival.received_at)

    def close(self) -> None:
        with self._changed:
            self.is_closed, sdk = True, self._sdk
            self._changed.notify_all()
        if sdk:
            sdk.end_process()
        self._thread.join(0.2)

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
            rig, timeout_s = sdk.receive(START_S), START_S
            while rig and (capture := sdk.receive(timeout_s)):
                self._accept(capture, rig)
                timeout_s = STALL_S
            self._report(f"The {self._back_end.label}'s stream ended.")
        except SdkError as error:
            self._report(str(error))
        finally:
            if sdk:
                sdk.close()

    def _accept(self, capture: RawCapture, rig: Rig) -> None:
        """Give a capture its index and a timestamp that always rises, and queue it."""
        now, latest = time.monotonic(), self._latest
        index, timestamp = 0, 0.0
        if latest:
            step = capture.timestamp + self._clock_offset - latest.capture.timestamp
            host_step = max(now - latest.received_at, 1 / rig.fps)
            # After a reconnection, or a jump in the device's clock, only our clock knows the step.
            if rig is not latest.rig or not 0 < step < host_step + STALL_S:
                step = host_step
            index = latest.index + max(round(step * rig.fps), 1)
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
