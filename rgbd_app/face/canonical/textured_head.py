"""A whole head with its albedo, which can be turned, lit and saved as a mesh."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.face.canonical.correction import frontal_light, scattered
from rgbd_app.face.canonical.fitting import PORTRAIT_MM
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.light import reach_of
from rgbd_app.imaging import pictures
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.grid_surface import (
    Drawing,
    blurred,
    grid_normals,
    grid_triangles,
    ramp,
    refined,
    sample,
)
from rgbd_app.imaging.holes import fill_holes
from rgbd_app.imaging.pictures import GAMMA, Cutout
from rgbd_app.imaging.surface_mesh import SurfaceMesh

_SPAN_MM = 330.0  # a head fits in this from every side, with a margin
_MIDDLE_MM = np.array([0, -14, 70], np.float32)  # what a head turns about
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
        own = self.weight
        other = own[:, ::-1] * self.filled
        step = (len(self.seen) - 1) // (len(own) - 1)
        both = cv2.blendLinear(
            self.seen, self.seen[:, ::-1], refined(own + 1e-3, step), refined(other, step)
        )
        known = ramp(own + other, 0, 0.15)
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
            color = cv2.merge([drawing.show(_CLAY * lit)] * 3)  # no gamma: it shows slight relief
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
        edge = ramp(blurred(drawing.mask.astype(np.float32), 0.6 + side / 600), 0.55, 0.95)
        return Cutout(picture, edge * drawing.show(head_model().bust) * drawing.mask)

    def drawing(self, side: int, turn: np.ndarray = _UNTURNED, zoom: float = 1) -> Drawing:
        middle = np.array([0, 0, PORTRAIT_MM + _MIDDLE_MM[2]]) - turn @ _MIDDLE_MM
        points = cv2.transform(self.shape_mm, np.column_stack([turn / self.size, middle]))
        focal = zoom * side * PORTRAIT_MM / _SPAN_MM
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
        return ramp(self.weight, _WELL_SEEN, 0.1)

    @cached_property
    def _normals(self) -> np.ndarray:
        return grid_normals(self.shape_mm)
