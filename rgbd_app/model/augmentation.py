"""Data augmentation on the face grid: random warps, sensor noise, expressions and occlusions.

Lengths are millimetres in head coordinates, where the eyes are at y = −30 and the mouth at 40.
"""

import cv2
import numpy as np

from rgbd_app.face.features.alignment import Aligned
from rgbd_app.face.range_image import FACE_GRID

_X, _Y = FACE_GRID.coordinates_mm()


def stretch(random: np.random.Generator, share: float) -> np.ndarray:
    """Return shifts (height, width, 2), in cells, that change the face's width and height."""
    cells = np.dstack(FACE_GRID.coordinates_mm()) / FACE_GRID.pitch_mm
    return cells * random.normal(0, share, 2)


def random_warp(random: np.random.Generator, cells: float) -> np.ndarray:
    """Return smooth, symmetric shifts (height, width, 2) of about `cells` cells.

    Applied to both the colour and the depth of a person, they make a synthetic identity.
    """
    coarse = random.normal(0, cells, (6, 5, 2))
    shifts = cv2.resize(coarse, (FACE_GRID.width, FACE_GRID.height), interpolation=cv2.INTER_CUBIC)
    return (shifts + shifts[:, ::-1] * (-1, 1)) / np.sqrt(2) + stretch(random, 0.03)


def sampled(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    places = places.astype(np.float32)
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def cells_of(shape: tuple[int, ...]) -> np.ndarray:
    """Return each cell's own x and y, as (height, width, 2)."""
    return np.dstack(list(np.indices(shape[:2])[::-1]))


def warped(aligned: Aligned, shifts: np.ndarray) -> Aligned:
    places = cells_of(aligned.weight.shape) + shifts
    return Aligned(sampled(aligned.image, places), sampled(aligned.weight, places))


def jittered_surface(surface: Aligned, shifts: np.ndarray, random: np.random.Generator) -> Aligned:
    """Warp a surface, and slightly change its position and its amount of noise."""
    surface = warped(surface, shifts + np.array([0, random.normal(0, 0.5)]))
    grain = surface.image - cv2.GaussianBlur(surface.image, (0, 0), 1.2)
    image = surface.image + grain * random.uniform(-0.8, 0.5) + random.normal(0, 1)
    return Aligned(image, surface.weight)


def jittered_picture(picture: Aligned, shifts: np.ndarray, random: np.random.Generator) -> Aligned:
    """Warp a picture, and slightly change its alignment and its lighting."""
    picture = warped(picture, shifts + random.normal(0, 0.5, 2) + stretch(random, 0.02))
    light = np.exp(cv2.resize(random.normal(0, 0.2, (3, 3)), picture.weight.shape[::-1]))
    lit = picture.image * light[..., None].astype(np.float32) / 255
    return Aligned(255 * lit ** float(np.exp(random.normal(0, 0.2))), picture.weight)


def with_sensor_noise(surface: Aligned, random: np.random.Generator) -> Aligned:
    """Blur and tilt a surface, and add noise from fine grain to a stereo camera's ripples."""
    z = cv2.GaussianBlur(surface.image, (0, 0), random.uniform(0.3, 1.8))
    z += _ripples(random, np.exp(random.uniform(-0.3, 1.6))) * random.uniform(0, 2)
    z += random.normal(0, 0.025) * _Y + random.normal(0, 1)
    return warped(Aligned(z, surface.weight), np.array([0, random.normal(0, 0.6)]))


def with_cap(surface: Aligned, random: np.random.Generator) -> Aligned:
    """Put a cap on a surface. Half of the caps have a peak, which hides the brow."""
    crown = _step(random.uniform(-80, -45) - _Y + random.uniform(0, 0.002) * _X**2, 6)
    z = surface.image - crown * (random.uniform(3, 25) + 2 * _ripples(random, 4))
    edge, has_peak = random.uniform(-70, -50), random.random() < 0.5
    peak = _step(edge - _Y, 4) * _step(_Y - edge + random.uniform(10, 40), 4) * has_peak
    z -= peak * random.uniform(0, 25) * np.clip(1 - (_X / 90) ** 2, 0, 1)
    return Aligned(z, surface.weight * (1 - peak * random.uniform(0.5, 1)))


def with_glasses(surface: Aligned, random: np.random.Generator) -> Aligned:
    """Put glasses on a surface. A sensor sees all of a dark lens, but only a clear one's rim."""
    across = (np.abs(_X) - random.uniform(30, 36)) / random.uniform(26, 36)
    radius = np.hypot(across, (_Y - random.uniform(-34, -24)) / random.uniform(15, 26))
    seen = _step(1 - radius, 0.15) * (_step(radius - 0.75, 0.15) if random.random() < 0.3 else 1)
    lenses = random.uniform(-20, -4) + _X**2 / random.uniform(180, 450)
    return Aligned(surface.image + seen * np.minimum(lenses - surface.image, 0), surface.weight)


def with_mouth_covered(surface: Aligned, random: np.random.Generator) -> Aligned:
    covered = _step(_Y - random.uniform(-15, 25) - random.uniform(0, 0.35) * np.abs(_X), 6)
    covered *= _step(random.uniform(60, 90) - np.abs(_X), 8)
    z, span = surface.image, np.ones((2 * random.integers(4, 16) + 1,) * 2, np.uint8)
    draped = cv2.GaussianBlur(
        cv2.morphologyEx(z, cv2.MORPH_OPEN, span), (0, 0), random.uniform(2, 5)
    )
    cloth = (
        np.minimum(draped, z) - random.uniform(2, 12) + _ripples(random, 4) * random.uniform(0, 2)
    )
    return Aligned(z + covered * (cloth - z), surface.weight)


def with_expression(surface: Aligned, random: np.random.Generator) -> Aligned:
    """Drop the jaw of a surface, and raise its cheeks in a smile."""
    jaw, smile = random.uniform(0, 9) * (random.random() < 0.6), random.uniform(-0.3, 1)
    cheeks = smile * np.exp(-(((np.abs(_X) - 38) / 22) ** 2) - ((_Y - 15) / 28) ** 2)
    chin = jaw * _step(_Y - 42, 14) * np.exp(-((_X / 70) ** 4))
    moved = warped(surface, np.dstack([-2 * cheeks * np.sign(_X), 3 * cheeks - chin]))
    mouth = np.exp(-((_X / 24) ** 2) - ((_Y - 40 - jaw) / (4 + jaw)) ** 2)
    hollows = (1.5 * jaw + 4 * smile) * mouth + 0.8 * jaw * _step(_Y - 45, 20)
    return Aligned(moved.image - 5 * cheeks + hollows, moved.weight)


def _step(values: np.ndarray, width: float) -> np.ndarray:
    """Rise from 0 to 1 over `width` as `values` pass 0."""
    return np.clip(values / width + 0.5, 0, 1)


def _ripples(random: np.random.Generator, size_cells: float) -> np.ndarray:
    """Return smooth noise of unit deviation. It is symmetric, as an aligned surface is."""
    noise = cv2.GaussianBlur(random.standard_normal(_X.shape, np.float32), (0, 0), size_cells)
    noise = noise + noise[:, ::-1]
    return noise / noise.std()
