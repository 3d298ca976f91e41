"""A whole head with its albedo, which can be turned, lit and saved as a mesh."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.canonical.correction import LAMP, frontal_light, scattered
from rgbd_app.face.canonical.fitting import PORTRAIT_MM
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.light import reach_of
from rgbd_app.imaging import pictures
from rgbd_app.imaging.arrays import blurred, linear_step, sample
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.grid_surface import Drawing, grid_normals, grid_triangles, refined
from rgbd_app.imaging.holes import fill_holes
from rgbd_app.imaging.pictures import GAMMA, Cutout
from rgbd_app.imaging.surface_mesh import SurfaceMesh

_SPAN_MM = (288.0, 330.0)  # a head fits in these: from the front, and from every side
_MIDDLE_MM = np.array([0, -17, 70], np.float32)  # what a head turns about
_FACE_SPAN_MM, _FACE_MIDDLE_MM = 190.0, 8.0  # from the forehead to the chin; y
_NECK_MM = (92.0, 104.0)  # y: below this a collar begins, and the skin above is continued
_UNLIKE = (0.35, 0.6)  # distances in log colour: from skin or hair, to something that is worn
_WELL_SEEN = 0.5  # below this weight, the other side helps out
_UNTURNED = np.eye(3)
_CLAY = 200
_FILL = 0.4  # the share of the default light that reaches the sides too
_FLIP = np.array([1, -1, -1], np.float32)  # between head coordinates and the viewer's axes


@dataclass(frozen=True, eq=False)
class TexturedHead:
    """shape_mm: the head model's grid of vertices, with hair, in head coordinates.
    size: of the face, as a multiple of the mean face's.
    seen: the albedo in pixel values, on a finer grid of the same layout. None without colour.
    weight: for each vertex, how well `seen` knows it, from 0 to 1.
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
        other = (own * _natural(self.seen[::step, ::step], own))[:, ::-1] * self.filled
        both = cv2.blendLinear(
            self.seen, self.seen[:, ::-1], refined(own + 1e-3, step), refined(other, step)
        )
        known = linear_step(own + other, 0, 0.15)
        nearby = refined(fill_holes(both[::step, ::step], known), step)
        known = refined(known, step)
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
        """The head turned `yaw` degrees to the right, then `pitch` upwards, at the standard size.

        light: a unit vector, x right, y up, z towards the viewer. By default it is frontal.
        """
        about_y, about_x = (
            cv2.Rodrigues(np.radians(turn))[0] for turn in ([0, -yaw, 0], [-pitch, 0, 0])
        )
        turn = about_x @ about_y
        drawing, normals = self.drawing(side, turn, zoom), cv2.transform(self._normals, turn)
        facing = -normals[..., 2]
        if light is not None:
            lamp = light * _FLIP @ turn
            facing = self._normals @ lamp * reach_of(self.shape_mm, self._normals, lamp)
        lit = frontal_light(facing).astype(np.float32)
        if clay or self.albedo is None:
            grey = drawing.show(_CLAY * lit / LAMP)  # no gamma: it shows slight relief
            color = cv2.merge([grey] * 3)
        else:
            if light is None:  # a portrait's broad lamp keeps more of the likeness than a small one
                broad, skin = scattered(_FILL + (1 - _FILL) * facing.clip(0)), head_model().skin
                lit = (broad * np.sum(lit * skin) / np.sum(broad * skin)).astype(np.float32)
            lit = lit + (blurred(lit, 2) - lit) * (1 - head_model().face)
            step = (len(self.albedo) - 1) // (len(lit) - 1)
            color = sample(self.albedo, drawing.places * step)
            color = color * drawing.show(lit ** (1 / GAMMA))[..., None]
        picture = cv2.convertScaleAbs(color)
        if mark_filled:
            picture = pictures.marked(picture, drawing.show(self.filled))
        edge = linear_step(blurred(drawing.mask.astype(np.float32), 0.6 + side / 600), 0.55, 0.95)
        return Cutout(picture, edge * drawing.show(head_model().bust) * drawing.mask)

    def portrait(self, side: int) -> Cutout:
        """The face alone, from the front."""
        whole = round(side * _SPAN_MM[0] / _FACE_SPAN_MM)
        left = (whole - side) // 2
        top = left + round((_FACE_MIDDLE_MM - _MIDDLE_MM[1]) * side / _FACE_SPAN_MM)
        head, face = self.picture(whole), np.s_[top : top + side, left : left + side]
        return Cutout(head.pixels[face], head.coverage[face])

    def drawing(self, side: int, turn: np.ndarray = _UNTURNED, zoom: float = 1) -> Drawing:
        middle = np.array([0, 0, PORTRAIT_MM + _MIDDLE_MM[2]]) - turn @ _MIDDLE_MM
        points = cv2.transform(self.shape_mm, np.column_stack([turn / self.size, middle]))
        span_mm = np.interp(np.hypot(*turn[2, :2]), (0, 1), _SPAN_MM)
        focal = zoom * side * PORTRAIT_MM / float(span_mm)
        pixels = Pinhole(focal, focal, (side - 1) / 2, (side - 1) / 2).project(points)
        return Drawing.of(pixels, points[..., 2], (side, side))

    def mesh(self) -> SurfaceMesh:
        """At its true size and in its albedo, facing +z, with the face's middle at the origin."""
        step = 3  # about a vertex to the millimetre on the face
        points = refined(self.shape_mm, step)
        colors: np.ndarray = np.full(points.shape, _CLAY, np.uint8)
        if self.albedo is not None:
            colors = cv2.convertScaleAbs(cv2.resize(self.albedo, points.shape[1::-1]))
        triangles = grid_triangles(*points.shape[:2])
        return SurfaceMesh(points.reshape(-1, 3) * _FLIP, colors.reshape(-1, 3), triangles)

    @cached_property
    def filled(self) -> np.ndarray:
        """For each vertex, how far its albedo is from elsewhere."""
        return linear_step(self.weight * (1 - _collar()), _WELL_SEEN, 0.1)

    @cached_property
    def _normals(self) -> np.ndarray:
        return grid_normals(self.shape_mm)


def _collar() -> np.ndarray:
    """For each vertex, 1 on the lower neck."""
    model = head_model()
    return linear_step(model.mean_mm[..., 1], *_NECK_MM) * (1 - model.face)


def _natural(albedo: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each vertex, 0 where something like a headset is, which the other side may not have."""
    model, color = head_model(), np.log(albedo.clip(0) + 20)
    gaps = [
        np.linalg.norm(color - np.average(color, (0, 1), part * weight + 1e-9), axis=2)
        for part in (model.skin, model.scalp)
    ]
    worn = linear_step(np.minimum(*gaps), *_UNLIKE) * (1 - model.face) * (1 - model.scalp)
    return 1 - linear_step(blurred(worn.astype(np.float32), 1), 0.05, 0.25) * (1 - model.face)
