"""How near the canonical face comes to the same face really lit from the front.

python -m benchmarks.relighting infrared MANIFEST   against the sensor's infrared picture
python -m benchmarks.relighting lamp DATASET        under a simulated lamp 60° to the side
python -m benchmarks.relighting yale YALE_B         against the frontally lit photograph
python -m benchmarks.relighting look DATASET        clipping, and how one person's captures agree
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import NEUTRAL, Dataset
from rgbd_app.datasets.yale_b import light_angles
from rgbd_app.face.canonical.canonical_face import canonical_face
from rgbd_app.face.canonical.relit import relight
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.normals import smooth_depth, surface_normals
from rgbd_app.imaging.pictures import GAMMA
from rgbd_app.imaging.relighting import direction, lambert

BANDS = ((25, 50), (50, 77))  # degrees between Yale B's light and its camera
LAMP_DEGREES, ROOM_LIGHT = 60, 0.15
SIZE = 192
MID_FACE = 0.7  # of the mesh's width and height
Table = dict[str, float]


def found(dataset: Dataset) -> Iterator[tuple[Frame, Face]]:
    finder = FaceFinder()
    for sample in dataset.samples:
        frame = sample.load(Use.RGBD)
        yield from ((frame, face) for face in finder.find(frame)[:1] if face.use is Use.RGBD)


def versions(frame: Frame, face: Face) -> dict[str, np.ndarray]:
    """The frame's colour by each method. None of them is given the infrared."""
    frame = replace(frame, infrared=None)
    return {
        "as captured": frame.color,
        "the paper's version": relight(frame, face).relit_frame(frame).color,
        "canonical": canonical_face(frame, face, size=SIZE).relit_frame(frame).color,
    }


def look(dataset: Dataset) -> Table:
    """How many albedos are clipped, and the standard deviations of the mid-face's median CIELAB."""
    finder, clipped, people = FaceFinder(), [], defaultdict(list)
    for sample in dataset.samples:
        frame = sample.load(Use.RGBD)
        for face in [face for face in finder.find(frame)[:1] if face.mesh is not None]:
            canonical = canonical_face(frame, face, size=SIZE)
            points = (face.mesh[:, :2] - canonical.box[:2]) * SIZE / max(canonical.box[2:])
            points += (MID_FACE - 1) * (points - points.mean(axis=0))
            middle = hull(points, canonical.shape) > 0
            clipped.append(np.mean(canonical.albedo[middle].max(axis=1) >= 254))
            lab = cv2.cvtColor(canonical.canonical / np.float32(255), cv2.COLOR_RGB2Lab)
            people[sample.labels.subject].append(np.median(lab[middle], axis=0))
    variances = [np.var(each, axis=0, ddof=1) for each in people.values() if len(each) > 1]
    spreads = {
        "within a person": np.sqrt(np.mean(variances, axis=0)),
        "between people": np.std([np.mean(each, axis=0) for each in people.values()], axis=0),
    }
    table = {"faces": len(clipped), "over 3% clipped": np.sum(np.array(clipped) > 0.03)}
    for name, (lightness, *tint) in spreads.items():
        table |= {f"lightness {name}": lightness, f"tint {name}": np.hypot(*tint)}
    return table


def hull(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    corners = cv2.convexHull(np.rint(points).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), corners, 1)


def inside(face: Face, shape: tuple[int, ...]) -> np.ndarray:
    """The mesh's outline, eroded by 2 pixels."""
    return cv2.erode(hull(face.mesh[:, :2], shape), np.ones((5, 5), np.uint8)) > 0


def against_infrared(captures: Iterable[tuple[Frame, Face]]) -> Table:
    """The red channel's mean correlation with infrared^(1/2.2), both blurred by 2 pixels."""
    scores = defaultdict(list)
    for frame, face in captures:
        mask = inside(face, frame.shape)
        truth = cv2.GaussianBlur(frame.infrared.astype(np.float32) ** (1 / GAMMA), (0, 0), 2)
        for method, color in versions(frame, face).items():
            red = cv2.GaussianBlur(color[..., 0].astype(np.float32), (0, 0), 2)
            scores[method].append(np.corrcoef(red[mask], truth[mask])[0, 1])
    means = {method: np.mean(each) for method, each in scores.items()}
    return means | {"faces": len(scores["canonical"])}


def under_lamp(frame: Frame, face: Face, azimuth: float) -> Frame:
    """Shaded by the measured normals, which the fitted head does not use."""
    pixel_mm = face.camera.pixel_size_mm(face.pose.translation_mm[2])
    normals = surface_normals(smooth_depth(frame.depth_mm, pixel_mm), face.camera)
    light = ROOM_LIGHT + lambert(normals, direction(azimuth, 0))
    return replace(frame, color=cv2.convertScaleAbs(frame.color * light[..., None] ** (1 / GAMMA)))


def imbalance(color: np.ndarray, face: Face) -> float:
    """|left - right| / (left + right) of the mean grey, either side of the brow-to-chin line."""
    (x0, y0), (x1, y1) = face.mesh[[10, 152], :2]
    rows, columns = np.indices(color.shape[:2])
    side, mask = (columns - x0) * (y1 - y0) > (rows - y0) * (x1 - x0), inside(face, color.shape)
    left, right = (color[mask & half].mean() for half in (side, ~side))
    return abs(left - right) / (left + right)


def imbalance_gone(captures: Iterable[tuple[Frame, Face]]) -> Table:
    """The share of the mean imbalance that is gone. The face is found again under each lamp."""
    finder, scores = FaceFinder(), defaultdict(list)
    for frame, face in captures:
        for azimuth in (-LAMP_DEGREES, LAMP_DEGREES):
            lit = under_lamp(frame, face, azimuth)
            again = finder.find(lit)[0]
            for method, color in versions(lit, again).items():
                scores[method].append(imbalance(color, face))
            if (frontal := canonical_face(lit, again, size=SIZE).frontal) is not None:
                scores["frontal"].append(imbalance(frontal, finder.find(Frame(frontal))[0]))
    before = scores.pop("as captured")
    gone = {method: 1 - np.mean(each) / np.mean(before) for method, each in scores.items()}
    return gone | {"imbalance before": np.mean(before), "faces": len(before)}


def against_frontal_light(dataset: Dataset) -> Table:
    """The whole picture's mean correlation. One in which no face is found counts as captured."""
    finder, scores = FaceFinder(), defaultdict(list)
    targets = {
        s.labels.subject: s.load(Use.RGB).color for s in dataset.samples if s.labels.is_neutral
    }
    for sample in dataset.samples:
        degrees = round(np.degrees(np.arccos(direction(*light_angles(sample.labels))[2])), 2)
        band = next((f"{low}–{high}°" for low, high in BANDS if low < degrees <= high), None)
        if band is None:
            continue
        frame = relit = sample.load(Use.RGB)
        for face in finder.find(frame)[:1]:
            relit = canonical_face(frame, face, size=max(frame.shape)).relit_frame(frame)
        target = targets[sample.labels.subject].ravel()
        for method, each in (("as captured", frame), ("canonical", relit)):
            scores[band, method].append(np.corrcoef(each.color.ravel(), target)[0, 1])
    return {
        f"{band}, {method} ({len(each)} images)": np.mean(each)
        for (band, method), each in sorted(scores.items())
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=("infrared", "lamp", "yale", "look"))
    parser.add_argument("dataset", type=Path)
    args = parser.parse_args()
    if args.measure == "infrared":
        table = against_infrared(found(open_dataset(args.dataset)))
    elif args.measure == "lamp":
        table = imbalance_gone(found(open_dataset(args.dataset, condition=NEUTRAL)))
    elif args.measure == "look":
        table = look(open_dataset(args.dataset))
    else:
        table = against_frontal_light(open_dataset(args.dataset))
    for name, value in table.items():
        print(f"{name}: {value:.3g}")


if __name__ == "__main__":
    main()
