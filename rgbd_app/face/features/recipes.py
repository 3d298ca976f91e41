"""Feature recipes: how a found face becomes one vector per modality."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import ClassVar

import cv2
import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.face import FIDUCIALS, Face
from rgbd_app.face.features import alignment, cross_modal
from rgbd_app.face.features.descriptors import gradient_histograms, lbp_histograms, sift_at
from rgbd_app.face.features.embedding import EMBEDDINGS_BY_NAME, Embedding
from rgbd_app.face.features.embedding_network import embed_face
from rgbd_app.face.features.recipe import Features, Recipe
from rgbd_app.face.features.shape import shape_measures
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.imaging.frame import Frame

__all__ = ["RECIPES", "Features", "Recipe", "recipe_named", "recipe_with"]

GRID_CELLS = (5, 10)  # the sides of the histograms' cells on the face grid


class _PaperRecipe(Recipe):
    """The paper's features: one descriptor on an upright grey image of the colour or the depth."""

    SIDE = 128
    PIXEL_MM = 1.5
    RANGE_MM = (-50.0, 100.0)  # the distances from the face's origin that are white and black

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

    def _descriptor(self, picture: np.ndarray, points: np.ndarray) -> np.ndarray:
        return sift_at(picture, points, size_px=6)  # OpenCV's size is twice the paper's scale of 3


class Lbp(_PaperRecipe):
    """The paper's other features: histograms of local binary patterns."""

    def _descriptor(self, picture: np.ndarray, points: np.ndarray) -> np.ndarray:
        return lbp_histograms(picture[16:-16, 16:-16], cells=6)


class Dense(Recipe):
    """Gradient histograms of the frontal face, with its outline and its shape.

    If the recipe has an embedding, that describes the picture, and a portrait that is made from the
    depth. The constant factors give the parts similar spreads between people.
    """

    files: ClassVar[Mapping[str, str]] = {
        **Recipe.files,
        "models/outline_color.onnx": "944f4c70b2e8aa74708bf8058cb0d580",
        "models/outline_depth.onnx": "6b52ce392200bf96018da333c31aa3de",
        "models/shape.onnx": "8984fe2b58af6adc8aac7ba2b0dee423",
    }
    n_outline = cross_modal.OUTLINE_SIZE
    has_texture = True

    def color(self, frame: Frame, face: Face) -> np.ndarray:
        assert frame.color is not None and face.mesh is not None
        crop, points = alignment.face_crop(frame.color, face.mesh)
        texture, picture = alignment.texture(crop, points), alignment.frontal_color(crop, points)
        warped = cv2.cvtColor(texture.image, cv2.COLOR_RGB2GRAY)
        parts = [
            gradient_histograms(warped, texture.weight, (4, 8), floor=3),
            self.of_picture(picture),
        ]
        if self.embedding:
            parts.append(embed_face(self.embedding, crop, points))
        return np.concatenate(parts)

    def depth(self, frame: Frame, face: Face) -> np.ndarray:
        assert frame.depth_mm is not None and face.camera is not None and face.pose is not None
        surface = alignment.frontal_depth(frame.depth_mm, face.camera, face.pose)
        parts = [self.of_surface(surface)]
        if self.embedding:
            points = FACE_GRID.to_cells(mean_face().mesh_mm)
            parts.append(embed_face(self.embedding, cross_modal.portrait(surface), points) / 2)
        return np.concatenate(parts)

    @staticmethod
    def of_picture(picture: alignment.Aligned) -> np.ndarray:
        """Return the end of `dense`'s colour vector: the face grid's histograms and the outline."""
        grey, weight = cv2.cvtColor(picture.image, cv2.COLOR_RGB2GRAY), picture.weight
        histograms = gradient_histograms(grey, _oval(100, 125) * weight, GRID_CELLS, floor=3)
        return np.concatenate([histograms * 0.6, cross_modal.color_outline(picture) / 80])

    @staticmethod
    def of_surface(surface: alignment.Aligned) -> np.ndarray:
        """Return `dense`'s depth vector: the shape, two sets of histograms and the outline."""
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
    """Return a mask on the face grid that is 1 inside, and falls to 0 over the outer fifth."""
    x, y = FACE_GRID.coordinates_mm()
    return np.clip((1 - np.hypot(x / half_width_mm, y / half_height_mm)) * 5, 0, 1)


OWN_EMBEDDING = "own embedding"  # the name of any recipe that has a user's own network


def recipe_with(embedding: Embedding) -> Recipe:
    """Return the recipe of dense features and this embedding."""
    description = f"Dense features and {embedding.title}."
    return Dense(embedding.name or OWN_EMBEDDING, description, embedding)


RECIPES: dict[str, Recipe] = {
    recipe.name: recipe
    for recipe in (
        Sift("sift", "SIFT at nine landmarks, as in the paper."),
        Lbp("lbp", "Local binary patterns."),
        Dense("dense", "Gradient histograms and outlines of the aligned colour and depth."),
        *map(recipe_with, EMBEDDINGS_BY_NAME.values()),
    )
}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(
            f"There are no features called {name!r}; choose from {', '.join(RECIPES)}."
        )
    return RECIPES[name]
