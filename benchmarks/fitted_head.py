"""What the fitted head is worth, and what it costs.

python -m benchmarks.fitted_head frontal FOLDER     rank-1 of probes.csv's frontal pictures
python -m benchmarks.fitted_head side-lit FOLDER    the same, under a simulated lamp to the side
python -m benchmarks.fitted_head normals FACE_KIT   angular error on rendered heads at 1.5 m
python -m benchmarks.fitted_head time SOURCE        CPU time in Inspect, and a frame in Live
"""

import argparse
import tempfile
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.relighting import LAMP_DEGREES, under_lamp
from rgbd_app import Enroller, Frame, Gallery, Pinhole, Recognizer, Use, open_model, open_source
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.canonical.canonical_face import canonical_face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gui.inspect.inspection import SourceFace, inspect_target
from rgbd_app.imaging.arrays import dot, sample, unit
from rgbd_app.imaging.raster import rasterise
from rgbd_app.live.pictures import PictureMaker

N_HEADS, N_FRAMES, N_INSPECTIONS = 40, 90, 5
DISTANCE_MM, SIDE = 1500.0, 128
CAMERA = Pinhole(365.0, 365.0, SIDE / 2, SIDE / 2)  # a Kinect v2's
# The standard deviation in millimetres, the pixels over which it is alike, and the depth's step.
NOISES = {"3 mm, white": (3, 0.3, 1), "4 mm, 8 mm steps": (4, 0.6, 8), "5 mm ripples": (5, 1.5, 1)}
FACE_VERTICES = 6706  # the kit's first are those from brow to chin


def frontal_ranks(folder: Path, *, side_lit: bool = False) -> None:
    probes = open_dataset(folder / "probes.csv").samples
    frames, finder = [each.load(Use.RGBD) for each in probes], FaceFinder()
    if side_lit:
        sides = cycle((-LAMP_DEGREES, LAMP_DEGREES))
        frames = [under_lamp(each, finder.find(each)[0], next(sides)) for each in frames]
    pictures = [canonical_face(each).frontal for each in frames]
    print(f"No frontal face, which counts as a miss: {sum(each is None for each in pictures)}")
    for model in map(open_model, ("sface", "dense")):
        with tempfile.TemporaryDirectory() as home:
            gallery = Gallery(Path(home) / "gallery.db")
            enrolled = open_dataset(folder / "gallery.csv").samples
            Enroller(model, gallery, force=True).enrol_samples(enrolled, use=Use.RGB)
            recognizer, missed = Recognizer(model, gallery), []
            for probe, picture in zip(probes, pictures, strict=True):
                found = [] if picture is None else recognizer.identify(Frame(picture))
                best = [face.candidates[0].name for face in found[:1]]
                if best != [probe.labels.subject]:
                    missed.append(probe.labels.file)
        print(f"{model.name}: {len(probes) - len(missed)} of {len(probes)} first; not {missed}")


def rendered(kit: dict[str, np.ndarray], random: np.random.Generator) -> np.ndarray:
    """Depth, normal and whether it is face, (SIDE, SIDE, 5), of a head made with all 100 modes."""
    shape = kit["neutral"] + np.tensordot(random.normal(size=100), kit["identity"], 1)
    weights = random.random(14) * (random.random(14) < 0.25) * 0.6
    shape += np.tensordot(weights, kit["expression"], 1)
    turn = Rotation.from_euler("YXZ", random.normal(0, (15, 8, 5)), degrees=True)
    points, triangles = turn.apply(shape - shape[:FACE_VERTICES].mean(axis=0)), kit["triangles"]
    a, b, c = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    points = points * (1, -1, -1) + (0, 0, DISTANCE_MM)
    values = np.column_stack([points[:, 2], unit(normals), np.arange(len(points)) < FACE_VERTICES])
    pixels = np.column_stack([CAMERA.project(points), points[:, 2]])
    return rasterise(pixels, values, triangles, (SIDE, SIDE))[0]


def normal_errors(face_kit: Path) -> None:
    """From depth alone, since the rendered heads have no colour."""
    with np.load(face_kit) as file:
        kit = {name: file[name] for name in file}
    kit["identity"] = kit["identity"].astype(float)
    random, finder, errors = np.random.default_rng(0), FaceFinder(), defaultdict(list)
    for _ in range(N_HEADS):
        truth = rendered(kit, random)
        rows, columns = np.nonzero(truth[..., 4] > 0.99)
        for name, (sigma_mm, alike, step_mm) in NOISES.items():
            noise = cv2.GaussianBlur(random.normal(size=(SIDE, SIDE)), (0, 0), alike)
            depth = np.rint((truth[..., 0] + sigma_mm * noise / noise.std()) / step_mm) * step_mm
            frame = Frame(depth_mm=depth * (truth[..., 0] > 0), camera=CAMERA)
            for face in finder.find(frame)[:1]:
                found = canonical_face(frame, face, size=192)
                pixels = found.camera.project(CAMERA.unproject(columns, rows, DISTANCE_MM))[None]
                cosines = [
                    dot(unit(sample(normals, pixels)[0]), unit(truth[rows, columns, 1:4]))
                    for normals in (found.measured_normals, found.normals)
                ]
                errors[name].append(np.degrees(np.arccos(np.clip(cosines, -1, 1))).mean(axis=1))
    for name, each in errors.items():
        measured, fitted = np.mean(each, axis=0)
        print(f"{name}: measured {measured:.1f}°, fitted {fitted:.1f}°, {len(each)} heads")


def cpu_times(spec: str) -> None:
    finder, seen = FaceFinder(), []
    with open_source(spec) as source:
        frames = (reading.frame for reading in source if reading.frame is not None)
        for frame in islice(frames, N_FRAMES):
            face = seen and finder.follow(frame, seen[-1].face)
            seen += [
                SourceFace(frame, each) for each in ([face] if face else finder.find(frame)[:1])
            ]
    model = open_model("sface")
    inspect_target(seen[0], model, steady=False)  # loads the networks and the compiled code
    start = time.process_time()
    for each in seen[:N_INSPECTIONS]:
        inspect_target(each, model, steady=False)
    print(f"Inspect: {(time.process_time() - start) / len(seen[:N_INSPECTIONS]):.2f} s a face")
    for frontal in (False, True):
        maker, spent = PictureMaker(), []
        for index, each in enumerate(seen):
            start = time.process_time()
            maker.make(each.frame, each.face, scene_depth=False, frontal=frontal, time_s=index / 30)
            spent.append(1000 * (time.process_time() - start))
        print(f"Live, {frontal=}: mean {np.mean(spent):.1f} ms, median {np.median(spent):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=("frontal", "side-lit", "normals", "time"))
    parser.add_argument("data")
    args = parser.parse_args()
    if args.measure == "time":
        cpu_times(args.data)
    elif args.measure == "normals":
        normal_errors(Path(args.data))
    else:
        frontal_ranks(Path(args.data), side_lit=args.measure == "side-lit")


if __name__ == "__main__":
    main()
