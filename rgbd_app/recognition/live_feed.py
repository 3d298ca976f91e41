"""Reading a source at its own pace: play, pause, step, seek and record."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rgbd_app.imaging.frame import Use
from rgbd_app.recognition.live_slot import Slot
from rgbd_app.sources.base import Reading, Replay, Sensor, SensorState, Source

if TYPE_CHECKING:
    from rgbd_app.sources.recorder import Recorder

_SENSOR_POLL_S = 0.1
_RETRY_S = 0.5
_STALL_S = 1.0  # five frames at the slowest rate that any sensor offers


@dataclass(frozen=True)
class Delivery:
    """A reading on its way to the screen.

    run: changes at every break in the video, across which nothing may be tracked.
    alone: judge it by itself, so that the answer is the same every time.
    keep: it must be shown, however slow the stages after this one are.
    started: when the sensor gave it or its reading began, by `time.monotonic`.
    """

    reading: Reading
    run: int
    started: float
    alone: bool = False
    keep: bool = False


class Feed(ABC):
    """One thread calls `run`. Any other may use the controls, which never block."""

    source: Source
    is_video: bool

    def __init__(self, use: Use, *, playing: bool) -> None:
        self.out: Slot[Delivery] = Slot()
        self.use, self.playing = use, playing
        self.recorder: Recorder | None = None
        self.dropped = 0  # frames that were due but never analysed
        self._run = 0
        self._stopped = False
        self._asked = threading.Condition()

    def play(self) -> None:
        with self._asked:
            self.playing = True
            self._asked.notify()

    def pause(self) -> None:
        with self._asked:
            self.playing = False

    def stop(self) -> None:
        with self._asked:
            self._stopped = True
            self._asked.notify()
        self.out.close()

    def take_recorder(self) -> "Recorder | None":
        """Stop recording. The caller closes what it is given."""
        with self._asked:
            recorder, self.recorder = self.recorder, None
        return recorder

    def run(self, explain: Callable[[Exception], str]) -> None:
        """Deliver frames until `stop`, then close the recording and the source."""
        with self.source:
            while not self._stopped:
                try:
                    self._deliver_next()
                except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                    self._run += 1
                    failure = Reading(0, None, error=explain(error))
                    self._send(Delivery(failure, self._run, time.monotonic(), alone=True))
                    with self._asked:
                        self._asked.wait_for(lambda: self._stopped, _RETRY_S)
            if recorder := self.take_recorder():
                recorder.close()

    @abstractmethod
    def repeat(self) -> None:
        """Deliver the present frame again, unless another is about to follow it."""

    @abstractmethod
    def _deliver_next(self) -> None: ...

    def _send(self, delivery: Delivery) -> None:
        replaced = self.out.put(delivery, keep=delivery.keep)
        self.dropped += replaced is not None and not replaced.alone

    def _record(self, reading: Reading) -> None:
        with self._asked:
            if self.recorder and reading.frame:
                self.recorder.add(reading)


class ReplayFeed(Feed):
    """Plays a recording. Steps and stills are never dropped; a seek replaces a waiting one."""

    source: Replay

    def __init__(
        self, source: Replay, use: Use, *, playing: bool = True, stills: bool = False
    ) -> None:
        super().__init__(use, playing=playing)
        self.source = source
        self.is_video = source.is_video and not stills
        self.speed, self.loop = 1.0, False
        self.position = 0  # of the frame last asked for
        self._requests = deque([(0, True)])  # index, and whether it must be shown
        self._due = 0.0

    @property
    def at_end(self) -> bool:
        return self.position >= len(self.source) - 1

    def play(self) -> None:
        with self._asked:
            if self.at_end:
                self.seek(0)
            super().play()

    def seek(self, index: int) -> None:
        with self._asked:
            self._requests.clear()
            self._request(index, keep=False)

    def step(self, frames: int) -> None:
        with self._asked:
            self.playing = False
            self._request(self.position + frames, keep=True)

    def repeat(self) -> None:
        with self._asked:
            if not self._requests and not (self.playing and self.is_video):
                self._request(self.position, keep=False)

    def _request(self, index: int, *, keep: bool) -> None:
        self.position = min(max(index, 0), len(self.source) - 1)
        self._requests.append((self.position, keep))
        self._asked.notify()

    def _deliver_next(self) -> None:
        with self._asked:
            if self._requests:
                index, keep = self._requests.popleft()
                asked_for = True
                self._run += 1
                self._due = time.monotonic() + 1 / (self.source.fps * self.speed)
            elif self._advance():
                index, asked_for = self.position, False
                keep = not self.is_video or not self.playing
            else:
                return
            alone = not self.is_video or (asked_for and not self.playing)
            recording = self.recorder is not None and not asked_for
        started = time.monotonic()
        reading = self.source.read(index, Use.RGBD if recording else self.use)
        if recording:
            self._record(reading)
        self._send(Delivery(reading, self._run, started, alone, keep))

    def _advance(self) -> bool:
        """Move on if the next frame is due. Otherwise wait for that, or for a control."""
        early_s = self._due - time.monotonic()
        if not self.playing or early_s > 0:
            if not self._stopped:
                self._asked.wait(early_s if self.playing else None)
            return False
        stride = max(round(self.speed), 1) if self.is_video and not self.recorder else 1
        interval = stride / (self.source.fps * self.speed)
        self._due = max(self._due + interval, time.monotonic() - interval)
        loops = self.loop and not self.recorder  # a recording's time must not run backwards
        if self.at_end and loops:
            self.position = 0
            self._run += 1
            return True
        if self.at_end:
            self.playing = False
            return False
        self.position = min(self.position + stride, len(self.source) - 1)
        self.playing = loops or not self.at_end
        return True


class SensorFeed(Feed):
    """Follows a sensor. While it gives nothing, one reading with no frame says why."""

    source: Sensor

    def __init__(self, source: Sensor, use: Use, *, stills: bool = False) -> None:
        super().__init__(use, playing=True)
        self.source = source
        self.is_video = not stills
        self._shown = Reading(0, None)
        self._last_index: int | None = None
        self._last_time = time.monotonic()
        self._again = False

    def repeat(self) -> None:
        self._again = True

    def _deliver_next(self) -> None:
        recording = self.recorder is not None
        use = Use.RGBD if recording else self.use
        reading = self.source.next(_SENSOR_POLL_S, use, newest=not recording)
        now = time.monotonic()
        if reading:
            self._record(reading)
            if self._last_index is not None:
                self.dropped += max(reading.index - self._last_index - 1, 0)
            self._last_index, self._last_time = reading.index, now
        elif (problem := self._problem(now)) and problem != self._shown.error:
            reading, self._last_index = Reading(self._shown.index, None, error=problem), None
            self._run += 1
        again, self._again = self._again, False
        if reading and self.playing:
            self._shown = reading
            self._send(Delivery(reading, self._run, reading.received_at or now, not self.is_video))
        elif again and (self._shown.error or (self._shown.frame and not self.playing)):
            self._send(Delivery(self._shown, self._run, now, alone=True))

    def _problem(self, now: float) -> str | None:
        if self.source.state is SensorState.CONNECTING:
            self._last_time = now
        if self.source.state is not SensorState.STREAMING:
            return self.source.problem
        return (
            "The sensor has stopped sending frames." if now - self._last_time > _STALL_S else None
        )
