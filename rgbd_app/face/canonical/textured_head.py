"""A whole head with its albedo, which can be turned, lit and saved as a mesh."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.canonical.correction import LAMP, frontal_light, scattered
from rgbd_app.face.canonical.fitting import PORTRAIT_MM
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.light import light_visibility
from rgbd_app.imaging import pictures
from rgbd_app.imaging.arrays import blurred, linear_step, sample
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.grid_surface import Rendering, grid_normals, grid_triangles, subdivided
from rgbd_app.imaging.holes import fill_holes
from rgbd_app.imaging.pictures import GAMMA, Cutout
from rgbd_app.imaging.surface_mesh import SurfaceMesh

# A head fits in the first width from the front, and in the second from every side.
_SPAN_MM = (288.0, 330.0)
_MIDDLE_MM = np.array([0, -17, 70], np.float32)  # the point about which a head turns
# These are the face's height from the forehead to the chin, and the y of its middle.
_FACE_SPAN_MM, _FACE_MIDDLE_MM = 190.0, 8.0
# A collar begins within this range of y. Below it, the skin above is extended.
_NECK_MM = (92.0, 104.0)
# Over this range of distance in log colour from skin and hair, a vertex becomes something worn.
_UNLIKE = (0.35, 0.6)
_WELL_SEEN = 0.5  # below this weight, the albedo is blended with the other side's
_UNTURNED = np.eye(3)
_CLAY = 200  # the grey of a head without colour
_FILL = 0.4  # the share of the default light that reaches the sides too
_FLIP = np.array([1, -1, -1], np.float32)  # between head coordinates and the viewer's axes


@dataclass(frozen=True, eq=False)
class TexturedHead:
    """A whole head with its albedo, from one capture or several.

    shape_mm: the head model's grid of vertices, with hair, in head coordinates.
    size: the face's size, as a multiple of the mean face's.
    seen: the observed albedo in pixel values, on a subdivided grid. It is None without colour.
    weight: for each vertex, how well it was seen, from 0 to 1.
    views: how many captures went into it.
    """

    shape_mm: np.ndarray
    size: float
    seen: np.ndarray | None
    weight: np.ndarray
    views: int = 1

    @cached_property
    def albedo(self) -> np.ndarray | None:
        """`seen`, completed from the other side and, where neither was seen, from nearby."""
        if self.seen is None:
            return None
        step = (len(self.seen) - 1) // (len(self.weight) - 1)
        own = self.weight * (1 - _collar())
        other = (own * _mirrorable(self.seen[::step, ::step], own))[:, ::-1] * self.filled
        both = cv2.blendLinear(
            self.seen, self.seen[:, ::-1], subdivided(own + 1e-3, step), subdivided(other, step)
        )
        known = linear_step(own + other, 0, 0.15)
        nearby = subdivided(fill_holes(both[::step, ::step], known), step)
        known = subdivided(known, step)
        return cv2.blendLinear(both, nearby, known, 1 - known)

    def picture(
        self,
        side: int = 384,
        *,
        yaw: float = 0,
        pitch: float = 0,
        zoom: float = 1,
        light: np.ndarray | None = None,
        clay: bool = False,
        mark_filled: bool = False,
    ) -> Cutout:
        """Draw the head, turned `yaw` degrees to the right and then `pitch` degrees upwards.

        Everyone's face is drawn at the same size, in a square of `side` pixels.

        light: a unit vector, x right, y up, z towards the viewer. By default the light is frontal.
        clay: whether to draw the shape alone, in grey.
        mark_filled: whether to tint the parts that were not seen.
        """
        about_y, about_x = (
            cv2.Rodrigues(np.radians(turn))[0] for turn in ([0, -yaw, 0], [-pitch, 0, 0])
        )
        turn = about_x @ about_y
        rendering, normals = self.rendering(side, turn, zoom), cv2.transform(self._normals, turn)
        facing = -normals[..., 2]
        if light is not None:
            lamp = light * _FLIP @ turn
            facing = self._normals @ lamp * light_visibility(self.shape_mm, self._normals, lamp)
        lit = frontal_light(facing).astype(np.float32)
        if clay or self.albedo is None:
            grey = rendering.interpolate(_CLAY * lit / LAMP)  # no gamma: it shows slight relief
            color = cv2.merge([grey] * 3)
        else:
            if light is None:  # a portrait's broad lamp keeps more of the likeness than a small one
                broad, skin = scattered(_FILL + (1 - _FILL) * facing.clip(0)), head_model().skin
                lit = (broad * np.sum(lit * skin) / np.sum(broad * skin)).astype(np.float32)
            lit = lit + (blurred(lit, 2) - lit) * (1 - head_model().face)
            step = (len(self.albedo) - 1) // (len(lit) - 1)
            color = sample(self.albedo, rendering.grid_positions * step)
            color = color * rendering.interpolate(lit ** (1 / GAMMA))[..., None]
        picture = cv2.convertScaleAbs(color)
        if mark_filled:
            picture = pictures.marked(picture, rendering.interpolate(self.filled))
        edge = linear_step(blurred(rendering.mask.astype(np.float32), 0.6 + side / 600), 0.55, 0.95)
        return Cutout(picture, edge * rendering.interpolate(head_model().bust) * rendering.mask)

    def portrait(self, side: int) -> Cutout:
        """The face alone, from the front."""
        whole = round(side * _SPAN_MM[0] / _FACE_SPAN_MM)
        left = (whole - side) // 2
        top = left + round((_FACE_MIDDLE_MM - _MIDDLE_MM[1]) * side / _FACE_SPAN_MM)
        head, face = self.picture(whole), np.s_[top : top + side, left : left + side]
        return Cutout(head.pixels[face], head.coverage[face])

    def rendering(self, side: int, turn: np.ndarray = _UNTURNED, zoom: float = 1) -> Rendering:
        middle = np.array([0, 0, PORTRAIT_MM + _MIDDLE_MM[2]]) - turn @ _MIDDLE_MM
        points = cv2.transform(self.shape_mm, np.column_stack([turn / self.size, middle]))
        span_mm = np.interp(np.hypot(*turn[2, :2]), (0, 1), _SPAN_MM)
        focal = zoom * side * PORTRAIT_MM / float(span_mm)
        pixels = Pinhole(focal, focal, (side - 1) / 2, (side - 1) / 2).project(points)
        return Rendering.of(pixels, points[..., 2], (side, side))

    def mesh(self) -> SurfaceMesh:
        """Return the head as a mesh at its true size, coloured with its albedo.

        It faces +z, with the middle of the face at the origin.
        """
        step = 3  # about a vertex to the millimetre on the face
        points = subdivided(self.shape_mm, step)
        colors: np.ndarray = np.full(points.shape, _CLAY, np.uint8)
        if self.albedo is not None:
            colors = cv2.convertScaleAbs(cv2.resize(self.albedo, points.shape[1::-1]))
        triangles = grid_triangles(*points.shape[:2])
        return SurfaceMesh(points.reshape(-1, 3) * _FLIP, colors.reshape(-1, 3), triangles)

    @cached_property
    def filled(self) -> np.ndarray:
        """For each vertex, the share of its albedo that is mirrored or filled in."""
        return linear_step(self.weight * (1 - _collar()), _WELL_SEEN, 0.1)

    @cached_property
    def _normals(self) -> np.ndarray:
        return grid_normals(self.shape_mm)


def _collar() -> np.ndarray:
    """For each vertex, 1 on the lower neck."""
    model = head_model()
    return linear_step(model.mean_mm[..., 1], *_NECK_MM) * (1 - model.face)


def _mirrorable(albedo: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return 0 at vertices that show something worn, such as a headset, and 1 elsewhere."""
    model, color = head_model(), np.log(albedo.clip(0) + 20)
    gaps = [
        np.linalg.norm(color - np.average(color, (0, 1), part * weight + 1e-9), axis=2)
        for part in (model.skin, model.scalp)
    ]
    worn = linear_step(np.minimum(*gaps), *_UNLIKE) * (1 - model.face) * (1 - model.scalp)
    return 1 - linear_step(blurred(worn.astype(np.float32), 1), 0.05, 0.25) * (1 - model.face)
