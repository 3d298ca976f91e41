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
from rgbd_app.model.population import shared_by_circumstance
from rgbd_app.model.template import Pairing, Template

MODALITY_KEYS = {Use.RGB: "color", Use.DEPTH: "depth", Use.IR: "infrared"}  # in a model file


class Codes(NamedTuple):
    """Λi, Λz and Λc. Λc is the mean of TΛ over the modalities that the face has.

    Infrared's code takes the colour's place.
    """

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
    encoders: dict[Use, Encoder]
    canonical: Coder
    weights: dict[Pairing, np.ndarray]
    calibration: Calibration
    info: dict[str, Any]

    @property
    def color(self) -> Coder:
        return self.encoders[Use.RGB].coder

    @property
    def depth(self) -> Coder:
        return self.encoders[Use.DEPTH].coder

    @property
    def knows_population(self) -> bool:
        return self.encoders[Use.RGB].texture is not None

    @property
    def knows_infrared(self) -> bool:
        return Use.IR in self.encoders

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
        return coder_arrays(self.canonical, "canonical") | {
            f"{name}.{key}": array
            for use, name in MODALITY_KEYS.items()
            if use in self.encoders
            for key, array in self.encoders[use].arrays().items()
        }

    def finder(self) -> FaceFinder:
        """A new one of the kind that the model's faces were found with."""
        return recipe_type(self.recipe).finder(prefers_depth=not self.knows_infrared)

    def encode(self, frame: Frame, face: Face) -> Template:
        return self.template(self._describer.describe(frame, face))

    def template(self, features: Features) -> Template:
        parts = [self._encoder(part).vector(features.of(part)) for part in features.use.parts]
        return Template(features.use, np.concatenate(parts, axis=-1))

    def codes(self, frame: Frame, face: Face) -> Codes:
        """The sparse codes behind a face's template, for inspection."""
        features = self._describer.describe(frame, face)
        codes, canonical = {}, []
        for part in features.use.parts:
            encoder = self._encoder(part)
            codes[part] = encoder.coder.codes(encoder.reduced(features.of(part)))
            canonical.append(encoder.coder.transform @ codes[part])
        picture = codes.get(Use.RGB, codes.get(Use.IR))
        return Codes(picture, codes.get(Use.DEPTH), np.mean(canonical, axis=0))

    def only(self, template: Template, use: Use) -> Template | None:
        """What `template` holds of `use`, or None if it lacks some of that."""
        if template.in_infrared and use.has_infrared:
            template = template.in_infrared
        parts = self._split(template)
        if not set(use.parts) <= set(parts):
            return None
        return Template(use, np.concatenate([parts[part] for part in use.parts], axis=-1))

    def query(self, probe: Template, enrolled: Use) -> np.ndarray:
        """The vector whose dot product with a template of use `enrolled` is their score."""
        weights, given = self.weights[Pairing(enrolled, probe.use)], self._split(probe)
        parts = []
        for part, by_probe in zip(enrolled.parts, weights, strict=True):
            encoder = self._encoder(part)
            parts.append(np.zeros((*probe.vector.shape[:-1], encoder.size), np.float32))
            for (other, vector), by_block in zip(given.items(), by_probe, strict=True):
                theirs = self._encoder(other).places
                for block in np.flatnonzero(by_block):
                    parts[-1][..., encoder.places[block]] += (
                        by_block[block] * vector[..., theirs[block]]
                    )
        return np.concatenate(parts, axis=-1)

    def parts(self, enrolled: Template, probe: Template) -> dict[str, float]:
        """A score as a sum: what each block of the enrolled modalities adds to it."""
        products = Template(enrolled.use, enrolled.vector * self.query(probe, enrolled.use))
        return {
            f"{part.label} {block}": float(numbers[place].sum())
            for part, numbers in self._split(products).items()
            for block, place in zip(BLOCKS, self._encoder(part).places, strict=True)
            if numbers[place].any()
        }

    def strangeness(self, enrolled: Template, probe: Template) -> np.ndarray:
        """How much of their score may come from an unusual camera or setting that they share."""
        encoder = self._encoder(Use.RGB)
        if not (enrolled.use.picture and probe.use.picture and encoder.texture):
            return np.zeros(())
        weights = dict(
            zip(BLOCKS, self.weights[Pairing(enrolled.use, probe.use)][0, 0], strict=True)
        )
        place = np.s_[..., encoder.places[-1].stop : encoder.size]
        share = weights["code"] + weights["detail"] + weights["texture"]
        return shared_by_circumstance(enrolled.vector[place], probe.vector[place], share)

    @cached_property
    def _describer(self) -> Recipe:
        return make_recipe(self.recipe)

    def _encoder(self, part: Use) -> Encoder:
        """A model that was trained without infrared takes it for a grey photograph."""
        return self.encoders.get(part) or self.encoders[Use.RGB]

    def _split(self, template: Template) -> dict[Use, np.ndarray]:
        first, *depth = template.use.parts
        size = self._encoder(first).size
        return {first: template.vector[..., :size]} | dict.fromkeys(
            depth, template.vector[..., size:]
        )
