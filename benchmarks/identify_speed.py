"""The time that `identify` takes per frame and stage with `deep`, beside dlib on the same frames.

python -m benchmarks.identify_speed [RECORDING.mkv] [--frames N]

Without a recording it composites one, which needs the real data. Stages are timed on one thread.
The command is timed as it runs, on two, with decoding and printing but without its start. dlib's
time includes decoding the colour; its detector runs on the frame as it is, its fastest setting.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from unittest.mock import patch

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.dlib_pipeline import Dlib
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.evaluation.tables import Table
from rgbd_app.face.features.embedding import Embedding
from rgbd_app.face.features.recipes import Recipe
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.model import Model
from rgbd_app.model.store import open_model
from rgbd_app.recognition import recognizer
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.sources.base import Replay
from rgbd_app.sources.opening import open_source
from tests.conftest import DATA
from tests.support.composite import write_moving_face

WARM_UP_FRAMES = 10
STAGES = {
    "find and follow": (recognizer.Tracker, "update"),
    "align and describe": (Recipe, "describe"),
    "embedding": (Embedding, "infer"),
    "sparse code": (Model, "template"),
    "quality and liveness": (recognizer, "check_faces"),
    "search": (Matcher, "search"),
}


@contextmanager
def timing(seconds: Counter[str]) -> Iterator[None]:
    """Add the time spent in each stage to `seconds`."""

    def timed(stage: str, function: Callable) -> Callable:
        def call(*args: object, **kwargs: object) -> object:
            seconds[stage] -= time.perf_counter()
            result = function(*args, **kwargs)
            seconds[stage] += time.perf_counter()
            return result

        return call

    with ExitStack() as stack:
        for stage, (owner, name) in STAGES.items():
            stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        yield
    seconds["align and describe"] -= seconds["embedding"]


def time_ours(source: Replay, frames: range, use: Use, gallery: Gallery) -> Counter[str]:
    model, seconds = open_model("deep"), Counter[str]()
    Enroller(model, gallery, force=True).enrol("someone", source.read(0, use).frame)
    engine = recognizer.Recognizer(model, gallery, tracking=True)
    for index in range(frames.start):
        engine.identify(source.read(index, use).frame)
    with timing(seconds):
        for index in frames:
            started = time.perf_counter()
            frame = source.read(index, use).frame
            decoded = time.perf_counter()
            faces = engine.identify(frame)
            seconds["recognition in all"] += time.perf_counter() - decoded
            seconds["decoding and registration"] += decoded - started
            if len(faces) != 1:
                raise SystemExit(f"Frame {index} gave {len(faces)} faces, not one.")
    return seconds


def time_command(video: Path, frames: range, use: Use, gallery: Path) -> float:
    """Between the lines that it prints for the first of `frames` and the last."""
    options = "--use", use, "--gallery", gallery, "--model", "deep", "--frames", frames.stop
    command = [sys.executable, "-um", "rgbd_app", "identify", video, "--json", *options]
    with Popen(list(map(str, command)), stdout=PIPE, stderr=DEVNULL) as process:
        printed = [time.perf_counter() for _ in process.stdout]
    return printed[frames.stop - 1] - printed[frames.start - 1]


def time_dlib(source: Replay, frames: range) -> float:
    pipeline, seconds = Dlib(), 0.0
    for index in frames:
        started = time.perf_counter()
        color = source.read(index, Use.RGB).frame.color.copy()
        for box in pipeline.detect(color, 0):
            pipeline.embed(color, box)
        seconds += time.perf_counter() - started
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?", type=Path)
    parser.add_argument("--frames", type=int, default=90)
    args = parser.parse_args()
    frames = range(WARM_UP_FRAMES, WARM_UP_FRAMES + args.frames)
    cv2.setNumThreads(1)  # one thread each for OpenCV and BLAS, as in the rgbd-app command
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        video = args.recording or write_moving_face(Path(scratch, "face.mkv"), DATA, frames.stop)
        with open_source(str(video)) as source:
            ours = [
                time_ours(source, frames, use, Gallery(Path(scratch, use))) for use in RGBD_USES
            ]
            for use, seconds in zip(RGBD_USES, ours, strict=True):
                seconds["the command"] = time_command(video, frames, use, Path(scratch, use))
            dlib_s = time_dlib(source, frames)
    stages = [*STAGES, "recognition in all", "decoding and registration", "the command"]
    rows = [[stage, *(f"{1000 * s[stage] / len(frames):.1f}" for s in ours)] for stage in stages]
    rows.append(["times as fast as dlib", *(f"{dlib_s / s[stages[-1]]:.1f}" for s in ours)])
    print(Table("Milliseconds a frame", ["stage", *(use.label for use in RGBD_USES)], rows))
    print(f"dlib: {1000 * dlib_s / len(frames):.0f} ms a frame")


if __name__ == "__main__":
    main()
