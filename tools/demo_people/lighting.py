"""Lights a head from several sides, with soft shadows, for the demo to blend between."""

import cv2
import numpy as np

from rgbd_app.sources.demo import capsule
from rgbd_app.sources.demo.assets import MAX_AZIMUTH
from tools.demo_people.brushes import blur, unit
from tools.demo_people.head import scene

ELEVATION = 24.0
LAMP, AMBIENT = 0.86, 0.26
LAMP_SPREAD = 0.22
SCATTER_CELLS = (5.0, 2.6, 2.0)  # red light travels farthest under the skin


def lamps(n_views: int) -> list[np.ndarray]:
    """Unit vectors towards the lamp, from the image's left to its right."""
    up = np.radians(ELEVATION)
    turns = np.radians(np.linspace(-MAX_AZIMUTH, MAX_AZIMUTH, n_views))
    return [np.array([np.sin(t) * np.cos(up), np.sin(up), np.cos(t) * np.cos(up)]) for t in turns]


def normals_of(points: np.ndarray) -> np.ndarray:
    return unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))


class Shadows:
    """Which directions each cell of a head can see out in."""

    def __init__(self, radius_mm: np.ndarray, rng: np.random.Generator) -> None:
        self._size, self._rng = radius_mm.shape[::-1], rng
        points = capsule.surface(cv2.resize(radius_mm, None, None, 0.25, 0.25, cv2.INTER_AREA))
        cells = np.arange(points[..., 0].size).reshape(points.shape[:2])
        a, b, c, d = cells[:-1, :-1], cells[1:, :-1], cells[1:, 1:], cells[:-1, 1:]
        triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
        self._scene = scene(points.reshape(-1, 3), triangles)
        self.normals = normals_of(points)
        self._starts = points + 0.6 * self.normals

    def open_share(self, towards: np.ndarray, spread: float, n_rays: int) -> np.ndarray:
        blocked = np.zeros(self._starts.shape[:2])
        for _ in range(n_rays):
            directions = towards + spread * unit(self._rng.standard_normal(self._starts.shape))
            rays = np.dstack([self._starts, directions]).astype(np.float32)
            blocked += self._scene.test_occlusions(rays).numpy()
        return cv2.resize(
            blur(1 - blocked / n_rays, 0.8), self._size, interpolation=cv2.INTER_LINEAR
        )


def lit_views(
    albedo: np.ndarray,
    normals: np.ndarray,
    radius_mm: np.ndarray,
    gloss: np.ndarray,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Five linear RGB maps. `gloss` (rows, columns, 3) is the colour of each cell's highlight."""
    shadows = Shadows(radius_mm, rng)
    sky = shadows.open_share(shadows.normals, 1.0, 40)
    ambient = AMBIENT * sky * (0.75 + 0.12 * normals[..., 1] + 0.25 * normals[..., 2])
    views = []
    for lamp in lamps(5):
        reached = shadows.open_share(lamp, 2 * LAMP_SPREAD, 12)
        light = ambient + LAMP * reached * ((normals @ lamp + 0.1) / 1.1).clip(0)
        scattered = np.dstack([blur(light, cells) for cells in SCATTER_CELLS])
        facing = (normals @ unit(lamp + np.array([0, 0, 1]))).clip(0)
        highlight = reached * (0.6 * facing**40 + 0.4 * facing**10)
        diffuse = 0.6 * scattered + 0.4 * light[..., None] + (0.022, 0.013, 0.01)
        views.append(albedo * diffuse + gloss * highlight[..., None])
    return views
