"""Shoulders and chest in a crew-neck shirt, as a relief seen from the front."""

import cv2
import numpy as np

from rgbd_app.sources.demo.assets import TORSO_BACK_MM, TORSO_PITCH_MM, TORSO_TOP_MM
from tools.demo_people.brushes import blob, blur, linear, noise, ramp
from tools.demo_people.cast import Traits
from tools.demo_people.lighting import AMBIENT, LAMP, lamps, normals_of

SHAPE = (240, 400)
COLLAR_MM = 11.0


def draw_torso(
    traits: Traits, neck_mm: float, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The relief (0 off the shirt) and three linear RGB views. `neck_mm` is a half-width."""
    rows, columns = np.indices(SHAPE, np.float32)
    x, y = (columns - (SHAPE[1] - 1) / 2) * TORSO_PITCH_MM, TORSO_TOP_MM - rows * TORSO_PITCH_MM
    side, shoulder = abs(x), 205 + 11 * traits.build
    outline = (
        np.r_[0, np.add(neck_mm, (3, 30)), np.add(shoulder, (-45, -18, 0, 14, 26))],
        (-92, -94, -110, -142, -158, -190, -260, -420),
    )
    body = blur(y < np.interp(side, *outline), 4) > 0.5
    inset = cv2.distanceTransform(body.astype(np.uint8), cv2.DIST_L2, 0) * TORSO_PITCH_MM
    neckline = (np.hypot(x / (neck_mm - 5), (y + 92).clip(None, 0) / 46) - 1) * 50
    collar = ramp(neckline, COLLAR_MM + 1, COLLAR_MM - 1)

    roundness = np.sqrt(1 - (1 - blur(inset, 3).clip(0, 110) / 110) ** 2)
    arm = side - (shoulder - 48) + 0.06 * (y + 250)
    crease = blob(arm, 0, (0, 0), (7, 1)) * ramp(y, -215, -290)
    folds = noise(rng, (side + 0.45 * y) / 22 + 40 * (x > 0), y / 110) * ramp(side, 10, 120)
    forward = roundness * (88 - 45 * (side / shoulder) ** 2) - 10 + 2.5 * collar
    forward += 1.8 * folds * ramp(inset, 0, 30) - 9 * crease
    normals = normals_of(np.dstack([x, y, blur(forward, 1)]))

    seams = blob(neckline, 0, (COLLAR_MM, 0), (1.2, 1)) + blob(neckline, 0, (0, 0), (2, 1))
    seams += 0.6 * blob(arm + 0.25 * (y + 250).clip(None, 0) - 0.2 * (y + 250), 0, (0, 0), (1.2, 1))
    weave = 1 + 0.035 * noise(rng, x / 1.5, y / 1.5) - 0.12 * collar - 0.3 * seams - 0.35 * crease
    cloth = linear(traits.shirt) * weave[..., None]
    views = []
    for lamp in lamps(3):
        shadow = blob(x, y, (-105 * lamp[0], -125), (70, 48))
        light = 1.3 * AMBIENT + LAMP * (normals @ lamp).clip(0) * (1 - 0.75 * shadow)
        views.append(cloth * (0.85 * light)[..., None])
    return np.where(body & (neckline > 0), forward - TORSO_BACK_MM, 0), views
