"""Aligning a face, so that the same part of any face falls on the same pixel."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rgbd_app.face.face import Pose
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.posing import fit_mean_mesh
from rgbd_app.face.range_image import FACE_GRID, Grid, cloud_around, render
from rgbd_app.imaging.camera import Camera
from rgbd_app.imaging.frame import Box
from rgbd_app.imaging.holes import fill_holes, fill_shadows
from rgbd_app.imaging.warping import Similarity, cut_out

TEXTURE_GRID = Grid(width=64, height=80, pitch_mm=2.1, top_mm=-82.0)
CHEEK_MM = 70.0  # whatever is seen beside the face is assumed to lie at this head z
WORKING_SIDE = 240  # a larger face is first reduced to this, surroundings included


@dataclass(frozen=True, eq=False)
class Aligned:
    """An image, and how well the camera saw each pixel: about 1 head-on, 0 not at all."""

    image: np.ndarray
    weight: np.ndarray


def face_crop(color: np.ndarray, mesh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Crop around a face, limit the size and fill the shadows. Also return the mesh in the crop."""
    rows, columns = Box.around(mesh).grown(1.6).slices(color.shape)
    crop, points = color[rows, columns], mesh - (columns.start, rows.start, 0)
    if max(crop.shape) > WORKING_SIDE:
        factor = WORKING_SIDE / max(crop.shape)
        size = np.maximum(np.rint(np.array(crop.shape[1::-1]) * factor), 1).astype(int)
        points = (points + 0.5) * (*size / crop.shape[1::-1], factor) - 0.5
        crop = cv2.resize(crop, tuple(size), interpolation=cv2.INTER_AREA)
    return fill_shadows(crop), points


def texture(crop: np.ndarray, points: np.ndarray) -> Aligned:
    """Warp the colour through the mesh to the mean shape, as float32 RGB on `TEXTURE_GRID`."""
    corners, shares, inside = _texture_triangles()
    pixels = np.einsum("hwk,hwkd->hwd", shares, points[:, :2].astype(np.float32)[corners])
    area = _pixels_per_cell(pixels, 5)
    typical = max(float(np.percentile(area[inside], 75)), 1e-6)
    if typical > 1.5:
        crop = cv2.GaussianBlur(crop, (0, 0), 0.4 * typical**0.5)
    image = cv2.remap(crop, pixels, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    in_crop = ((pixels > -1) & (pixels < crop.shape[1::-1])).all(axis=-1)
    return Aligned(image.astype(np.float32), np.clip(area / typical, 0, 1.5) * inside * in_crop)


def frontal_color(crop: np.ndarray, points: np.ndarray) -> Aligned:
    """Project the colour onto the mean surface, as float32 RGB on `FACE_GRID`.

    Unlike `texture` it keeps the face's own proportions, and shows the jaw line and the hair.
    """
    surface = np.dstack([*FACE_GRID.coordinates_mm(), mean_face().surface_mm.clip(max=CHEEK_MM)])
    pixels = fit_mean_mesh(points).apply(surface)[..., :2].astype(np.float32)
    area = _pixels_per_cell(pixels, 9)
    image = cv2.remap(crop, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    weight = np.clip(area / max(float(np.median(area)), 1e-6), 0.02, 1.5)
    return Aligned(image.astype(np.float32), weight)


def _pixels_per_cell(pixels: np.ndarray, smoothing: int) -> np.ndarray:
    """The image area under each cell of a map of x, y. It is negative where the face turns away."""
    down, across = np.gradient(cv2.blur(pixels, (smoothing, smoothing)), axis=(0, 1))
    return across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0]


@cache
def _texture_triangles() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each pixel's three mesh indices, its barycentric weights, and if it is on the face."""
    face = mean_face()
    cells = TEXTURE_GRID.to_cells(face.mesh_mm)
    rows, columns = np.indices((TEXTURE_GRID.height, TEXTURE_GRID.width))
    pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1).astype(np.float32)
    basis = np.concatenate([cells, np.ones((len(cells), 1))], axis=1)[face.triangles]
    to_shares = np.linalg.inv(basis).astype(np.float32)
    # A pixel lies in the triangle where its smallest weight is greatest. For a pixel outside the
    # face, this rule picks a nearby triangle.
    best = np.array([(row @ to_shares).min(axis=-1).argmax(axis=0) for row in pixels])
    shares = np.einsum("hwi,hwik->hwk", pixels, to_shares[best])
    return face.triangles[best], shares, shares.min(axis=-1) >= 0


def frontal_depth(depth_mm: np.ndarray, camera: Camera, pose: Pose) -> Aligned:
    """Return head z in millimetres on `FACE_GRID`, averaged with its mirror image, with no holes.

    Each side is weighted by how well the camera saw it, so a turned face is completed by symmetry.
    """
    seen = render(cloud_around(depth_mm, camera, pose.translation_mm, 150, 2.0), pose, FACE_GRID)
    mean = mean_face().surface_mm
    offset = seen.z_mm - mean
    weight = seen.weight**2 * (offset > -45)  # anything further in front is a hand or a cup
    total, weight = offset * weight + (offset * weight)[:, ::-1], weight + weight[:, ::-1]
    offset = fill_holes(total / np.maximum(weight, 1e-6), np.minimum(weight * 40, 1))
    return Aligned(mean + offset, np.minimum(weight, 1))


def chip(
    image: np.ndarray, anchors: np.ndarray, places: np.ndarray, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """Cut out a square, moved, turned and scaled so that `anchors` fall nearest to `places`.

    Return the square and the anchors' positions in it.
    """
    to_chip = Similarity.fit(anchors, places)
    to_image = Similarity(1 / to_chip.scale, to_chip.rotation.T, to_chip.invert(np.zeros(2)))
    return cut_out(image, to_image, (side, side)), to_chip.apply(anchors)
