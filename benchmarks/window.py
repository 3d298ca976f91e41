"""The real window's pace, latency, stalls, start-up time and memory, on `sface`.

    xvfb-run -a -s "-screen 0 1280x720x24" python -m benchmarks.window [--others N] [--arriving]

It loops a composited 720p + narrow-field .mkv of one moving face against the 35 people of
kinect-dev, so it needs the real data and the installed embedding. Your gallery is not touched.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from array import array
from collections import Counter
from datetime import datetime
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(variable, "1")  # as the rgbd-app command does

import numpy as np  # noqa: E402
import psutil  # noqa: E402
from PySide6.QtCore import QEvent, QObject, Qt, QTimer  # noqa: E402

from benchmarks.room import shares, tally  # noqa: E402
from rgbd_app.gui.shell import app  # noqa: E402
from rgbd_app.gui.shell.main_window import MainWindow  # noqa: E402
from rgbd_app.gui.work.log import log_path  # noqa: E402
from rgbd_app.paths import data_home  # noqa: E402

DATA = Path(os.environ.get("RGBD_APP_DATA", Path(__file__).parents[2] / "shared" / "data"))
SUBJECT = "d03"
RECORDED_FRAMES = 450
CYCLE, ARRIVAL = 90, 45  # of the recording's motion, and the frame in it at which the subject comes
WARM_UP_FRAMES = 60
MEMORY_SAMPLES = 10
HEARTBEAT_MS = 5
_MB = 1e6


class Meter(QObject):
    """A frame counts once it has been painted and handed to the display."""

    def __init__(self, window: MainWindow, frames: int, people: int) -> None:
        super().__init__(window)
        self._window, self._session, self._frames = window, window.session, frames
        self._painted = None
        self._people, self.tally, self._counted = people, Counter[str](), None
        self._seen = self.faces = self.complete = 0
        self.latencies_s, self.gaps_s, self.memory_mb = array("d"), array("d"), []
        self._beat = self._began = self.seconds = self.stolen_s = 0.0
        self.naming_s: list[float] = []
        self._arrived: float | None = None
        self._is_away = False
        self.cpu_s: dict[str, float] = {}
        self._heart = QTimer(self, interval=HEARTBEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._feel_pulse)
        self._session.source_changed.connect(self._loop)
        window.workspaces.created.connect(
            lambda name: window.workspaces.built[name].views.scene.installEventFilter(self)
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and self._session.update is not self._painted:
            update = self._painted = self._session.update
            QTimer.singleShot(0, lambda: self._count(update))
        return False

    def _loop(self) -> None:
        if self._session.problem:
            print(self._session.problem, file=sys.stderr)
            self._window.close()
        elif self._session.replay:
            self._session.replay.loop = True

    def _count(self, update) -> None:
        if update.delivery is self._counted:  # the same frame, with a later verdict
            return
        self._seen, self._counted = self._seen + 1, update.delivery
        now, done = time.monotonic(), self._seen - WARM_UP_FRAMES
        if done == 0:
            self._began, self._beat, self.cpu_s = now, now, thread_times()
            self.stolen_s = stolen_s()
            self._heart.start()
        elif 0 < done <= self._frames:
            self.latencies_s.append(now - update.delivery.started)
            is_named = SUBJECT in [result.name for result in update.results]
            found = [(result.face.box, result.name) for result in update.results]
            self.tally += tally(found, update.delivery.reading.index, self._people, update.frame)
            self.faces += len(update.results)
            self._time_naming(update, is_named, now)
            self.complete += update.pictures.canonical is not None
            if done % max(self._frames // MEMORY_SAMPLES, 1) == 0:
                self.memory_mb.append(psutil.Process().memory_info().rss / _MB)
        if done == self._frames:
            self.seconds, self.stolen_s = now - self._began, stolen_s() - self.stolen_s
            self.cpu_s = {name: s - self.cpu_s.get(name, 0) for name, s in thread_times().items()}
            self._heart.stop()
            self._window.close()

    def _time_naming(self, update, is_named: bool, now: float) -> None:
        """From when the first frame with the subject was due, whether or not it was shown."""
        since = update.delivery.reading.index % CYCLE - ARRIVAL
        if since < 0:
            self._is_away, self._arrived = not is_named, None
        elif self._is_away:
            self._is_away, self._arrived = False, update.delivery.started - since / 30
        if self._arrived and is_named:
            self.naming_s.append(now - self._arrived)
            self._arrived = None

    def _feel_pulse(self) -> None:
        before, self._beat = self._beat, time.monotonic()
        self.gaps_s.append(self._beat - before)

    def report(self) -> None:
        frames, latency = self._frames, 1000 * np.percentile(self.latencies_s, (50, 95, 100))
        gaps_ms = 1000 * np.array(self.gaps_s)
        print(f"Shown: {frames / self.seconds:.1f} frames a second, over {frames:,} frames")
        print(f"  with the canonical face {self.complete / frames:.1%}")
        print(f"  {shares(self.tally)}")
        print(f"  with {self.faces / frames:.2f} faces on average")
        if naming := self.naming_s:
            print(f"Named after: median {np.median(naming):.2f} s, most {max(naming):.2f} s")
            print(f"  in {len(naming)} arrivals")
        print("Frame to screen: median {:.0f} ms, 95% {:.0f} ms, most {:.0f} ms".format(*latency))
        print(f"Qt thread: longest stall {gaps_ms.max():.0f} ms; {(gaps_ms >= 50).sum()} of 50 ms")
        print("Memory at each tenth, MB:", *(f"{size:.0f}" for size in self.memory_mb))
        print(f"Taken by a virtual machine's host: {self.stolen_s / self.seconds:.1%} of a core")
        for name, seconds in (*self.cpu_s.items(), ("in all", sum(self.cpu_s.values()))):
            share = seconds / self.seconds
            print(f"CPU, {name}: {1000 * seconds / frames:.1f} ms a frame, {share:.0%} of a core")


def thread_times() -> dict[str, float]:
    """CPU seconds so far. Qt scales large pictures on threads of its own, which are "others"."""
    process = psutil.Process()
    names = {thread.native_id: thread.name for thread in threading.enumerate()}
    names[threading.main_thread().native_id] = "Qt"
    times = {
        names[thread.id]: thread.user_time + thread.system_time
        for thread in process.threads()
        if names.get(thread.id, "task") != "task"
    }
    return times | {"others": sum(process.cpu_times()[:2]) - sum(times.values())}


def stolen_s() -> float:
    """Seconds so far for which this machine's cores were ready to run but served another."""
    return getattr(psutil.cpu_times(), "steal", 0.0)


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, capture_output=True)


def logged_at(event: str) -> datetime | None:
    lines = log_path().read_text().splitlines() if log_path().exists() else []
    stamps = [line.partition(" INFO ")[0] for line in lines if line.endswith(event)]
    return datetime.fromisoformat(stamps[-1]) if stamps else None


def start_and_close_s(recording: Path) -> list[float]:
    """From launching the command to its window and its first frame; then to close it, playing."""
    log_path().unlink(missing_ok=True)
    launched = datetime.now()
    command = [sys.executable, "-m", "rgbd_app", str(recording)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not logged_at("First frame shown") and process.poll() is None:
            time.sleep(0.1)
        time.sleep(1)
        closed = time.monotonic()
        process.terminate()  # which closes the window as its button does
    closing_s = time.monotonic() - closed
    events = ("Window shown", "First frame shown")
    return [*((logged_at(event) - launched).total_seconds() for event in events), closing_s]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=20_000, help="how many to show")
    parser.add_argument("--starts", type=int, default=5, help="how many warm starts to time")
    parser.add_argument("--recording", type=Path, help="from `python -m tests.support.composite`")
    parser.add_argument("--others", type=int, default=0, help="up to seven more people in view")
    parser.add_argument("--arriving", action="store_true", help="the face comes and goes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(data_home() / "embeddings", Path(home, "embeddings"))
        os.environ["RGBD_APP_HOME"] = home
        recording = args.recording or Path(home, "composited.mkv")
        if not args.recording:
            cast = "--others", args.others, "--arrives-at", ARRIVAL * args.arriving
            python("tests.support.composite", recording, "--frames", RECORDED_FRAMES, *cast)
        python("rgbd_app", "enroll", DATA / "kinect-dev" / "gallery.csv", "--force")
        if args.starts:
            _, *warm = (start_and_close_s(recording) for _ in range(args.starts + 1))
            window_s, frame_s, closing_s = np.median(warm, axis=0)
            print(f"Warm start: window {window_s:.2f} s, first recognised frame {frame_s:.2f} s")
            print(f"Closing during replay: {closing_s:.2f} s")
        application = app.make_application()
        meter = Meter(app.open_window(str(recording), model="sface"), args.frames, 1 + args.others)
        application.exec()
        if not meter.seconds:
            sys.exit("The window closed before it had shown that many frames.")
        meter.report()


if __name__ == "__main__":
    main()
