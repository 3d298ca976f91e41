"""A trained model: it turns a face into a template, and says how two templates are scored."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.face.features.recipes import Features, Recipe
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.learning.s2cdl import Coder
from rgbd_app.model.calibration import Calibration
from rgbd_app.model.encoder import Encoder, coder_arrays
from rgbd_app.model.population import shared_conditions
from rgbd_app.model.template import Pairing, Template, Term
from rgbd_app.model.training_settings import BLOCKS

MODALITY_KEYS = {Use.RGB: "color", Use.DEPTH: "depth", Use.IR: "infrared"}  # in a model file


class Codes(NamedTuple):
    """A face's sparse codes: the paper's Λi, Λz and Λc.

    Λc is the mean of TΛ over the modalities that the face has. For a face in infrared, `color`
    holds the infrared's code.
    """

    color: np.ndarray | None
    depth: np.ndarray | None
    canonical: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A trained model, which makes templates of faces and scores one against another.

    recipe: how the features of a face are computed.
    encoders: for each modality, what turns its features into its part of a template.
    canonical: S²CDL's dictionary of canonical faces.
    weights: for each pairing, the weight of each term. They sum to 1, so a score is a weighted mean
        of cosines.
    calibration: for each pairing, the score statistics that its thresholds come from.
    info: a record of the training, with its data sets, settings and objective.
    """

    name: str
    recipe: Recipe
    encoders: dict[Use, Encoder]
    canonical: Coder
    weights: dict[Pairing, dict[Term, float]]
    calibration: Calibration
    info: dict[str, Any]

    @property
    def color(self) -> Coder:
        return self.encoders[Use.RGB].coder

    @property
    def depth(self) -> Coder:
        return self.encoders[Use.DEPTH].coder

    @property
    def blocks(self) -> list[str]:
        """The names of the blocks that at least one pairing is scored by."""
        scored = {term.block for terms in self.weights.values() for term in terms}
        return [name for name in BLOCKS if name in scored]

    def compares(self, enrolled: Use, probe: Use) -> bool:
        """Whether the pairing has a block to be scored by. A choice of blocks may leave it none."""
        return bool(self.weights[Pairing(enrolled, probe)])

    @property
    def knows_other_cameras(self) -> bool:
        """Whether it scores by a block that was learnt from more than its training people."""
        terms = self.weights[Pairing(Use.RGB, Use.RGB)]
        return any(
            weight for term, weight in terms.items() if term.block in ("texture", "embedding")
        )

    @property
    def knows_infrared(self) -> bool:
        return Use.IR in self.encoders

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a template depends on.

        The recipe is hashed by its name. Its files are hashed only if they differ from the released
        ones.
        """
        digest = hashlib.sha256(json.dumps(self.recipe.name).encode())
        if (embedding := self.recipe.embedding) and not embedding.source:
            digest.update(f"{embedding.sha256} {embedding.input}".encode())
        for array in self.arrays().values():
            digest.update(np.ascontiguousarray(array, "<f4").data)
        for altered in self.recipe.altered_files().values():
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
        """Return a new face finder that uses only the modalities that the model was trained on."""
        return FaceFinder(prefers_depth=not self.knows_infrared)

    def encode(self, frame: Frame, face: Face) -> Template:
        return self.template(self.recipe.describe(frame, face))

    def template(self, features: Features) -> Template:
        parts = [self.encoder(part).vector(features.of(part)) for part in features.use.parts]
        return Template(features.use, np.concatenate(parts, axis=-1))

    def codes(self, frame: Frame, face: Face) -> Codes:
        """The sparse codes behind a face's template, for inspection."""
        features = self.recipe.describe(frame, face)
        codes, canonical = {}, []
        for part in features.use.parts:
            encoder = self.encoder(part)
            codes[part] = encoder.coder.codes(encoder.reduced(features.of(part)))
            canonical.append(encoder.coder.transform @ codes[part])
        picture = codes.get(Use.RGB, codes.get(Use.IR))
        return Codes(picture, codes.get(Use.DEPTH), np.mean(canonical, axis=0))

    def only(self, template: Template, use: Use) -> Template | None:
        """Return the part of `template` for the modalities in `use`, or None if it lacks one."""
        if template.in_infrared and use.has_infrared:
            template = template.in_infrared
        parts = self._split(template)
        if not set(use.parts) <= set(parts):
            return None
        return Template(use, np.concatenate([parts[part] for part in use.parts], axis=-1))

    def query(self, probe: Template, enrolled: Use) -> np.ndarray:
        """Return the vector that scores `probe` by a dot product with an enrolled template.

        `enrolled` gives the modalities of that template.
        """
        size = sum(self.encoder(part).size for part in enrolled.parts)
        query = Template(enrolled, np.zeros((*probe.vector.shape[:-1], size), np.float32))
        for term, weight in self.weights[Pairing(enrolled, probe.use)].items():
            theirs = self.block(probe, term.probe, term.block)
            self.block(query, term.gallery, term.block)[...] += weight * theirs
        return query.vector

    def cosines(self, enrolled: Template, probe: Template, terms: Sequence[Term]) -> np.ndarray:
        """Return each term's cosine.

        The shape is (n_enrolled, n_probes, n_terms) for stacked templates, and (n_terms,) for
        single ones.
        """
        each = [
            self.block(enrolled, gallery, block) @ self.block(probe, probed, block).T
            for gallery, probed, block in terms
        ]
        return np.stack(each, axis=-1) if each else np.empty(0)

    def parts(self, enrolled: Template, probe: Template) -> dict[str, float]:
        """Split a score into what each block of each enrolled modality adds to it."""
        weights = {t: w for t, w in self.weights[Pairing(enrolled.use, probe.use)].items() if w}
        parts: dict[str, float] = {}
        for term, cosine in zip(weights, self.cosines(enrolled, probe, list(weights)), strict=True):
            name = f"{term.gallery.label} {term.block}"
            parts[name] = parts.get(name, 0) + weights[term] * float(cosine)
        return parts

    def shared_conditions(self, enrolled: Template, probe: Template) -> np.ndarray | None:
        """Measure how far two pictures share an unusual camera or setting.

        Return None unless both are colour or both infrared, and the model has a texture block.
        """
        picture = enrolled.use.picture
        if not (picture and picture is probe.use.picture and self.encoder(picture).texture):
            return None
        return shared_conditions(*(self.block(t, picture, "conditions") for t in (enrolled, probe)))

    def block(self, template: Template, part: Use, name: str) -> np.ndarray:
        """A view of one block of one modality."""
        return self._split(template)[part][..., self.encoder(part).places[name]]

    def encoder(self, part: Use) -> Encoder:
        """Return a modality's encoder. Without one for infrared, the colour's is used for it."""
        return self.encoders.get(part) or self.encoders[Use.RGB]

    def _split(self, template: Template) -> dict[Use, np.ndarray]:
        first, *depth = template.use.parts
        size = self.encoder(first).size
        return {first: template.vector[..., :size]} | dict.fromkeys(
            depth, template.vector[..., size:]
        )
