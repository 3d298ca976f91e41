"""How often real captures, and their colour pasted on a sheet, are called spoofs or flawed.

python -m benchmarks.liveness DATASET... [--every N]

The sheets are simulated. Each pasted frame goes through the face finder again, and counts only if
its face is found.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.finder import FaceFinder
from rgbd_app.face.liveness import spoof_reason
from rgbd_app.face.quality import judge
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.error_rates import wilson
from tests.support.spoofs import SHAPES, on_a_sheet

SIZES = {"half size": 0.5, "1.6 times the size": 1.6}


def trials(frame, face, rng):
    """The capture itself and each fake of it, by name."""
    yield "real", frame
    yield "real, depth alone", frame.only(Use.DEPTH)
    for shape in SHAPES:
        yield shape, on_a_sheet(frame, face, shape, rng)
    for name, size in SIZES.items():  # the same image, from a smaller head nearer the camera
        yield name, replace(frame, depth_mm=frame.depth_mm * size)


def measure(samples):
    """Whether each face of each trial was called a spoof; and the flaws of the real ones."""
    finder, rng = FaceFinder(), np.random.default_rng(0)
    spoofs, flaws = {}, {"recognising": Counter(), "enrolling a neutral capture": Counter()}
    for sample in samples:
        frame = sample.load(Use.RGBD)
        faces = [face for face in finder.find(frame) if face.use is Use.RGBD]
        if not faces:
            continue
        flaws["recognising"][judge(frame, faces[0])] += 1
        if sample.labels.is_neutral:
            flaws["enrolling a neutral capture"][judge(frame, faces[0], enrolling=True)] += 1
        for name, trial in trials(frame, faces[0], rng):
            for face in faces[:1] if trial is frame else finder.find(trial)[:1]:
                spoofs.setdefault(name, []).append(spoof_reason(trial, face) is not None)
    return spoofs, flaws


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    for path in args.datasets:
        spoofs, flaws = measure(open_dataset(path).samples[:: args.every])
        print(path.name)
        for name, calls in spoofs.items():
            percent = wilson(np.mean(calls), len(calls))
            print(f"  {name}: {sum(calls)} of {len(calls)} spoof, {percent} %")
        for purpose, counts in flaws.items():
            print(f"  {purpose}:", ", ".join(f"{n} {flaw or 'good'}" for flaw, n in counts.items()))


if __name__ == "__main__":
    main()
