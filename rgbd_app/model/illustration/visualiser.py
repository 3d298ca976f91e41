"""Atoms, rebuilt faces and predictions as pictures.

Features cannot be turned back into pixels, so a ridge regression over the examples takes canonical
codes to pictures. The three dictionaries go by `Use.RGB`, `Use.DEPTH` and, for the canonical one,
`Use.RGBD`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgbd_app.imaging.frame import Use
from rgbd_app.learning.arrays import class_means, ridge, squared_norm, unit_rows
from rgbd_app.model.illustration.drawing import face_mask
from rgbd_app.model.illustration.examples import SENSED, Example
from rgbd_app.model.model import Model

SPARSITY_STEPS = 100
_PENALTY, _PREDICTING_PENALTY = 0.3, 3.0  # times the codes' mean energy along one direction


class Regression:
    """From codes to pictures. `metric` is the Gram matrix of the atoms that the codes weigh."""

    def __init__(
        self, codes: np.ndarray, pictures: np.ndarray, metric: np.ndarray, penalty: float
    ) -> None:
        variances, axes = np.linalg.eigh(metric)
        self._root = axes * np.sqrt(variances.clip(0))
        self._centre, self.mean = codes.mean(axis=0), pictures.mean(axis=0)
        inputs = (codes - self._centre) @ self._root
        energy = max(squared_norm(inputs), 1e-12)
        self._usual_length = np.sqrt(energy / len(inputs))
        shares = ridge(inputs, np.eye(len(inputs)), penalty * energy / min(inputs.shape))
        self._slopes = np.tensordot(shares.T.astype(np.float32), pictures - self.mean, 1)

    def __call__(self, code: np.ndarray) -> np.ndarray:
        return self._picture((code - self._centre) @ self._root)

    def along(self, direction: np.ndarray) -> np.ndarray:
        """The mean face, moved in the direction of a code as far as a usual face lies."""
        return self._picture(self._usual_length * unit_rows(direction @ self._root))

    def _picture(self, inputs: np.ndarray) -> np.ndarray:
        return self.mean + np.tensordot(inputs.astype(np.float32), self._slopes, 1)


class Rebuilt(NamedTuple):
    """A face's code under one sparsity weight, and the share of its features' energy left over.

    newest: the atom in use that came into use last, as the weight fell.
    """

    alpha: float
    code: np.ndarray
    error: float
    newest: int | None


class Prediction(NamedTuple):
    """The errors are root mean squares over the face: the picture's, and the mean face's."""

    picture: np.ndarray
    mean: np.ndarray
    error: float
    error_of_mean: float


class CodeMap(NamedTuple):
    """`places` is (2, n_people, 2): colour and then depth, on the codes' two principal axes.

    matched: for how many people the depth nearest to their colour, on all axes, is their own.
    """

    people: list[str]
    places: np.ndarray
    matched: int


class ModelVisualiser:
    """A model and the examples that illustrate it. A face is an index into `examples`."""

    def __init__(self, model: Model, examples: Sequence[Example], origin: str = "") -> None:
        self.model, self.examples, self.origin = model, examples, origin
        self.people = np.array([each.person for each in examples])
        self.coders = {Use.RGB: model.color, Use.DEPTH: model.depth, Use.RGBD: model.canonical}
        self.n_atoms = len(model.canonical.dictionary)
        self.codes = {
            use: self.coders[use].codes([each.features[use] for each in examples]) for use in SENSED
        }
        self._canonical = {use: self.codes[use] @ self.coders[use].transform.T for use in SENSED}
        self.codes[Use.RGBD] = self._canonical[Use.RGBD] = np.mean([*self._canonical.values()], 0)
        everyone = np.arange(len(examples))
        self._drawn = {use: self._fit(use, use, everyone, _PENALTY) for use in self.coders}

    def atom(self, dictionary: Use, atom: int, shown_as: Use, sign: int = 1) -> np.ndarray:
        """An atom of one dictionary, taken through T to the pictures of any of the three."""
        return self._drawn[shown_as].along(sign * self.coders[dictionary].transform[:, atom])

    def users(self, dictionary: Use, atom: int, sign: int = 1) -> list[int]:
        """Each person's face with the most of the atom, with that sign. The heaviest is first."""
        weights, faces = sign * self.codes[dictionary][:, atom], dict[str, int]()
        for face in np.argsort(-weights)[: np.count_nonzero(weights > 0)]:
            faces.setdefault(self.people[face], int(face))
        return list(faces.values())

    def sparsity_path(self, face: int, use: Use) -> list[Rebuilt]:
        """From the weight that leaves no atom down to the model's own."""
        coder = self.coders[use]
        # A reduction may also have directions for other blocks, which no atom has.
        features = self.examples[face].features[use] * coder.dictionary.any(axis=0)
        heaviest = max(2.001 * np.abs(coder.dictionary @ features).max(), coder.alpha)
        path, in_use = [], list[int]()
        shares = np.linspace(1, 0, SPARSITY_STEPS) ** 1.5  # atoms come faster as the weight falls
        for alpha in coder.alpha + (heaviest - coder.alpha) * shares:
            code = replace(coder, alpha=float(alpha)).codes(features)
            left = squared_norm(features - code @ coder.dictionary) / squared_norm(features)
            added = [int(atom) for atom in np.flatnonzero(code) if atom not in in_use]
            in_use = [atom for atom in in_use if code[atom]] + added
            path.append(Rebuilt(float(alpha), code, left, in_use[-1] if in_use else None))
        return path

    def rebuilt(self, code: np.ndarray, use: Use) -> np.ndarray:
        return self._drawn[use](self.coders[use].transform @ code)

    def predict(self, face: int, given: Use, wanted: Use) -> Prediction:
        """One modality from the other's code, by a regression that never saw this person."""
        others = np.flatnonzero(self.people != self.people[face])
        regression = self._fit(given, wanted, others, _PREDICTING_PENALTY)
        picture, true = regression(self._canonical[given][face]), self.examples[face].pictures
        errors = (
            float(np.sqrt(np.square(each - true[wanted])[face_mask() == 1].mean()))
            for each in (picture, regression.mean)
        )
        return Prediction(picture, regression.mean, *errors)

    def outline(self, face: int, use: Use) -> np.ndarray:
        """How a face's outline differs from the examples' mean."""
        outlines = np.array([each.outlines[use] for each in self.examples])
        return outlines[face] - outlines.mean(axis=0)

    def code_map(self) -> CodeMap:
        """Of each person's mean code, as the model compares codes."""
        blocks = [self.model.encoder(use).metric(self._canonical[use]) for use in SENSED]
        means = unit_rows(np.array([class_means(each, self.people)[0] for each in blocks]))
        nearest = (means[0] @ means[1].T).argmax(axis=1)
        centred = means - means.mean(axis=1, keepdims=True)
        axes = np.linalg.svd(np.vstack(list(centred)), full_matrices=False)[2]
        places = np.pad(centred @ axes[:2].T, [(0, 0), (0, 0), (0, 1)])[..., :2]
        matched = np.count_nonzero(nearest == np.arange(len(nearest)))
        return CodeMap(np.unique(self.people).tolist(), places, int(matched))

    def _fit(self, given: Use, wanted: Use, faces: np.ndarray, penalty: float) -> Regression:
        pictures = np.array([self.examples[face].pictures[wanted] for face in faces], np.float32)
        atoms = self.model.canonical.dictionary.astype(float)
        return Regression(self._canonical[given][faces], pictures, atoms @ atoms.T, penalty)
