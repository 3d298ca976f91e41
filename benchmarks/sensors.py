"""Calibration and registration against Microsoft's SDK, and the cost of playing and recording.

    python -m benchmarks.sensors

It needs the real data, and the bindings from installers/sensor_test_setup.sh. Speeds are for a
composited 720p + narrow-field .mkv of one moving face.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil

from rgbd_app.imaging.frame import Use
from rgbd_app.sources.recordings.mkv import MkvReplay
from rgbd_app.sources.recordings.recorder import Recorder
from rgbd_app.sources.sensors.azure_calibration import COLOR_MODES, DEPTH_MODES, read_calibration
from rgbd_app.sources.sensors.back_ends import SENSOR_KINDS
from tests.conftest import DATA
from tests.support.composite import Room, write_moving_face
from tests.support.k4a_oracle import disagreements, share_of_holes
from tests.support.sensors import PYK4A

FRAMES, FPS = 300, 30
SAMPLES = DATA / "azure-kinect"


def calibration():
    files = sorted(SAMPLES.glob("*alibration.json"))
    errors = np.array([row for file in files for row in disagreements(file, PYK4A).values()])
    mm, px, _ = errors.max(axis=0)
    print(f"Calibration, {errors[:, 2].sum():,.0f} points: at most {mm:.4f} mm and {px:.4f} px")


def registration():
    room = Room(DATA)
    theirs = np.load(SAMPLES / "sdk_oracle_frames.npz")["transformed_depth"].astype(int)
    ours = room.cameras.register(room.depth)
    both = (ours > 0) & (theirs > 0)
    median, worst = np.percentile(abs(ours - theirs)[both], (50, 99))
    print(
        f"Registration covers {both.sum() / (theirs > 0).sum():.2%} of the SDK's pixels; "
        f"median difference {median:g} mm, 99th percentile {worst:g} mm"
    )
    for color in ("1080p", "2160p"):
        cameras = read_calibration(room.calibration, DEPTH_MODES["nfov"], COLOR_MODES[color])
        print(f"Holes at {color}: {share_of_holes(cameras.register(room.depth), theirs):.3%}")


def playing(path):
    began, before = time.perf_counter(), psutil.Process().io_counters().read_chars
    with MkvReplay(path) as replay:
        opening_ms = 1000 * (time.perf_counter() - began)
        read_mb = (psutil.Process().io_counters().read_chars - before) / 1e6
        print(f"Opening {path.stat().st_size / 1e6:.0f} MB: {opening_ms:.0f} ms, {read_mb:.0f} MB")
        replay.read(0)
        for use in (Use.RGBD, Use.DEPTH, Use.IRD):
            began = time.process_time()
            for index in range(1, FRAMES):
                replay.read(index, use)
            cost_ms = 1000 * (time.process_time() - began) / (FRAMES - 1)
            print(f"Reading, decoding and registering {use}: {cost_ms:.1f} ms of CPU a frame")


def recording(path, folder):
    """Frames come at the sensor's pace, and are never waited for."""
    with MkvReplay(path) as replay, Recorder(folder) as recorder:
        replay.read(0)
        began, cpu_began = time.perf_counter(), time.process_time()
        for index in range(FRAMES):
            time.sleep(max(began + index / FPS - time.perf_counter(), 0))
            recorder.add(replay.read(index))
    pace, cpu_s = FRAMES / (time.perf_counter() - began), time.process_time() - cpu_began
    size_mb = sum(file.stat().st_size for file in folder.glob("*/*")) / 1e6
    print(
        f"Recording: {pace:.1f} frames a second, {recorder.dropped} of {FRAMES} dropped, "
        f"{1000 * cpu_s / FRAMES:.0f} ms of CPU and {size_mb / recorder.written:.2f} MB a frame"
    )


def refusals():
    """With no sensor attached."""
    for kind in SENSOR_KINDS:
        began = time.perf_counter()
        command = [sys.executable, "-m", "rgbd_app", "identify", kind, "--frames", "1"]
        message = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        print(f"identify {kind}, {time.perf_counter() - began:.1f} s: {message.strip()}")


if __name__ == "__main__":
    cv2.setNumThreads(1)  # as the program runs
    calibration()
    registration()
    with tempfile.TemporaryDirectory() as scratch:
        video = write_moving_face(Path(scratch, "face.mkv"), DATA, FRAMES, infrared=True)
        playing(video)
        recording(video, Path(scratch, "recording"))
    refusals()
