"""Features that colour and depth share, from networks that are too small to memorise faces.

An *outline* is a coarse map of the face's shape. One network reads it from colour and another from
depth, and they are trained to agree. A *portrait* is a picture that a network makes from depth, so
that its face embedding is close to that of the person's photograph. tools/train_outlines.py and
tools/train_portrait.py train the networks.
"""

from functools import cache

import cv2
import numpy as np

from rgbd_app.face.features.alignment import Aligned
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.onnx_network import OnnxNetwork
from rgbd_app.face.range_image import FACE_GRID

OUTLINE_SHAPE = (4, 14, 6)  # channels, rows and columns of half a face, in cells of 16 mm
OUTLINE_SIZE = int(np.prod(OUTLINE_SHAPE))
WEIGHT_CHANNEL = 3  # of an outline network's input
_HALF_COLUMNS = 28  # of 48: half the face, and a margin beyond its middle

_network = cache(OnnxNetwork)


def color_outline(picture: Aligned) -> np.ndarray:
    return _network("outline_color")(color_input(picture))


def depth_outline(surface: Aligned) -> np.ndarray:
    return _network("outline_depth")(depth_input(surface))


def portrait(surface: Aligned) -> np.ndarray:
    """Return RGB uint8 on the face grid. The colours suit the embedding, and look unnatural."""
    image = _network("portrait")(portrait_input(surface)).transpose(1, 2, 0)
    return cv2.convertScaleAbs(np.clip((image + image[:, ::-1]) / 2, 0, 1), alpha=255)


def color_input(picture: Aligned) -> np.ndarray:
    """Return the colour outline network's input, (2, 6, 56, 28).

    Its maps are brightness, detail, redness and weight, without the exposure and tint.
    """
    logs = np.log(_halved(picture.image) + 10)
    logs -= logs[18:38, 14:34].mean(axis=(0, 1))
    grey, redness = logs.mean(axis=2), logs[..., 0] - logs[..., 1]
    maps = np.tanh([grey, 4 * (grey - _blurred(grey, 2.5)), 4 * redness])
    return _both_sides(*maps, _halved(picture.weight))


def depth_input(surface: Aligned) -> np.ndarray:
    """Return the depth outline network's input, (2, 6, 56, 28).

    Its maps are relief, offset from the mean face, shading and weight.
    """
    z = _halved(surface.image)
    return _both_sides(
        np.tanh((z - _blurred(z, 2.5)) / 6),
        np.tanh((z - _halved(mean_face().surface_mm)) / 12),
        _normals(z, 2 * FACE_GRID.pitch_mm)[2],
        np.minimum(_halved(surface.weight) * 3, 1),
    )


def portrait_input(surface: Aligned) -> np.ndarray:
    """Return the portrait network's input, (11, height, width).

    The first two maps, shading and relief, already make a plain portrait.
    """
    mean, z = mean_face(), _blurred(surface.image, 1)
    across, down, shading = _normals(z, FACE_GRID.pitch_mm)
    tone, sideways, downwards = _fixed_maps()
    maps = [
        shading,
        relief(surface),
        np.tanh((z - _blurred(surface.image, 2.2)) / 2),
        np.tanh((z - mean.surface_mm) / 12),
        np.minimum(_blurred(surface.weight, 1) * 3, 1),
        tone,
    ]
    return np.stack([*maps, np.abs(across), down, z / 80, sideways, downwards], dtype="f4")


def _normals(z_mm: np.ndarray, pitch_mm: float) -> np.ndarray:
    """Return the surface normals (3, height, width), up to their sign."""
    down, across = np.gradient(z_mm, pitch_mm)
    return np.stack([across, down, np.ones_like(z_mm)]) / np.sqrt(1 + across**2 + down**2)


def relief(surface: Aligned) -> np.ndarray:
    """Hollows and ridges a few centimetres wide, in −1..1."""
    return np.tanh((_blurred(surface.image, 1) - _blurred(surface.image, 5)) / 6)


@cache
def _fixed_maps() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean face's brightness, and each cell's place across and down the face."""
    tone, (x, y) = mean_face().albedo.mean(axis=2), FACE_GRID.coordinates_mm()
    return (tone - tone.mean()) / tone.std(), np.abs(x) / 60, y / 80


def _both_sides(*maps: np.ndarray) -> np.ndarray:
    """Stack the maps' left half and mirrored right half, adding two maps of each cell's place."""
    whole = np.stack([*maps, *map(_halved, _fixed_maps()[1:])], dtype="f4")
    return np.stack([whole, whole[..., ::-1]])[..., :_HALF_COLUMNS]


def _halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)
