"""Reading a source at its own pace: play, pause, step, seek and record."""

import threading
import time
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import Reading, Replay, Sensor, SensorState, Source
from rgbd_app.sources.playback.mailbox import Mailbox

if TYPE_CHECKING:
    from rgbd_app.sources.recordings.recorder import Recorder

_SENSOR_POLL_S = 0.1
_RETRY_S = 0.5
_STALL_S = 1.0  # five frames at the slowest rate that any sensor offers
_LAPSES_HIDDEN = 5  # frames in a row; showing each lapse in a video would make the window flicker


@dataclass(frozen=True)
class Delivery:
    """A reading on its way to the screen.

    use: the modalities that were asked for when it was read.
    run: changes at every break in the video, across which nothing may be tracked.
    alone: recognise it by itself, so that the answer is the same every time.
    keep: it must be shown, however slow the stages after this one are.
    started: when the sensor gave it or its reading began, by `time.monotonic`.
    """

    reading: Reading
    use: Use
    run: int
    started: float
    alone: bool = False
    keep: bool = False

    def continues(self, other: "Delivery") -> bool:
        """Whether the two belong to one unbroken run of video."""
        is_video = not (self.alone or other.alone)
        return is_video and (self.run, self.use) == (other.run, other.use)


class Feed(ABC):
    """One thread calls `run`. Any other may use the controls, which never block."""

    source: Source
    is_video: bool

    def __init__(self, use: Use, *, playing: bool) -> None:
        self.out: Mailbox[Delivery] = Mailbox()
        self.use, self.playing = use, playing
        self.recorder: Recorder | None = None
        self.dropped = 0  # frames that were due but never analysed
        self._run = 0
        self._stopped = self._warm = False
        self._again = False  # what is on screen is out of date
        self._whole: tuple[Use, Use] | None = None  # asked for and given, in the last frame sent
        self._lapses = 0
        self._is_ahead = False  # the last frame sent took the place of one that was never seen
        self._asked = threading.Condition()

    def play(self) -> None:
        with self._asked:
            self.playing = True
            self._asked.notify()

    def pause(self) -> None:
        """Stop at the present frame. A video's is delivered again, as a seek to it would be."""
        with self._asked:
            self._again |= self.playing and self.is_video
            self.playing = False
            self._asked.notify()

    def repeat(self) -> None:
        """Deliver the present frame again, unless another is about to follow it."""
        with self._asked:
            self._again = True
            self._asked.notify()

    def warm_up(self) -> None:
        """Say that a frame has been analysed. The first takes long, and a replay waits for it."""
        if not self._warm:
            with self._asked:
                self._warm, self.dropped = True, 0
                self._asked.notify()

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
                    self._send(Delivery(failure, self.use, self._run, time.monotonic(), alone=True))
                    with self._asked:
                        self._asked.wait_for(lambda: self._stopped, _RETRY_S)
            if recorder := self.take_recorder():
                recorder.close()

    @abstractmethod
    def _deliver_next(self) -> None: ...

    def _send(self, delivery: Delivery) -> None:
        frame = delivery.reading.frame
        self._whole, self._lapses = (delivery.use, frame.use) if frame else None, 0
        replaced = self.out.put(delivery, keep=delivery.keep)
        self._is_ahead = replaced is not None and not replaced.alone
        self.dropped += self._is_ahead

    def _play_on(self, delivery: Delivery) -> None:
        """Send the next frame of a video, unless it briefly lacks what the last one had."""
        frame = delivery.reading.frame
        is_lapse = self._whole and (
            frame is None or (self._whole == (delivery.use, Use.RGBD) and frame.use is not Use.RGBD)
        )
        if is_lapse and self._lapses < _LAPSES_HIDDEN:
            self._lapses, self.dropped, self._again = self._lapses + 1, self.dropped + 1, True
        else:
            self._send(delivery)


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
        self.among: Sequence[int] = range(len(source))
        self._requests = deque([(0, True)])  # index, and whether it must be shown
        self._due = 0.0

    @property
    def at_end(self) -> bool:
        return self.position >= self.among[-1]

    def keep_to(self, indices: Sequence[int] = ()) -> None:
        """Play and step through these rising indices only; with none, through all."""
        with self._asked:
            self.among = indices or range(len(self.source))

    def play(self) -> None:
        with self._asked:
            if self.at_end:
                self.seek(self.among[0])
            super().play()

    def seek(self, index: int) -> None:
        with self._asked:
            self._requests.clear()
            self._request(min(max(index, 0), len(self.source) - 1), keep=False)

    def step(self, frames: int) -> None:
        with self._asked:
            self.playing = False
            self._request(self._neighbour(frames), keep=True)

    def _neighbour(self, frames: int) -> int:
        if frames > 0:
            at = bisect_right(self.among, self.position) + frames - 1
        else:
            at = bisect_left(self.among, self.position) + frames
        return self.among[min(max(at, 0), len(self.among) - 1)]

    def _request(self, index: int, *, keep: bool) -> None:
        self.position = index
        self._requests.append((index, keep))
        self._asked.notify()

    def _deliver_next(self) -> None:
        with self._asked:
            rolling = self.playing and self.is_video
            if self._again and not self._requests and not rolling:
                self._request(self.position, keep=False)
            asked_for = bool(self._requests)
            if asked_for:
                index, keep = self._requests.popleft()
                self._run += 1
                self._due = time.monotonic() + 1 / (self.source.fps * self.speed)
            elif self._advance():
                index, keep = self.position, not self.is_video or not self.playing
            else:
                return
            self._again, use = False, self.use
            recorder = self.recorder if self.playing or not asked_for else None
            if self._is_ahead and not (asked_for or keep or recorder):  # decoding it would be waste
                self._is_ahead, self._again, self.dropped = False, True, self.dropped + 1
                return
        started = time.monotonic()
        reading = self.source.read(index, Use.RGBD if recorder else use)
        if recorder:
            recorder.add(reading, wait=True)
        delivery = Delivery(reading, use, self._run, started, not rolling, keep)
        self._send(delivery) if asked_for or keep else self._play_on(delivery)

    def _advance(self) -> bool:
        """Move on if the next frame is due. Otherwise wait for that, or for a control."""
        early_s, moving = self._due - time.monotonic(), self.playing and self._warm
        if not moving or early_s > 0:
            if not self._stopped:
                self._asked.wait(early_s if moving else None)
            return False
        stride = max(round(self.speed), 1) if self.is_video and not self.recorder else 1
        interval = stride / (self.source.fps * self.speed)
        self._due = max(self._due + interval, time.monotonic() - interval)
        loops = self.loop and not self.recorder  # a recording's time must not run backwards
        if self.at_end and loops:
            self.position = self.among[0]
            self._run += 1
            return True
        if self.at_end:
            self.playing = False
            return False
        self.position = self._neighbour(stride)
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

    def _deliver_next(self) -> None:
        recorder, use = self.recorder, self.use
        with self._asked:
            again, self._again = self._again, False
        reading = self.source.next(
            _SENSOR_POLL_S, Use.RGBD if recorder else use, newest=not recorder
        )
        now = time.monotonic()
        if reading:
            if recorder:
                recorder.add(reading)
            if self._last_index is not None:
                self.dropped += max(reading.index - self._last_index - 1, 0)
            self._last_index, self._last_time = reading.index, now
        if reading and self.playing:
            self._shown = reading
            started = reading.received_at or now
            self._play_on(Delivery(reading, use, self._run, started, not self.is_video))
            return
        problem = None if reading else self._problem(now)
        if problem and self.playing and problem != self._shown.error:
            self._shown, self._last_index, again = Reading(0, None, error=problem), None, True
            self._run += 1
        if again and (self._shown.error or (self._shown.frame and not self.playing)):
            self._send(Delivery(self._shown, self.use, self._run, now, alone=True))
        elif again:
            self.repeat()

    def _problem(self, now: float) -> str | None:
        if self.source.state is SensorState.CONNECTING:
            self._last_time = now
        if self.source.state is not SensorState.STREAMING:
            return self.source.problem
        return (
            "The sensor has stopped sending frames." if now - self._last_time > _STALL_S else None
        )
