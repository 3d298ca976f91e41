"""Paints skin, lips, eyes and brows. Positions are millimetres on the average head."""

import cv2
import numpy as np

from tools.demo_people.brushes import blob, blur, linear, mix, noise, ramp
from tools.demo_people.cast import Traits
from tools.demo_people.head import HeadMaps

PUPIL_MM = (32.3, 36.0)
IRIS_MM = 6.1
FLUSH = np.array([1.0, 0.68, 0.68], np.float32)
SHADE = np.array([0.58, 0.5, 0.52], np.float32)


def paint_skin(head: HeadMaps, traits: Traits, rng: np.random.Generator) -> np.ndarray:
    """Linear RGB albedo."""
    x, y, z = np.moveaxis(head.average_mm, -1, 0)
    front = ramp(z, 55, 75)
    skin = _complexion(head, traits, rng)
    skin = mix(skin, _lips(x, y, traits, rng), _lip_mask(abs(x), y) * front)
    parting = np.interp(abs(x), (0, 11, 22, 26), (-33.4, -33.3, -34.4, -34.8))
    line = blob(0, y - parting, (0, 0), (1, 0.8)) * ramp(abs(x), 28, 24)
    skin = mix(skin, linear((60, 26, 26)), 0.8 * line * front)
    skin = mix(skin, skin * 0.12, blob(abs(x), y, (8, -6.5), (4, 2)) * ramp(z, 122, 116) * front)
    skin = mix(skin, linear(traits.brows), _brows(x, y, traits, rng) * front)
    return _with_eyes(skin, head, traits, rng)


def _complexion(head: HeadMaps, traits: Traits, rng: np.random.Generator) -> np.ndarray:
    x, y, z = np.moveaxis(head.average_mm, -1, 0)
    side, around = abs(x), np.arctan2(x, z) * 100
    mottle = sum(0.018 * noise(rng, around / size, y / size) for size in (1, 3, 9))
    skin = linear(traits.skin) * (1 + mottle[..., None])
    cheeks, nose = blob(side, y, (43, 2), (20, 18)), blob(side, y, (0, 3), (17, 13))
    flush = (
        0.5 * cheeks + 0.45 * nose + 0.6 * ramp(side, 74, 84) + 0.2 * blob(x, y, (0, -62), (18, 10))
    )
    skin = mix(skin, skin * FLUSH, flush + 0.06 * noise(rng, around / 6, y / 6))
    sockets = 0.5 * blob(side, y, (30, 41), (17, 6)) + 0.45 * blob(side, y, (19, 33), (7, 9))
    sockets += (0.3 + 0.3 * traits.age) * blob(side, y, (30, 26), (14, 4.5))
    lid = 0.5 * blob(side, y + ((side - 32) / 7) ** 2, (32, 43.2), (15, 0.9))
    fold = blob(side - 19 + 0.55 * (y + 4) + 0.004 * (y + 4) ** 2, y, (0, -17), (2.2, 16))
    furrows = ramp(noise(rng, x / 45, (y + x**2 / 500) / 2.2), 0.3, 1.5) * blob(
        x, y, (0, 80), (42, 13)
    )
    lines = lid + (0.2 + 0.4 * traits.age) * fold + 0.45 * traits.age * furrows
    skin = mix(skin, skin * SHADE, (sockets + lines) * ramp(z, 55, 75))
    freckles = ramp(noise(rng, around / 1.3, y / 1.3), 0.8, 2) * blob(x, y, (0, 14), (52, 20))
    return mix(skin, skin * (0.62, 0.46, 0.34), traits.freckles * freckles)


def _lip_mask(side: np.ndarray, y: np.ndarray) -> np.ndarray:
    top = np.interp(side, (0, 5.5, 11, 17, 22, 26, 30), (-26, -24.7, -25.8, -28.5, -31.8, -35, -40))
    bottom = np.interp(side, (0, 9, 17, 22, 26, 30), (-43.6, -43.2, -41, -38, -35, -30))
    return ramp(top - y, -0.8, 0.9) * ramp(y - bottom, -1.2, 1.4)


def _lips(x: np.ndarray, y: np.ndarray, traits: Traits, rng: np.random.Generator) -> np.ndarray:
    tone = 0.82 + 0.3 * ramp(y, -33, -37) + 0.06 * noise(rng, x / 0.9, y / 7)
    return linear(traits.lips) * tone[..., None]


def _brows(x: np.ndarray, y: np.ndarray, traits: Traits, rng: np.random.Generator) -> np.ndarray:
    side = abs(x)
    middle = 51.5 + traits.brow_arch_mm * np.interp(
        side, (10, 26, 41, 50, 59), (0, 0.7, 1, 0.6, -0.5)
    )
    half = traits.brow_mm / 2 * np.interp(side, (10, 18, 40, 59), (0.9, 1.1, 0.9, 0.3))
    hairs = noise(rng, (y - middle - 0.45 * side) / 0.55, x / 4)
    inside = ramp(half - abs(y - middle) + 0.55 * hairs, -1.4, 1.6)
    return inside * ramp(side, 7, 17) * ramp(side, 61, 52) * (0.88 + 0.1 * hairs)


def _with_eyes(
    skin: np.ndarray, head: HeadMaps, traits: Traits, rng: np.random.Generator
) -> np.ndarray:
    x, y, _ = np.moveaxis(head.average_mm, -1, 0)
    across, up = x - np.sign(x) * PUPIL_MM[0], y - PUPIL_MM[1]
    reach = np.hypot(across, up)
    fibres = 1 + 0.2 * noise(rng, np.arctan2(up, across) * 7, reach / 4)
    iris = linear(traits.iris) * (fibres * (0.3 + 0.8 * ramp(reach, IRIS_MM, 4.4)))[..., None]
    eye = mix(linear((214, 204, 196)), linear((200, 140, 132)), ramp(abs(across), 8, 15))
    eye = mix(eye, iris.clip(0), ramp(reach, IRIS_MM + 0.3, IRIS_MM - 0.3))
    eye = mix(eye, linear((8, 8, 10)), ramp(reach, 2.5, 2))
    eye = mix(eye, np.full(3, 1.6), blob(across, up, (-1.4, 1.3), (0.7, 0.7)))
    opening = head.is_eye.astype(np.uint8)
    upper = blur(np.roll(cv2.dilate(opening, np.ones((3, 7), np.uint8)), -2, axis=0), 1.2)
    lower = blur(cv2.dilate(opening, np.ones((5, 5), np.uint8)), 1.5)
    skin = mix(skin, skin * SHADE * FLUSH, 0.8 * lower)
    skin = mix(skin, linear((24, 18, 16)), upper * (0.55 + 0.45 * traits.lashes) * ramp(y, 32, 35))
    under_lid = 0.3 + 0.7 * blur(np.roll(opening, 3, axis=0), 2)
    return mix(skin, eye * under_lid[..., None], blur(opening, 0.6))
