"""A trained model: it turns a face into a template, and says how two templates are scored."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.face.features.recipes import Features, Recipe, make_recipe, recipe_type
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.learning.s2cdl import Coder
from rgbd_app.model.calibration import Calibration
from rgbd_app.model.encoder import BLOCKS, Encoder, coder_arrays
from rgbd_app.model.template import Pairing, Template


class Codes(NamedTuple):
    """Λi, Λz and Λc. Λc is the mean of TΛ over the modalities that the face has."""

    color: np.ndarray | None
    depth: np.ndarray | None
    canonical: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """`weights[pairing]` is (gallery's modalities, probe's modalities, blocks) and sums to 1, so
    a score is a weighted mean of cosines. `info` holds the training sets, settings and objective.
    """

    name: str
    recipe: str
    color_encoder: Encoder
    depth_encoder: Encoder
    canonical: Coder
    weights: dict[Pairing, np.ndarray]
    calibration: Calibration
    info: dict[str, Any]

    @property
    def color(self) -> Coder:
        return self.color_encoder.coder

    @property
    def depth(self) -> Coder:
        return self.depth_encoder.coder

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a template depends on.

        The recipe's name stands for its files as released.
        """
        digest = hashlib.sha256(json.dumps(self.recipe).encode())
        for array in self.arrays().values():
            digest.update(np.ascontiguousarray(array, "<f4").data)
        for altered in recipe_type(self.recipe).altered_files().values():
            digest.update(altered.encode())
        return digest.hexdigest()

    def arrays(self) -> dict[str, np.ndarray]:
        """Every learned array, by a name such as "color.reduce.mean"."""
        encoders = {"color": self.color_encoder, "depth": self.depth_encoder}
        return coder_arrays(self.canonical, "canonical") | {
            f"{modality}.{key}": array
            for modality, encoder in encoders.items()
            for key, array in encoder.arrays().items()
        }

    def finder(self) -> FaceFinder:
        """A new one of the kind that the model's faces were found with."""
        return recipe_type(self.recipe).finder()

    def encode(self, frame: Frame, face: Face) -> Template:
        return self.template(self._describer.describe(frame, face))

    def template(self, features: Features) -> Template:
        blocks = [
            b for encoder, vector in self._with_encoders(features) for b in encoder.blocks(vector)
        ]
        return Template(features.use, np.concatenate(blocks, dtype=np.float32))

    def codes(self, frame: Frame, face: Face) -> Codes:
        """The sparse codes behind a face's template, for inspection."""
        present = self._with_encoders(self._describer.describe(frame, face))
        codes = {each: each.coder.codes(each.reduce(vector)) for each, vector in present}
        canonical = np.mean([each.coder.transform @ code for each, code in codes.items()], axis=0)
        return Codes(codes.get(self.color_encoder), codes.get(self.depth_encoder), canonical)

    def query(self, probe: Template, enrolled: Use) -> np.ndarray:
        """The vector whose dot product with a template of use `enrolled` is their score."""
        weights = self.weights[Pairing(enrolled, probe.use)]
        per_number = np.repeat(weights, self.color_encoder.block_sizes, axis=-1)
        parts = probe.vector.reshape(weights.shape[1], -1)
        return (per_number * parts).sum(axis=1).ravel().astype(np.float32)

    def parts(self, enrolled: Template, probe: Template) -> dict[str, float]:
        """A score as a sum: what each block of the enrolled modalities adds to it."""
        products = enrolled.vector * self.query(probe, enrolled.use)
        uses = [Use.RGB, Use.DEPTH] if enrolled.use is Use.RGBD else [enrolled.use]
        ends = np.cumsum(self.color_encoder.block_sizes)[:-1]
        return {
            f"{use.label} {block}": float(numbers.sum())
            for use, part in zip(uses, np.split(products, len(uses)), strict=True)
            for block, numbers in zip(BLOCKS, np.split(part, ends), strict=True)
            if numbers.any()
        }

    @cached_property
    def _describer(self) -> Recipe:
        return make_recipe(self.recipe)

    def _with_encoders(self, features: Features) -> list[tuple[Encoder, np.ndarray]]:
        both = (self.color_encoder, features.color), (self.depth_encoder, features.depth)
        return [(encoder, vector) for encoder, vector in both if vector is not None]
