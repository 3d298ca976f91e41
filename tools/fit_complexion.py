"""Derive resources/models/complexion.npz: python -m tools.fit_complexion LFW

It reads one photograph of each of the people L–Z, and keeps the median and the spread of those
that are lit evenly from the front.
"""

import argparse
from pathlib import Path

import numpy as np

from rgbd_app.face.canonical.correction import scattered
from rgbd_app.face.canonical.crop import Crop
from rgbd_app.face.canonical.fitting import fit_head
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.light import fit_light
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.arrays import blurred, linear_step
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.pictures import GAMMA
from rgbd_app.paths import resource

MOST_YAW, MOST_LIGHT_DEGREES = 20, 20
MOST_ASYMMETRY = 0.14  # the mean logarithm of a pixel value over its mirror image's
SPREAD_PERCENTILE = 80
CONTRAST = 1.4  # eyes and brows never line up exactly, so the median's are paler than a person's


def log_albedo(frame: Frame, face: Face) -> np.ma.MaskedArray | None:
    """Return each seen vertex's log albedo over the skin's, or None unless the light is frontal."""
    model, crop = head_model(), Crop.of(frame, face, fit_head(frame, face))
    values, visible = crop.at_vertices(crop.inpainted).astype(np.float32), crop.visibility
    seen, grey = (values / 255) ** GAMMA, np.log(values.mean(axis=2) + 8)
    light, shown = fit_light(crop.head, seen, model.skin * visible)
    both = model.face * visible * visible[:, ::-1] + 1e-9
    asymmetry = np.average(abs(grey - grey[:, ::-1]), weights=both)
    if asymmetry > MOST_ASYMMETRY or light.direction[2] < np.cos(np.radians(MOST_LIGHT_DEGREES)):
        return None
    ratio = (seen + 1e-3) / (scattered(blurred(shown, 0.8)) + 1e-3)
    return np.ma.array(np.log(ratio).mean(axis=2), mask=visible < 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path)
    model, finder, people = head_model(), FaceFinder(), []
    for person in sorted(parser.parse_args().lfw.glob("[L-Z]*")):
        frame = Frame(read_color(min(person.iterdir())))
        for face in finder.find(frame)[:1]:
            if abs(face.angles.yaw) < MOST_YAW and (own := log_albedo(frame, face)) is not None:
                people.append(own)
    halves = np.ma.stack(people + [each[:, ::-1] for each in people])
    median = np.ma.median(halves, axis=0).filled(0)
    apart = abs(halves - median).filled(10)  # what is seldom seen is not relied on
    spread = blurred(np.percentile(apart, SPREAD_PERCENTILE, axis=0).clip(0, 1.5), 0.7)
    median -= np.average(median, weights=model.skin)
    alike = model.face * np.maximum(linear_step(spread, 0.9, 0.5), model.shadowed)
    np.savez_compressed(
        resource("models/complexion.npz"),
        albedo=np.exp(np.minimum(median, CONTRAST * median) * alike).astype(np.float16),
        hairline=np.minimum(linear_step(spread, 0.25, 0.45), 1 - model.shadowed).astype(np.float16),
    )
    print(f"{len(people)} people")


if __name__ == "__main__":
    main()
