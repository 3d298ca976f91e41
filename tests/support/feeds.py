"""Sources that a test controls, for the live loop and the window."""

import queue
import threading
import time

import numpy as np

from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.base import Reading, Replay, Sensor, SensorState


def grey(level=128):
    return Frame(np.full((8, 8, 3), level, np.uint8), np.full((8, 8), 900, np.float32))


class ListReplay(Replay):
    """Each item is a frame, the sentence for an unreadable one, or an exception to raise."""

    name = "list"

    def __init__(self, items, *, fps=500.0, is_video=True):
        self.items, self.fps, self.is_video = items, fps, is_video
        self.uses, self.closed = [], False

    def __len__(self):
        return len(self.items)

    def read(self, index, use=Use.RGBD):
        self.uses.append(use)
        item = self.items[index]
        if isinstance(item, Exception):
            raise item
        if isinstance(item, str):
            return Reading(index, None, error=item)
        return Reading(index, item.only(use))

    def close(self):
        self.closed = True


class HandSensor(Sensor):
    """Gives the frames that it is handed, and fails when it is told to."""

    name = "Stand-in"

    def __init__(self):
        self._frames, self._count = queue.SimpleQueue(), 0
        self.closed = threading.Event()

    def give(self, frame):
        self.state, self.problem = SensorState.STREAMING, None
        self._frames.put(Reading(self._count, frame, received_at=time.monotonic()))
        self._count += 1

    def fail(self, problem):
        self.problem, self.state = problem, SensorState.RECONNECTING

    def wait_until_streaming(self):
        raise AssertionError("The window must never wait for a sensor.")

    def next(self, timeout_s, use=Use.RGBD, *, newest=True):
        try:
            return self._frames.get(timeout=timeout_s)
        except queue.Empty:
            return None

    def close(self):
        self.closed.set()
