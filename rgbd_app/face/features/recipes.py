"""Feature recipes: how a found face becomes one vector per modality."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import ClassVar

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.face import FIDUCIALS, Face
from rgbd_app.face.features import alignment, cross_modal, embedding
from rgbd_app.face.features.descriptors import gradient_histograms, lbp_histograms, sift_at
from rgbd_app.face.features.recipe import Features, Mix, Recipe
from rgbd_app.face.features.shape import shape_measures
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.imaging.frame import Frame

__all__ = ["RECIPES", "Deep", "Features", "Recipe", "make_recipe", "recipe_type"]

GRID_CELLS = (5, 10)  # the sides of the histograms' cells on the face grid


class _PaperRecipe(Recipe):
    """One descriptor on an upright grey picture of the colour, and on one of the range."""

    SIDE = 128
    PIXEL_MM = 1.5
    RANGE_MM = (-50.0, 100.0)  # from the face's origin: white to black

    @abstractmethod
    def _descriptor(self, picture: np.ndarray, points: np.ndarray) -> np.ndarray: ...

    def color(self, frame: Frame, face: Face) -> np.ndarray:
        assert frame.color is not None
        return self._describe(cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY), face)

    def depth(self, frame: Frame, face: Face) -> np.ndarray:
        assert frame.depth_mm is not None and face.pose is not None
        near, far = face.pose.translation_mm[2] + self.RANGE_MM
        grey = np.clip((far - frame.depth_mm) / (far - near), 0, 1) * (frame.depth_mm > 0)
        return self._describe(np.rint(grey * 255).astype(np.uint8), face)

    def _describe(self, grey: np.ndarray, face: Face) -> np.ndarray:
        places = mean_face().mesh_mm[FIDUCIALS, :2] / self.PIXEL_MM + self.SIDE / 2
        picture, points = alignment.chip(grey, face.fiducials, places, self.SIDE)
        return self._descriptor(picture, points)


class Sift(_PaperRecipe):
    """The paper's features: SIFT at nine fiducials, 1,152 numbers."""

    name = "sift"
    description = "SIFT at nine landmarks, as in the paper."

    def _descriptor(self, picture: np.ndarray, points: np.ndarray) -> np.ndarray:
        return sift_at(picture, points, size_px=6)  # OpenCV's size is twice the paper's scale of 3


class Lbp(_PaperRecipe):
    """The paper's other features: histograms of local binary patterns."""

    name = "lbp"
    description = "Local binary patterns."

    def _descriptor(self, picture: np.ndarray, points: np.ndarray) -> np.ndarray:
        return lbp_histograms(picture[16:-16, 16:-16], cells=6)


class Dense(Recipe):
    """Gradient histograms of the face with its pose taken out, its outline and its shape.

    The factors give the parts similar spreads between people.
    """

    name = "dense"
    description = "Gradient histograms and outlines of the aligned colour and depth."
    files: ClassVar[Mapping[str, str]] = {
        **Recipe.files,
        "models/outline_color.onnx": "944f4c70b2e8aa74708bf8058cb0d580",
        "models/outline_depth.onnx": "6b52ce392200bf96018da333c31aa3de",
        "models/shape.onnx": "8984fe2b58af6adc8aac7ba2b0dee423",
    }
    mix = Mix(
        color=(0.3, 2.5, 0.5, 0, 10),
        depth=(0.3, 3, 0.3),
        across=(0.25, 0, 0.25),
        spectra=(1, 3, 0, 0, 6),
    )
    knows_population = True
    n_outline = cross_modal.OUTLINE_SIZE

    def color(self, frame: Frame, face: Face) -> np.ndarray:
        assert frame.color is not None and face.mesh is not None
        return self._color(*alignment.face_crop(frame.color, face.mesh))

    def depth(self, frame: Frame, face: Face) -> np.ndarray:
        assert frame.depth_mm is not None and face.camera is not None and face.pose is not None
        return self._depth(alignment.frontal_depth(frame.depth_mm, face.camera, face.pose))

    def _color(self, crop: np.ndarray, points: np.ndarray) -> np.ndarray:
        texture, picture = alignment.texture(crop, points), alignment.frontal_color(crop, points)
        warped = cv2.cvtColor(texture.image, cv2.COLOR_RGB2GRAY)
        inner = gradient_histograms(warped, texture.weight, (4, 8), floor=3)
        return np.concatenate([inner, self.of_picture(picture)])

    def _depth(self, surface: alignment.Aligned) -> np.ndarray:
        return self.of_surface(surface)

    @staticmethod
    def of_picture(picture: alignment.Aligned) -> np.ndarray:
        """The histograms on the face grid and the outline, which end `dense`'s colour vector."""
        grey, weight = cv2.cvtColor(picture.image, cv2.COLOR_RGB2GRAY), picture.weight
        histograms = gradient_histograms(grey, _oval(100, 125) * weight, GRID_CELLS, floor=3)
        return np.concatenate([histograms * 0.6, cross_modal.color_outline(picture) / 80])

    @staticmethod
    def of_surface(surface: alignment.Aligned) -> np.ndarray:
        """The shape, two sets of histograms and the outline: `dense`'s depth vector."""
        weight = _oval(92, 115) * (0.1 + surface.weight)
        offset = cv2.GaussianBlur(surface.image - mean_face().surface_mm, (0, 0), 1.3)
        parts = [
            shape_measures(surface) / 13,
            gradient_histograms(offset, weight, GRID_CELLS, floor=0.3),
            gradient_histograms(cross_modal.relief(surface), weight, GRID_CELLS, floor=1),
            cross_modal.depth_outline(surface) / 40,
        ]
        return np.concatenate(parts)


@cache
def _oval(half_width_mm: float, half_height_mm: float) -> np.ndarray:
    """On the face grid: 1 inside, falling to 0 over the outer fifth."""
    x, y = FACE_GRID.coordinates_mm()
    return np.clip((1 - np.hypot(x / half_width_mm, y / half_height_mm)) * 5, 0, 1)


class Deep(Dense):
    """`dense`, and dlib's face embedding of the colour and of a portrait drawn from the depth."""

    name = "deep"
    description = "Dense features and a face embedding: the most accurate."
    files: ClassVar[Mapping[str, str]] = {
        **Dense.files,
        "models/portrait.onnx": "146031c610d468e2682295aff0bbc797",
    }
    mix = Mix(
        color=(0.2, 0.5, 0, 0, 5.5, 14),
        depth=(0.2, 2, 0.2, 0.4),
        across=(0.1, 0, 0.2, 0.3),
        spectra=(1, 2.5, 0.5, 2, 5, 6),
    )
    is_installed = staticmethod(embedding.embedding_installed)  # its installer checks its hash
    n_embedding = embedding.DIMENSIONS
    # Where the embedding expects these mesh points: the eye corners and the base of the nose.
    ANCHORS = np.array([263, 362, 33, 133, 2])
    PLACES = np.array([(112, 48), (89, 48), (35, 47), (59, 48), (75, 86)], float)

    def __init__(self) -> None:
        self._embedding = embedding.Embedding()

    def _color(self, crop: np.ndarray, points: np.ndarray) -> np.ndarray:
        return np.concatenate([super()._color(crop, points), self._embed(crop, points)])

    def _depth(self, surface: alignment.Aligned) -> np.ndarray:
        portrait, points = cross_modal.portrait(surface), FACE_GRID.to_cells(mean_face().mesh_mm)
        return np.concatenate([super()._depth(surface), self._embed(portrait, points) / 2])

    def _embed(self, picture: np.ndarray, points: np.ndarray) -> np.ndarray:
        return self._embedding.embed(self.chip(picture, points)[None])[0]

    @classmethod
    def chip(cls, picture: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The embedding's input, from a picture and the mesh on it."""
        return alignment.chip(picture, points[cls.ANCHORS, :2], cls.PLACES, embedding.CHIP_SIZE)[0]


_BY_NAME: dict[str, type[Recipe]] = {recipe.name: recipe for recipe in (Sift, Lbp, Dense, Deep)}
RECIPES = tuple(_BY_NAME)


def recipe_type(name: str) -> type[Recipe]:
    if name not in _BY_NAME:
        raise InputError(
            f"There are no features called {name!r}; choose from {', '.join(RECIPES)}."
        )
    return _BY_NAME[name]


def make_recipe(name: str) -> Recipe:
    return recipe_type(name)()
