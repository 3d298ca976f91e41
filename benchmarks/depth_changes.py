"""Depth alone, when the probe comes from another sensor or wears something. Both are simulated.

python -m benchmarks.depth_changes DATASET [--model NAME|FILE]...

Each person's neutral capture is enrolled as it is. Every other capture's depth is changed, and its
face is then searched for afresh; one that is not found counts as wrong. No colour is read.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.evaluation.tables import Table
from rgbd_app.face.face import Pose
from rgbd_app.imaging.camera import point_map
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.store import open_model
from tests.support.open_set import Faces, Trial

Change = Callable[[Frame, Pose, np.random.Generator], Frame]


def stereo_ripples(frame: Frame, pose: Pose, random: np.random.Generator) -> Frame:
    """Smoothed over 3 mm, with 2 mm waves a few centimetres long."""
    pixel_mm = frame.camera.pixel_size_mm(pose.translation_mm[2])
    waves = _waves(frame, 6 / pixel_mm, random)
    return _with(frame, _smoothed(frame.depth_mm, 3 / pixel_mm) + 2 * waves)


def structured_light(frame: Frame, pose: Pose, random: np.random.Generator) -> Frame:
    """Smoothed over 3 mm, with readings 2 mm out of place, in steps of 3 mm."""
    pixel_mm = frame.camera.pixel_size_mm(pose.translation_mm[2])
    rows, columns = np.indices(frame.shape, np.float32)
    x, y = (each + _waves(frame, 1, random) * 2 / pixel_mm for each in (columns, rows))
    smooth = _smoothed(frame.depth_mm, 3 / pixel_mm)
    moved = cv2.remap(smooth, x.astype("f4"), y.astype("f4"), cv2.INTER_NEAREST)
    return replace(frame, depth_mm=3 * np.rint(moved / 3))


def twice_as_far(frame: Frame, pose: Pose, random: np.random.Generator) -> Frame:
    """A quarter of the pixels, with 2 mm of noise."""
    points = point_map(frame.depth_mm, frame.camera)[frame.depth_mm > 0] + pose.translation_mm
    x, y = np.rint(frame.camera.project(points)).astype(int).T
    height, width = frame.shape
    cells, z = y.clip(0, height - 1) * width + x.clip(0, width - 1), points[:, 2]
    nearest = np.full(height * width, np.inf)
    np.minimum.at(nearest, cells, z)
    front = z < nearest[cells] + 20
    counts, sums = (np.bincount(cells[front], each, len(nearest)) for each in (None, z[front]))
    depth = (sums / counts.clip(1) + random.normal(0, 2, len(sums))) * (counts > 0)
    return replace(frame, depth_mm=depth.reshape(frame.shape))


def cap(frame: Frame, pose: Pose, random: np.random.Generator) -> Frame:
    """A crown 12 mm thick from above the brows, and a peak that juts 55 mm."""
    _, y, z = np.moveaxis(pose.to_head(point_map(frame.depth_mm, frame.camera)), -1, 0)
    edge = random.uniform(-70, -60)
    worn = _with(frame, frame.depth_mm - 12 * ((y < edge) & (z < 160)))
    across, out = np.meshgrid(np.arange(-80, 80, 0.7), np.arange(0, 1, 0.01))
    reach = 55 * np.sqrt(1 - (across / 81) ** 2) * out
    return _behind(worn, pose, across, edge + across**2 / 500 + reach / 8, across**2 / 130 - reach)


def sunglasses(frame: Frame, pose: Pose, random: np.random.Generator) -> Frame:
    """Two opaque lenses of 60 by 44 mm."""
    x, y = np.meshgrid(np.arange(-66, 66, 0.7), np.arange(-52, -6, 0.7))
    lens = np.hypot((abs(x) - 34) / 30, (y + 29) / 22) < 1
    return _behind(frame, pose, x[lens], y[lens], x[lens] ** 2 / 280 - random.uniform(10, 16))


def covered_mouth(frame: Frame, pose: Pose, random: np.random.Generator) -> Frame:
    """Cloth from under the nose to below the chin."""
    x, y = np.meshgrid(np.arange(-62, 62, 0.7), np.arange(random.uniform(12, 22), 95, 0.7))
    return _behind(frame, pose, x, y, x**2 / 75 + (y - 30) ** 2 / 260 - 27 + np.sin(y / 4))


CHANGES: list[Change] = [
    *(stereo_ripples, structured_light, twice_as_far),
    *(cap, sunglasses, covered_mouth),
]


def _with(frame: Frame, depth_mm: np.ndarray) -> Frame:
    return replace(frame, depth_mm=np.rint(depth_mm) * (frame.depth_mm > 0))


def _waves(frame: Frame, size_px: float, random: np.random.Generator) -> np.ndarray:
    noise = cv2.GaussianBlur(random.standard_normal(frame.shape, np.float32), (0, 0), size_px)
    return noise / noise.std()


def _smoothed(depth_mm: np.ndarray, size_px: float) -> np.ndarray:
    return cv2.bilateralFilter(depth_mm, -1, 25, size_px) * (depth_mm > 0)


def _behind(frame: Frame, pose: Pose, *head_mm: np.ndarray) -> Frame:
    """The frame with these points in it, where nothing nearer hides them."""
    points = pose.to_camera(np.stack(head_mm, axis=-1).reshape(-1, 3))
    x, y = np.rint(frame.camera.project(points)).astype(int).T
    depth = np.where(frame.depth_mm > 0, frame.depth_mm, np.inf)
    height, width = frame.shape
    np.minimum.at(depth, (y.clip(0, height - 1), x.clip(0, width - 1)), np.rint(points[:, 2]))
    return replace(frame, depth_mm=depth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", action="append", help="default: sface")
    args = parser.parse_args()
    models = [open_model(name) for name in args.model or ["sface"]]
    samples, random = open_dataset(args.dataset).samples, np.random.default_rng(0)
    frames, finder = [sample.load(Use.DEPTH) for sample in samples], models[0].finder()
    found = [finder.find(frame)[:1] for frame in frames]
    labels = [s.labels.subject for s in samples], [s.labels.is_neutral for s in samples]
    clean, rows = Faces.of(models, frames, *labels, Use.DEPTH), []
    for change in [None, *CHANGES]:
        probes = clean
        if change:
            pairs = zip(frames, found, strict=True)
            changed = (change(f, faces[0].pose, random) if faces else f for f, faces in pairs)
            probes = Faces.of(models, changed, *labels, Use.DEPTH)
        rows.append([change.__name__.replace("_", " ") if change else "none"])
        for trial in map(Trial, models, clean, probes):
            strangers, named = trial.open_set(len(trial.gallery.enrolled) // 2) or "––"
            rows[-1] += map(str, (trial.rank_1(), named, strangers))
    columns = [f"{m.name}: {what}" for m in models for what in ("rank-1", "named", "strangers")]
    print(Table("Depth → depth, %; half are enrolled for naming", ["change", *columns], rows))


if __name__ == "__main__":
    main()
