"""Any number of generated people: the demo's five, then warped and tinted copies of them."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Frame
from rgbd_app.sources.demo import ENROLLED, STRANGER, assets
from rgbd_app.sources.demo.noise import noisy_depth
from rgbd_app.sources.demo.rendering import Canvas, Lamp, Stance

NAMES = (*ENROLLED, STRANGER)
WALL_MM = 2000


def portrait(person, view=0, *, size=(160, 192), focal=420, distance_mm=850, yaw=None, lamp=None):
    """Person number `person` before a grey wall. View 0 is frontal; others vary by their number."""
    rng = np.random.default_rng([person, view])
    turn, pitch, roll, azimuth = rng.uniform(-1, 1, 4) * (12, 5, 4, 40) * (view > 0)
    width, height = size
    canvas = Canvas(
        np.full((height, width, 3), 150, np.uint8),
        np.full((height, width), WALL_MM, np.float32),
        Pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2),
    )
    stance = Stance((0, 110, distance_mm), turn if yaw is None else yaw, pitch, roll)
    canvas.draw(_figure(person), stance, Lamp(azimuth if lamp is None else lamp))
    return Frame(canvas.color, noisy_depth(canvas.depth_mm, view), canvas.camera)


@cache
def _figure(person):
    base = assets.figure(NAMES[person % len(NAMES)])
    if person < len(NAMES):
        return base
    rng = np.random.default_rng(person)
    shifts, swell = rng.normal(0, 0.008, (9, 9, 2)), rng.normal(0, 3, (9, 9))
    tint = np.diag(rng.uniform(0.85, 1.1) * rng.uniform(0.96, 1.04, 3))

    def spread(coarse, image):
        return cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)

    def warped(image):
        cells = np.indices(image.shape[:2])[::-1].transpose(1, 2, 0)
        places = (cells + spread(shifts, image) * image.shape[1::-1]).astype(np.float32)
        return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    radius = warped(base.head.shape_mm) + spread(swell, base.head.shape_mm)
    views = np.array([cv2.transform(warped(view), tint) for view in base.head.views])
    return assets.Figure(assets.BodyPart(radius.astype(np.float32), views), base.torso)


class Seen(NamedTuple):
    frame: Frame
    face: Face


@cache
def seen(person=0, view=0, *, use="rgbd", **options):
    """A `portrait`, and the face that is found in it."""
    frame = portrait(person, view, **options).only(use)
    return Seen(frame, FaceFinder().find(frame)[0])
