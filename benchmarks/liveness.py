"""How often real captures, and fakes made from them, are called spoofs or flawed.

python -m benchmarks.liveness DATASET... [--every N]

The fakes are simulated. Every frame goes through the face finder afresh. One in which no face is
found cannot be named, and is left out of the counts.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.checks import check_faces
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.error_rates import wilson
from tests.support.spoofs import SHAPES, on_a_sheet

SCALES = (0.25, 0.5, 2, 4, 8)


def spoof_reason(frame, face):
    return check_faces(frame, [face])[0].spoof


def fakes(frame, face, rng):
    for shape in SHAPES:
        yield shape, (sheet := on_a_sheet(frame, face, shape, rng))
    yield f"{shape}, depth alone", sheet.only(Use.DEPTH)


def miscoded(frame):
    """The frame with its depth in each wrong coding, with its intrinsics and without."""
    depth = frame.depth_mm
    depths = {f"depth times {scale}": depth * scale for scale in SCALES}
    depths["disparity"] = np.divide(1e6, depth, out=np.zeros_like(depth), where=depth > 0)
    for name, each in depths.items():
        yield name, replace(frame, depth_mm=each)
        yield f"{name}, no intrinsics", replace(frame, depth_mm=each, camera=None)


def measure(samples):
    """For each trial, whether each face was called a spoof; and counts of the real ones' flaws."""
    finder, rng = FaceFinder(), np.random.default_rng(0)
    spoofs, flaws = defaultdict(list), defaultdict(Counter)
    for sample in samples:
        whole = sample.load(Use.RGBD)
        for name, frame in [*miscoded(whole), ("no intrinsics", replace(whole, camera=None))]:
            for checked in check_faces(frame, finder.find(frame)[:1]):
                flaws[name]["spoof" if checked.spoof else checked.flaw] += 1
        for use in (Use.RGBD, Use.DEPTH, Use.RGB):
            frame = whole.only(use)
            for face in finder.find(frame)[:1]:
                flaws[f"recognising, {use.label}"][check_faces(frame, [face])[0].flaw] += 1
                if sample.labels.is_neutral:
                    flaw = check_faces(frame, [face], enrolling=True)[0].flaw
                    flaws[f"enrolling a neutral capture, {use.label}"][flaw] += 1
                if use.has_depth:
                    spoofs[f"real, {use.label}"].append(bool(spoof_reason(frame, face)))
                for name, fake in fakes(frame, face, rng) if face.use is Use.RGBD else ():
                    spoofs[name] += [bool(spoof_reason(fake, f)) for f in finder.find(fake)[:1]]
    return spoofs, flaws


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    for path in args.datasets:
        samples = open_dataset(path).samples[:: args.every]
        spoofs, flaws = measure(samples)
        print(f"{path.name}: {len(samples)} captures")
        for name, calls in spoofs.items():
            percent = f", {wilson(np.mean(calls), len(calls))} %" if calls else ""
            print(f"  {name}: {sum(calls)} of {len(calls)} spoof{percent}")
        for purpose, counts in sorted(flaws.items()):
            print(f"  {purpose}:", ", ".join(f"{n} {flaw or 'good'}" for flaw, n in counts.items()))


if __name__ == "__main__":
    main()
