"""Depth, infrared, normals and shading as RGB uint8 pictures for people to look at."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from rgbd_app.imaging.frame import SATURATED

BACKDROP = (38, 41, 48)
GAMMA = 2.2  # a picture's values are light to the power of 1 / GAMMA
Background = Literal["dark", "white", "transparent"]
BACKGROUNDS = {"dark": BACKDROP, "white": (255, 255, 255), "transparent": None}
_MARK = (0, 220, 255)


class Cutout(NamedTuple):
    """An RGB uint8 picture, and how much of each pixel belongs to its subject, from 0 to 1."""

    pixels: np.ndarray
    coverage: np.ndarray

    def against(self, background: Background = "dark") -> np.ndarray:
        """Draw the subject on a background, as RGB or, if that is transparent, as RGBA.

        Fully transparent pixels are black, so that a saved file does not reveal the room.
        """
        if color := BACKGROUNDS[background]:
            return on_backdrop(self.pixels, self.coverage, color)
        alpha = cv2.convertScaleAbs(self.coverage, alpha=255)
        return np.dstack([self.pixels * (alpha > 0)[..., None], alpha])


def depth_range(depth_mm: np.ndarray) -> tuple[float, float]:
    """Near and far limits, in whole centimetres, that hold nearly all of the readings."""
    step = 1 + max(depth_mm.shape) // 64
    readings = depth_mm[::step, ::step]
    readings = readings[readings > 0]
    if not readings.size:
        return 0.0, 10.0
    near, far = np.percentile(readings, (0.5, 98)) / 10
    return float(10 * np.floor(near)), float(10 * np.floor(far) + 10)


def depth_picture(depth_mm: np.ndarray, near_mm: float, far_mm: float) -> np.ndarray:
    """Draw depth from red (near) to blue (far). Pixels with no reading show the backdrop."""
    nearness = np.clip((far_mm - depth_mm) / (far_mm - near_mm), 0, 1)
    levels = cv2.convertScaleAbs(nearness, alpha=215, beta=20)  # the map's ends are nearly black
    picture = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)
    return on_backdrop(picture, depth_mm > 0)


def normals_picture(normals: np.ndarray) -> np.ndarray:
    """Draw normals: red faces right, green faces up, and blue faces the camera."""
    return cv2.convertScaleAbs(normals, alpha=127.5, beta=127.5)


def light_picture(light: np.ndarray) -> np.ndarray:
    """Draw an amount of light (height, width), from 0 to 1, in grey."""
    return cv2.cvtColor(cv2.convertScaleAbs(light ** (1 / GAMMA), alpha=255), cv2.COLOR_GRAY2RGB)


def infrared_picture(infrared: np.ndarray) -> np.ndarray:
    """Draw infrared with its brightest parts white, leaving out saturated glints.

    The picture sets its own scale, because sensors' scales differ.
    """
    step = 1 + max(infrared.shape) // 128
    values = infrared[::step, ::step]
    values = values[(values > 0) & (values < SATURATED)]
    white = np.percentile(values, 99.5) if values.size else SATURATED
    return light_picture(infrared / np.float32(white))


def shading_picture(shading: np.ndarray) -> np.ndarray:
    """Draw grey or RGB light of any scale. No gamma is applied, as that would flatten it."""
    picture = cv2.convertScaleAbs(shading, alpha=245 / max(np.percentile(shading, 99.5), 1e-6))
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)


def on_backdrop(
    picture: np.ndarray, coverage: np.ndarray, backdrop: tuple[int, int, int] = BACKDROP
) -> np.ndarray:
    """Blend `picture`, where `coverage` is 1, with the backdrop, where it is 0."""
    plain = cv2.merge([np.full(coverage.shape, level, np.uint8) for level in backdrop])
    weight = coverage.astype(np.float32, copy=False)
    return cv2.blendLinear(picture, plain, weight, 1 - weight)


def marked(picture: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Tint `picture` with a colour that no skin has, in proportion to `share`, from 0 to 1."""
    return on_backdrop(picture, 1 - 0.6 * share, _MARK)


def sphere_normals(side: int) -> tuple[np.ndarray, np.ndarray]:
    """The normals (side, side, 3) of a ball that fills a square, and its coverage of each pixel."""
    x, y = np.meshgrid(*(np.linspace(-end, end, side, dtype=np.float32) for end in (1, -1)))
    radius = np.hypot(x, y)
    normals = np.dstack([x, y, np.sqrt(np.maximum(1 - radius**2, 0))])
    return normals / np.maximum(radius, 1)[..., None], np.clip((1 - radius) * side / 2, 0, 1)
