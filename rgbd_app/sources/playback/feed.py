"""Feeds read a source at its own pace, with controls to play, pause, step, seek and record."""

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
# This many incomplete frames in a row are skipped, as showing each would make the window flicker.
_MAX_INCOMPLETE = 5


@dataclass(frozen=True)
class Delivery:
    """A reading on its way from the feed to the analysis and the screen.

    use: the modalities that were requested when the frame was read.
    run: a number that changes at every break in the video, such as a seek. No face is tracked from
        one run into the next.
    started: when the frame arrived from the sensor or began to be read, by `time.monotonic`.
    alone: the frame must be recognised without regard to earlier frames, so that the answer is the
        same every time.
    keep: the frame must not be dropped, however slow the later stages are.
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
    """Reads a source on one thread, and puts each frame into the mailbox `out`.

    That thread calls `run`. Any other thread may use the controls, which never block.
    """

    source: Source
    is_video: bool

    def __init__(self, use: Use, *, playing: bool) -> None:
        self.out: Mailbox[Delivery] = Mailbox()
        self.use, self.playing = use, playing
        self.recorder: Recorder | None = None
        self.dropped = 0  # frames that were due but never analysed
        self._run = 0
        self._stopped = self._is_warmed_up = False
        self._needs_repeat = False  # the frame on screen is out of date
        self._last_use: Use | None = None  # the modalities requested for the last frame sent
        self._last_frame_use: Use | None = None  # those that it had; None if it was unreadable
        self._skipped_incomplete = 0
        self._reader_is_behind = False  # the last frame sent replaced one that was never taken
        self._asked = threading.Condition()

    def play(self) -> None:
        with self._asked:
            self.playing = True
            self._asked.notify()

    def pause(self) -> None:
        """Stop at the present frame. A video's frame is delivered again, as after a seek."""
        with self._asked:
            self._needs_repeat |= self.playing and self.is_video
            self.playing = False
            self._asked.notify()

    def repeat(self) -> None:
        """Deliver the present frame again, unless another is about to follow it."""
        with self._asked:
            self._needs_repeat = True
            self._asked.notify()

    def warm_up(self) -> None:
        """Tell the feed that a frame has been analysed.

        Analysing the first frame is slow, so a replay does not advance until this is called.
        """
        if not self._is_warmed_up:
            with self._asked:
                self._is_warmed_up, self.dropped = True, 0
                self._asked.notify()

    def stop(self) -> None:
        with self._asked:
            self._stopped = True
            self._asked.notify()
        self.out.close()

    def take_recorder(self) -> "Recorder | None":
        """Stop recording, and return the recorder, which the caller must close."""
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
        self._last_use = delivery.use
        self._last_frame_use = frame.use if frame else None
        self._skipped_incomplete = 0
        replaced = self.out.put(delivery, keep=delivery.keep)
        self._reader_is_behind = replaced is not None and not replaced.alone
        self.dropped += self._reader_is_behind

    def _send_unless_incomplete(self, delivery: Delivery) -> None:
        """Send the next frame of a video, unless it briefly lacks what the last frame had."""
        frame = delivery.reading.frame
        if frame is None:
            is_incomplete = self._last_frame_use is not None
        else:
            had_both = self._last_use == delivery.use and self._last_frame_use is Use.RGBD
            is_incomplete = had_both and frame.use is not Use.RGBD
        if is_incomplete and self._skipped_incomplete < _MAX_INCOMPLETE:
            self._skipped_incomplete += 1
            self._drop_frame()
        else:
            self._send(delivery)

    def _drop_frame(self) -> None:
        self.dropped += 1
        self._needs_repeat = True


class ReplayFeed(Feed):
    """Plays a `Replay`. Steps and stills are never dropped, but a seek replaces a waiting one.

    position: the index of the frame that was last requested.
    among: the rising indices of the frames to play and step through. See `keep_to`.
    """

    source: Replay

    def __init__(
        self, source: Replay, use: Use, *, playing: bool = True, stills: bool = False
    ) -> None:
        super().__init__(use, playing=playing)
        self.source = source
        self.is_video = source.is_video and not stills
        self.speed, self.loop = 1.0, False
        self.position = 0
        self.among: Sequence[int] = range(len(source))
        self._requests = deque([(0, True)])  # index, and whether it must be shown
        self._next_due = 0.0

    @property
    def at_end(self) -> bool:
        return self.position >= self.among[-1]

    def keep_to(self, indices: Sequence[int] = ()) -> None:
        """Play and step through only these rising indices, or through all if none is given."""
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
            is_playing_video = self.playing and self.is_video
            if self._needs_repeat and not self._requests and not is_playing_video:
                self._request(self.position, keep=False)
            is_requested = bool(self._requests)
            if is_requested:
                index, keep = self._requests.popleft()
                self._run += 1
                self._next_due = time.monotonic() + 1 / (self.source.fps * self.speed)
            elif self._advance():
                index, keep = self.position, not self.is_video or not self.playing
            else:
                return
            self._needs_repeat = False
            use = self.use
            recorder = self.recorder if self.playing or not is_requested else None
            if self._reader_is_behind and not (is_requested or keep or recorder):
                # This frame would probably be replaced unseen too, so it is not decoded.
                self._reader_is_behind = False
                self._drop_frame()
                return
        started = time.monotonic()
        reading = self.source.read(index, Use.RGBD if recorder else use)
        if recorder:
            recorder.add(reading, wait=True)
        delivery = Delivery(reading, use, self._run, started, alone=not is_playing_video, keep=keep)
        if is_requested or keep:
            self._send(delivery)
        else:
            self._send_unless_incomplete(delivery)

    def _advance(self) -> bool:
        """Move to the next frame and return True if it is due. Otherwise wait, and return False."""
        early_s = self._next_due - time.monotonic()
        moving = self.playing and self._is_warmed_up
        if not moving or early_s > 0:
            if not self._stopped:
                self._asked.wait(early_s if moving else None)
            return False
        stride = max(round(self.speed), 1) if self.is_video and not self.recorder else 1
        interval = stride / (self.source.fps * self.speed)
        self._next_due = max(self._next_due + interval, time.monotonic() - interval)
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
    """Delivers a sensor's frames. When they stop, it delivers one reading that says why."""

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
            needs_repeat, self._needs_repeat = self._needs_repeat, False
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
            self._send_unless_incomplete(
                Delivery(reading, use, self._run, started, alone=not self.is_video)
            )
            return
        problem = None if reading else self._problem(now)
        if problem and self.playing and problem != self._shown.error:
            self._shown = Reading(0, None, error=problem)
            self._last_index = None
            needs_repeat = True
            self._run += 1
        if needs_repeat and (self._shown.error or (self._shown.frame and not self.playing)):
            self._send(Delivery(self._shown, self.use, self._run, now, alone=True))
        elif needs_repeat:
            self.repeat()

    def _problem(self, now: float) -> str | None:
        if self.source.state is SensorState.CONNECTING:
            self._last_time = now
        if self.source.state is not SensorState.STREAMING:
            return self.source.problem
        if now - self._last_time > _STALL_S:
            return "The sensor has stopped sending frames."
        return None
