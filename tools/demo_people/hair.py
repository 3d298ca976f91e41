"""Grows hair and beards on a head: a thicker shape, and strands painted on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbd_app.sources.demo import capsule
from tools.demo_people.brushes import blob, blur, linear, mix, noise, ramp
from tools.demo_people.cast import Traits
from tools.demo_people.head import MAP_SHAPE, HeadMaps

# Degrees round from the nose, and the height there of a short haircut's edge.
HAIRLINE = (
    (0, 22, 36, 46, 56, 64, 69, 75, 79, 98, 106, 125),
    (96, 97, 96, 78, 58, 44, 14, 14, 42, 42, 0, -35),
)


@dataclass(frozen=True, eq=False)
class Hair:
    """The head's radius with the hair on; how much of each cell it covers; its relative tone."""

    radius_mm: np.ndarray
    cover: np.ndarray
    tone: np.ndarray

    def painted_on(self, skin: np.ndarray, traits: Traits) -> np.ndarray:
        return mix(skin, linear(traits.hair) * self.tone[..., None], self.cover)


def grow_hair(head: HeadMaps, traits: Traits, rng: np.random.Generator) -> Hair:
    grow = _parted if traits.haircut in ("long", "bob") else _cropped
    return grow(head, traits, rng)


def grow_beard(head: HeadMaps, traits: Traits, rng: np.random.Generator) -> Hair:
    x, y, z = np.moveaxis(head.average_mm, -1, 0)
    side, around = abs(x), np.arctan2(x, z) * 90
    bristles = noise(rng, around / 0.7, y / (1 + 3 * traits.beard))
    top = np.interp(side, (0, 14, 28, 42, 58, 68, 76), (-15, -14, -21, -23, -12, 10, 20))
    inside = ramp(top - y + 1.5 * bristles, -3, 6) * ramp(y - 0.4 * side, -98, -84)
    inside *= ramp(z + 0.3 * y, 14, 26) * ramp(traits.beard_reach_mm - side + 2 * bristles, -4, 6)
    mouth = np.hypot(x / 28, (y + 36) / np.where(y > -36, 11.5, 11))
    inside *= ramp(mouth, 0.85, 1.15) * (1 - 0.7 * blob(side, y, (17, -49), (10, 6)))
    tone = np.exp(0.35 * bristles + 0.15 * noise(rng, around / 4, y / 9) - 0.15)
    cover = (inside * traits.beard * (0.92 + 0.14 * bristles)).clip(0, 1)
    return Hair(head.radius_mm + 2.5 * traits.beard * blur(inside, 5), cover, tone)


def _cropped(head: HeadMaps, traits: Traits, rng: np.random.Generator) -> Hair:
    x, y, z = np.moveaxis(head.average_mm, -1, 0)
    turn = np.degrees(np.arctan2(x, z))
    rows, columns = np.indices(MAP_SHAPE) * 0.44
    if traits.haircut == "curly":
        strands, locks = noise(rng, columns / 1.2, rows / 1.2), noise(rng, x / 4.5, rows / 4.5)
    else:
        swept = columns + 0.55 * rows * ramp(y, 60, 110) + 2 * noise(rng, columns / 25, rows / 20)
        strands, locks = noise(rng, swept / 0.9, rows / 14), noise(rng, swept / 5, rows / 26)
    edge = np.interp(abs(turn), *HAIRLINE) + traits.hairline_mm * ramp(abs(turn), 62, 40)
    inside = blur(y - edge, 5) + 1.6 * strands + 1.2 * locks
    thickness = traits.hair_mm * (0.3 + 0.7 * ramp(y, 35, 115)) * (1 + 0.08 * locks)
    radius = head.radius_mm + thickness * blur(ramp(inside, -2, 20), 2)
    return Hair(
        radius,
        ramp(inside, -5, 6),
        np.exp(0.25 * strands + 0.16 * locks) * (1 - 0.35 * blob(inside, 0, (0, 0), (9, 1))),
    )


def _parted(head: HeadMaps, traits: Traits, rng: np.random.Generator) -> Hair:
    """Strands leave a parting, arch round the face and hang straight down."""
    origins, directions = capsule.rays(MAP_SHAPE)
    height, (right, up, forward) = origins[..., 1], np.moveaxis(directions, -1, 0)
    parting = 0.22 if traits.haircut == "long" else -0.3
    sweep = np.arctan2(right, up + 1e-6)
    from_parting = abs(sweep - parting)
    along = from_parting * 90 + capsule.BROW_MM - height
    edge = np.interp(along, (0, 25, 70, 125, 170, 230, 300), (31, 30, 35, 50, 60, 66, 76))
    back = np.degrees(np.arccos(forward)) - blur(edge, 12) - 0.5 * traits.hairline_mm
    across = back * 1.7 + 300 * (sweep > parting) + 1.6 * noise(rng, back / 14, along / 45)
    strands, locks = noise(rng, across / 0.8, along / 60), noise(rng, across / 4.5, along / 110)
    ends = -165 if traits.haircut == "long" else -72
    hanging = ramp(height + 3 * locks + 2 * strands, ends - 8, ends + 8)
    inside = back + 0.6 * strands + 0.5 * locks

    above_ears = np.searchsorted(-height[:, 0], -46)
    skull = blur(np.where(height < 46, head.radius_mm[above_ears], head.radius_mm), 10)
    taper = 1 - 0.14 * ramp(height, 0, -120) - 0.12 * ramp(height, ends + 35, ends - 10)
    groove = blob(from_parting, 0, (0, 0), (0.09, 1))
    outer = (skull + traits.hair_mm * (1 - 0.35 * groove)) * taper + 0.7 * locks
    lift = blur(ramp(inside, -1, 13) * hanging, 1.5)
    earless = cv2.morphologyEx(head.radius_mm, cv2.MORPH_OPEN, np.ones((1, 141), np.uint8))
    under = head.radius_mm + (blur(earless, 14) - head.radius_mm) * ramp(inside, -3, 2)
    radius = under + (outer - under) * lift
    tone = np.exp(0.25 * strands + 0.25 * locks) * (1 - 0.6 * groove**4)
    tone *= 0.45 + 0.55 * ramp(inside, 0, 9)  # the inner side lies in shade
    return Hair(radius, ramp(inside, -2, 1.5) * ramp(hanging, 0, 0.15), tone)
