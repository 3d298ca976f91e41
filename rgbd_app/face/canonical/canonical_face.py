"""The canonical face from a fitted head: evenly lit, cleanly cut out, and turned to the front."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.correction import Correction, correct, frontal_light
from rgbd_app.face.canonical.crop import Crop, resized
from rgbd_app.face.canonical.fitting import FittedHead, fit_head
from rgbd_app.face.canonical.hair import with_hair
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.light import Light, reach_of
from rgbd_app.face.canonical.outline import fading, outline
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.canonical.surface import Surface
from rgbd_app.face.canonical.textured_head import TexturedHead
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging import pictures
from rgbd_app.imaging.arrays import blurred, linear_step, sample, unit
from rgbd_app.imaging.camera import Camera, point_map
from rgbd_app.imaging.frame import Box, Frame
from rgbd_app.imaging.grid_surface import refined
from rgbd_app.imaging.holes import fill_holes
from rgbd_app.imaging.pictures import GAMMA, Cutout

SIZE = 384
SIZES = range(32, 4097)
_FARTHEST_DEGREES = 47  # beyond this turn, the middle of the nose and the mouth is seen edge on
_MOST_ASTRAY = 0.1  # the share of the fitted face that may lie beside the person


@dataclass(frozen=True, eq=False)
class CanonicalFace:
    """Every step from a capture to its canonical face, as images of one `shape` that show `box`.

    Images are worked out when first asked for. Those that need colour are None without it.
    """

    face: Face
    crop: Crop
    size: int

    @property
    def box(self) -> Box:
        return self.crop.box

    @property
    def shape(self) -> tuple[int, int]:
        return self.crop.shape_at(self.size)

    @property
    def camera(self) -> Camera:
        """The intrinsics of the images."""
        return self.crop.camera_at(self.size)

    @property
    def estimated(self) -> bool:
        """There was no depth: the shape is inferred from the colour mesh."""
        return self.crop.head.estimated

    @cached_property
    def coverage(self) -> np.ndarray:
        """How much of each pixel is the person, from 0 to 1."""
        return linear_step(self._enlarged(self._outline), 0.56, 0.72) * self._enlarged(
            fading(self.crop)
        )

    @cached_property
    def mask(self) -> np.ndarray:
        return self.coverage > 0

    @cached_property
    def depth_mm(self) -> np.ndarray | None:
        """Cleaned and completed; 0 outside `mask`. None if `estimated`."""
        return None if self.estimated else self._enlarged(self._surface.depth_mm) * self.mask

    @cached_property
    def points_mm(self) -> np.ndarray:
        """The surface in the camera's axes. It means nothing outside `mask`."""
        return point_map(self._enlarged(self._surface.depth_mm), self.camera)

    @cached_property
    def normals(self) -> np.ndarray:
        """The fitted head's, as unit vectors: x right, y up, z towards the camera."""
        return unit(self._enlarged(self._surface.fitted_normals))

    @cached_property
    def measured_normals(self) -> np.ndarray | None:
        """From the depth alone. None if `estimated`."""
        normals = self._surface.measured_normals
        return None if normals is None else unit(self._enlarged(normals))

    @cached_property
    def color(self) -> np.ndarray | None:
        """As captured."""
        return None if self.crop.color is None else self._enlarged(self.crop.color)

    @property
    def light(self) -> Light | None:
        return None if self.crop.color is None else self._correction.light

    @cached_property
    def shading(self) -> np.ndarray | None:
        """The denominator of eq. 3: RGB, in units of light."""
        return None if self.crop.color is None else self._enlarged(self._shading) ** GAMMA

    @cached_property
    def albedo(self) -> np.ndarray | None:
        """Eq. 3, as RGB uint8."""
        return None if self.crop.color is None else cv2.convertScaleAbs(self._albedo)

    @cached_property
    def linear_albedo(self) -> np.ndarray | None:
        """Eq. 3, as RGB float32 in proportion to light, where 1 is white. Nothing is clipped."""
        return None if self.crop.color is None else (self._albedo.clip(0) / 255) ** GAMMA

    @cached_property
    def canonical(self) -> np.ndarray | None:
        """Eq. 4, as RGB uint8."""
        return None if self.crop.color is None else self._lit(self.crop.head.normals[..., 2])

    @cached_property
    def filled(self) -> np.ndarray | None:
        """From 0 to 1: how far a pixel is from the other side or, if it was blank, nearby."""
        if self.crop.color is None:
            return None
        return np.maximum(self._enlarged(self._lost), self._enlarged(self.crop.blank))

    @cached_property
    def frontal(self) -> np.ndarray | None:
        """RGB uint8, `size` square, on the backdrop. Without colour the head is grey."""
        return self.frontal_cutout and self.frontal_cutout.against()

    @cached_property
    def frontal_cutout(self) -> Cutout | None:
        return None if self.why_no_frontal else self.head.picture(self.size)

    @cached_property
    def portrait(self) -> Cutout | None:
        """The frontal face alone, from the forehead to the chin, `size` square."""
        return None if self.why_no_frontal else self.head.portrait(self.size)

    @cached_property
    def why_no_frontal(self) -> str | None:
        """A sentence for the user, if there is no `frontal` and no `portrait`."""
        if self.crop.color is None:
            return None
        if abs(self.crop.head.to_viewer[2, 0]) > np.sin(np.radians(_FARTHEST_DEGREES)):
            return "The head is turned too far for a frontal face."
        if np.average(1 - self._outline, weights=self.crop.on_face + 1e-9) > _MOST_ASTRAY:
            return "Too little of the face is seen for a frontal face."
        return None

    @property
    def original(self) -> np.ndarray | None:
        """The crop with nothing cut away."""
        return self.color

    @cached_property
    def head(self) -> TexturedHead:
        shape, weight = self._hair
        whole, seen = replace(self.crop.head, shape_mm=shape), None
        if self.crop.color is not None:
            step = min(max(self.size // 64, 2), 16)
            seen = sample(self._albedo, refined(self.camera.project(whole.points_mm), step))
        return TexturedHead(shape, whole.size, seen, weight)

    @cached_property
    def depth_range_mm(self) -> tuple[float, float]:
        """The near and far ends of the depth picture's scale."""
        return pictures.depth_range(self._surface.depth_mm * (self._outline > 0.6))

    def lit_from(self, light: np.ndarray) -> np.ndarray:
        """The face under one lamp, a unit vector in the axes of `normals`, as RGB uint8."""
        head = self.crop.head
        reach = reach_of(head.shape_mm, head.own_normals, light @ head.to_viewer)
        return self._lit((head.normals @ light * reach).astype(np.float32))

    def cutout(self, step: Step | str) -> Cutout | None:
        image: np.ndarray | None
        match Step(step):
            case Step.COLOR:
                image = self.color
            case Step.DEPTH if not self.estimated:
                small = pictures.depth_picture(self._surface.depth_mm, *self.depth_range_mm)
                image = cv2.resize(small, self.shape[::-1])
            case Step.NORMALS:
                image = pictures.normals_picture(self._enlarged(self._surface.fitted_normals))
            case Step.SHADING if self.shading is not None:
                image = pictures.shading_picture(self.shading)
            case Step.ALBEDO:
                image = self.albedo
            case Step.CANONICAL:
                image = self.canonical
            case _:
                image = None
        return None if image is None else Cutout(image, self.coverage)

    def picture(self, step: Step | str) -> np.ndarray | None:
        """A step as RGB uint8 for display: the head on a plain backdrop."""
        cutout = self.cutout(step)
        return None if cutout is None else cutout.against()

    def relit_frame(self, frame: Frame) -> Frame:
        """The frame that this was made from, with the canonical face in place of the captured."""
        if frame.color is None or self.canonical is None:
            return frame
        color = frame.color.copy()
        self.crop.cut(color)[:] = resized(self.canonical, self.crop.cut(color).shape)
        return replace(frame, color=color, color_jpeg=None)

    @cached_property
    def _surface(self) -> Surface:
        return Surface(self.crop)

    @cached_property
    def _outline(self) -> np.ndarray:
        return outline(self.crop)

    @cached_property
    def _visible(self) -> np.ndarray:
        return self._seen_in(self.crop)

    @cached_property
    def _correction(self) -> Correction:
        return correct(self.crop, self._visible)

    @cached_property
    def _hair(self) -> tuple[np.ndarray, np.ndarray]:
        """The head's shape with its hair, and how well each vertex of that is seen."""
        whole = replace(self.crop, head=with_hair(self.crop, self._outline))
        weight = self._seen_in(whole) * linear_step(whole.head.normals[..., 2], 0, 0.7)
        if self.crop.color is not None:
            weight *= 1 - 0.9 * whole.at_vertices(self.crop.blank)
            weight *= 1 - self._correction.lost
        return whole.head.shape_mm, blurred(np.minimum(weight, blurred(weight, 1)), 0.6)

    def _seen_in(self, crop: Crop) -> np.ndarray:
        return crop.unhidden * linear_step(crop.at_vertices(self._outline), 0.6, 0.9)

    @cached_property
    def _shading(self) -> np.ndarray:
        """On the crop's grid, in pixel values. Beyond the head it is continued."""
        drawing = self.crop.drawing
        known = drawing.show(self._visible * head_model().bust) * drawing.mask
        return 1 + blurred(fill_holes(drawing.show(self._correction.shading) - 1, known), 0.6)

    @cached_property
    def _lost(self) -> np.ndarray:
        drawing = self.crop.drawing
        return blurred(drawing.show(self._correction.lost) * drawing.mask, 0.7)

    @cached_property
    def _albedo(self) -> np.ndarray:
        crop, gain = self.crop, self._enlarged(1 / self._shading)
        albedo = cv2.multiply(crop.mended_at(self.size), gain, dtype=cv2.CV_32F)
        albedo += self._enlarged(crop.drawing.show(self._correction.lift))
        if self._lost.max() > 0.02:
            twins = self.camera.project(crop.head.points_mm[:, ::-1]).astype(np.float32)
            twins = fill_holes(crop.drawing.show(twins), crop.drawing.mask)
            other, lost = sample(albedo, self._enlarged(twins)), self._enlarged(self._lost)
            albedo = cv2.blendLinear(albedo, other, 1 - lost, lost)
        return albedo

    def _lit(self, facing: np.ndarray) -> np.ndarray:
        """The albedo under a light at these cosines to the vertices. Hair gets it softly."""
        crop = self.crop
        light = crop.drawing.show(frontal_light(facing) ** (1 / GAMMA))
        light = blurred(fill_holes(light, np.maximum(crop.on_face, 0.1 * crop.drawing.mask)), 0.6)
        albedo = np.float32(200) if crop.color is None else self._albedo
        return cv2.convertScaleAbs(albedo * cv2.merge([self._enlarged(light)] * 3))

    def _enlarged(self, image: np.ndarray) -> np.ndarray:
        return resized(image, self.shape)


def check_size(size: int) -> None:
    if size not in SIZES:
        raise InputError(f"Pictures cannot be {size} pixels wide; give {SIZES[0]} to {SIZES[-1]}.")


def canonical_face(
    frame: Frame, face: Face | None = None, *, size: int = SIZE, start: FittedHead | None = None
) -> CanonicalFace:
    """Fit a head to `face`, or to the largest in the frame, and take the light out.

    size: the longer side of the images, in pixels.
    start: the same head a moment ago, which makes the fit quicker and steadier.
    """
    check_size(size)
    face = face or next(iter(FaceFinder().find(frame)), None)
    if face is None:
        raise InputError("No face is found in this frame; use one that shows a face.")
    frame = face.as_seen(frame)
    if face.mesh is None:  # found in depth, because the colour is too dark to see
        frame = replace(frame, color=None, color_jpeg=None)
    return CanonicalFace(face, Crop.of(frame, face, fit_head(frame, face, start=start)), size)
