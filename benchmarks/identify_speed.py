"""The time that `identify` takes for a frame with `sface`, beside OpenCV's own pipeline.

python -m benchmarks.identify_speed PEER [--people 0 1 4 8] [--frames N] [--recordings FOLDER]

PEER is the folder of YuNet's and SFace's files. The recordings are composited from the real data,
and the gallery is the 35 people of kinect-dev. The command is timed as it runs, with decoding and
printing but without its start. The peer decodes the colour alone, and describes every face in
every frame, on one core and then on two.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import cv2

from benchmarks.peer import Peer
from benchmarks.room import shares, tally
from rgbd_app import Enroller, Gallery, Use, open_model, open_source
from rgbd_app.datasets.opening import open_dataset
from tests.conftest import DATA
from tests.support.composite import CYCLE, write_moving_face

WARM_UP_FRAMES = 10
PEER_FRAMES = 30  # spread over a cycle; its work is the same in each


def run_command(video: Path, gallery: Path) -> tuple[float, list[dict]]:
    """Seconds for a frame, between the lines that it prints, and those lines."""
    options = "--gallery", gallery, "--model", "sface"
    command = [sys.executable, "-um", "rgbd_app", "identify", video, "--json", *options]
    with Popen(list(map(str, command)), stdout=PIPE, stderr=DEVNULL) as process:
        times, lines = zip(*((time.perf_counter(), line) for line in process.stdout), strict=True)
    timed = times[WARM_UP_FRAMES:]
    return (timed[-1] - timed[0]) / (len(timed) - 1), list(map(json.loads, lines))


def time_peer(peer: Peer, video: Path, n_threads: int) -> float:
    cv2.setNumThreads(n_threads)
    with open_source(str(video)) as source:
        for index in range(-1, PEER_FRAMES):
            if index == 0:
                started = time.perf_counter()
            color = source.read(max(index, 0) * CYCLE // PEER_FRAMES, Use.RGB).frame.color
            bgr = cv2.cvtColor(color, cv2.COLOR_RGB2BGR)
            for face in peer.find(bgr):
                peer.describe(bgr, face)
    return (time.perf_counter() - started) / PEER_FRAMES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path)
    parser.add_argument("--people", type=int, nargs="+", default=[0, 1, 4])
    parser.add_argument("--frames", type=int, default=3 * CYCLE)
    parser.add_argument("--recordings", type=Path, help="where to keep them for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        gallery, peer = Gallery(Path(scratch, "gallery.db")), Peer(args.peer)
        samples = open_dataset(DATA / "kinect-dev" / "gallery.csv").samples
        Enroller(open_model("sface"), gallery, force=True).enrol_samples(samples)
        for n_people in args.people:
            video = Path(args.recordings or scratch, f"{n_people}.mkv")
            if not video.exists():
                who = {"n_others": n_people - 1} if n_people else {"arrives_at": CYCLE}
                write_moving_face(video, DATA, args.frames, **who)
            seconds, lines = run_command(video, gallery.path)
            one_core, two_cores = (time_peer(peer, video, n_threads) for n_threads in (1, 2))
            with open_source(str(video)) as source:
                frame = source.read(0).frame
            found = ([(face["box"], face["name"]) for face in line["faces"]] for line in lines)
            counts = sum((tally(f, n, n_people, frame) for n, f in enumerate(found)), Counter())
            print(
                f"{n_people} in view: {1000 * seconds:.1f} ms a frame, {two_cores / seconds:.1f} "
                f"times as fast as the peer's {1000 * two_cores:.0f} ms ({1000 * one_core:.0f} on "
                f"one core); {shares(counts)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
