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
from rgbd_app.face.canonical.light import Light, light_visibility
from rgbd_app.face.canonical.outline import neck_fade, outline
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.canonical.surface import Surface
from rgbd_app.face.canonical.textured_head import TexturedHead
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging import pictures
from rgbd_app.imaging.arrays import blurred, linear_step, sample, unit
from rgbd_app.imaging.camera import Camera, point_map
from rgbd_app.imaging.frame import Box, Frame
from rgbd_app.imaging.grid_surface import subdivided
from rgbd_app.imaging.holes import fill_holes
from rgbd_app.imaging.pictures import GAMMA, Cutout

SIZE = 384
SIZES = range(32, 4097)
_FARTHEST_DEGREES = 47  # beyond this turn, the middle of the nose and the mouth is seen edge on
_MOST_OUTSIDE = 0.1  # the share of the fitted face that may lie outside the person's outline


@dataclass(frozen=True, eq=False)
class CanonicalFace:
    """The images of every step from a capture to its canonical face.

    They all have the same `shape`, and show the part of the frame in `box`. Each is worked out when
    it is first asked for. Those that need colour are None if the frame has none.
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
        """Whether the frame had no depth, so that the shape is estimated from the colour."""
        return self.crop.head.estimated

    @cached_property
    def coverage(self) -> np.ndarray:
        """How much of each pixel is the person, from 0 to 1."""
        return linear_step(self._enlarged(self._outline), 0.56, 0.72) * self._enlarged(
            neck_fade(self.crop)
        )

    @cached_property
    def mask(self) -> np.ndarray:
        return self.coverage > 0

    @cached_property
    def depth_mm(self) -> np.ndarray | None:
        """The depth, smoothed and with its holes filled. It is 0 outside `mask`.

        It is None if the shape is `estimated`.
        """
        return None if self.estimated else self._enlarged(self._surface.depth_mm) * self.mask

    @cached_property
    def points_mm(self) -> np.ndarray:
        """Each pixel's 3-D point in the camera's axes. It is meaningless outside `mask`."""
        return point_map(self._enlarged(self._surface.depth_mm), self.camera)

    @cached_property
    def normals(self) -> np.ndarray:
        """The fitted head's unit normals: x right, y up, z towards the camera."""
        return unit(self._enlarged(self._surface.fitted_normals))

    @cached_property
    def measured_normals(self) -> np.ndarray | None:
        """The normals of the depth alone, or None if the shape is `estimated`."""
        normals = self._surface.measured_normals
        return None if normals is None else unit(self._enlarged(normals))

    @cached_property
    def color(self) -> np.ndarray | None:
        """The crop as it was captured, as RGB uint8."""
        return None if self.crop.color is None else self._enlarged(self.crop.color)

    @property
    def light(self) -> Light | None:
        return None if self.crop.color is None else self._correction.light

    @cached_property
    def shading(self) -> np.ndarray | None:
        """The light that falls on each pixel, as linear RGB. It is the denominator of eq. 3."""
        return None if self.crop.color is None else self._enlarged(self._shading) ** GAMMA

    @cached_property
    def albedo(self) -> np.ndarray | None:
        """The colour with the shading divided out (eq. 3), as RGB uint8."""
        return None if self.crop.color is None else cv2.convertScaleAbs(self._albedo)

    @cached_property
    def linear_albedo(self) -> np.ndarray | None:
        """The albedo as linear RGB float32, where 1 is white. Brighter values are kept."""
        return None if self.crop.color is None else (self._albedo.clip(0) / 255) ** GAMMA

    @cached_property
    def canonical(self) -> np.ndarray | None:
        """The albedo under one frontal light (eq. 4), as RGB uint8."""
        return None if self.crop.color is None else self._lit(self.crop.head.normals[..., 2])

    @cached_property
    def filled(self) -> np.ndarray | None:
        """How much of each pixel, from 0 to 1, was mirrored or filled in from its neighbours."""
        if self.crop.color is None:
            return None
        return np.maximum(self._enlarged(self._mirrored), self._enlarged(self.crop.blank))

    @cached_property
    def frontal(self) -> np.ndarray | None:
        """The head from the front, as RGB uint8, `size` square. Without colour it is grey."""
        return None if self.frontal_cutout is None else self.frontal_cutout.against()

    @cached_property
    def frontal_cutout(self) -> Cutout | None:
        return None if self.why_no_frontal else self.head.picture(self.size)

    @cached_property
    def portrait(self) -> Cutout | None:
        """The frontal face alone, from the forehead to the chin, `size` square."""
        return None if self.why_no_frontal else self.head.portrait(self.size)

    @cached_property
    def why_no_frontal(self) -> str | None:
        """A sentence that tells the user why `frontal` and `portrait` are None, if they are."""
        if self.crop.color is None:
            return None
        if abs(self.crop.head.to_viewer[2, 0]) > np.sin(np.radians(_FARTHEST_DEGREES)):
            return "The head is turned too far for a frontal face."
        if np.average(1 - self._outline, weights=self.crop.on_face + 1e-9) > _MOST_OUTSIDE:
            return "Too little of the face is seen for a frontal face."
        return None

    @property
    def original(self) -> np.ndarray | None:
        """The crop with nothing cut away."""
        return self.color

    @cached_property
    def head(self) -> TexturedHead:
        """The whole head with its hair and albedo, which can be drawn from any side."""
        shape, weight = self._shape_with_hair
        whole, seen = replace(self.crop.head, shape_mm=shape), None
        if self.crop.color is not None:
            step = min(max(self.size // 64, 2), 16)
            seen = sample(self._albedo, subdivided(self.camera.project(whole.points_mm), step))
        return TexturedHead(shape, whole.size, seen, weight)

    @cached_property
    def depth_range_mm(self) -> tuple[float, float]:
        """The near and far ends of the depth picture's scale."""
        return pictures.depth_range(self._surface.depth_mm * (self._outline > 0.6))

    def lit_from(self, light: np.ndarray) -> np.ndarray:
        """Return the face under one lamp, as RGB uint8.

        `light` is a unit vector towards the lamp, in the axes of `normals`.
        """
        head = self.crop.head
        unshadowed = light_visibility(head.shape_mm, head.head_normals, light @ head.to_viewer)
        return self._lit((head.normals @ light * unshadowed).astype(np.float32))

    def cutout(self, step: Step | str) -> Cutout | None:
        """Return a step's picture with the head's coverage, or None if this face lacks it."""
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
        """Return `frame`, which this face was made from, with the canonical face pasted in."""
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
        return self._visibility_in(self.crop)

    @cached_property
    def _correction(self) -> Correction:
        return correct(self.crop, self._visible)

    @cached_property
    def _shape_with_hair(self) -> tuple[np.ndarray, np.ndarray]:
        """The head's shape with its hair, and how well each vertex of that is seen."""
        whole = replace(self.crop, head=with_hair(self.crop, self._outline))
        weight = self._visibility_in(whole) * linear_step(whole.head.normals[..., 2], 0, 0.7)
        if self.crop.color is not None:
            weight *= 1 - 0.9 * whole.at_vertices(self.crop.blank)
            weight *= 1 - self._correction.mirrored
        return whole.head.shape_mm, blurred(np.minimum(weight, blurred(weight, 1)), 0.6)

    def _visibility_in(self, crop: Crop) -> np.ndarray:
        return crop.visibility * linear_step(crop.at_vertices(self._outline), 0.6, 0.9)

    @cached_property
    def _shading(self) -> np.ndarray:
        """The gamma-encoded shading on the crop's grid, extended beyond the head."""
        rendering = self.crop.rendering
        known = rendering.interpolate(self._visible * head_model().bust) * rendering.mask
        return 1 + blurred(
            fill_holes(rendering.interpolate(self._correction.shading) - 1, known), 0.6
        )

    @cached_property
    def _mirrored(self) -> np.ndarray:
        rendering = self.crop.rendering
        return blurred(rendering.interpolate(self._correction.mirrored) * rendering.mask, 0.7)

    @cached_property
    def _albedo(self) -> np.ndarray:
        crop, gain = self.crop, self._enlarged(1 / self._shading)
        albedo = cv2.multiply(crop.inpainted_at(self.size), gain, dtype=cv2.CV_32F)
        albedo += self._enlarged(crop.rendering.interpolate(self._correction.offset))
        if self._mirrored.max() > 0.02:
            mirror_pixels = self.camera.project(crop.head.points_mm[:, ::-1]).astype(np.float32)
            mirror_pixels = fill_holes(
                crop.rendering.interpolate(mirror_pixels), crop.rendering.mask
            )
            other, mirrored = (
                sample(albedo, self._enlarged(mirror_pixels)),
                self._enlarged(self._mirrored),
            )
            albedo = cv2.blendLinear(albedo, other, 1 - mirrored, mirrored)
        return albedo

    def _lit(self, facing: np.ndarray) -> np.ndarray:
        """Return the albedo under a light whose cosines to the vertices' normals are `facing`.

        Outside the face the shading is smoothed, since the head model has no hair.
        """
        crop = self.crop
        light = crop.rendering.interpolate(frontal_light(facing) ** (1 / GAMMA))
        light = blurred(fill_holes(light, np.maximum(crop.on_face, 0.1 * crop.rendering.mask)), 0.6)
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
    start: the fit of the same head in a recent frame, which makes this fit quicker and steadier.
    """
    check_size(size)
    if face is None:
        faces = FaceFinder().find(frame)
        if not faces:
            raise InputError("No face is found in this frame; use one that shows a face.")
        face = faces[0]
    frame = face.as_seen(frame)
    if face.mesh is None:  # found in depth, because the colour is too dark to see
        frame = replace(frame, color=None, color_jpeg=None)
    return CanonicalFace(face, Crop.of(frame, face, fit_head(frame, face, start=start)), size)
