"""Pictures of a model's atoms, of reconstructed faces, and of cross-modal predictions.

Features cannot be turned back into pixels, so a ridge regression from canonical codes to pictures
is fitted on example faces. `Use.RGB` and `Use.DEPTH` name the colour and depth dictionaries, and
`Use.RGBD` names the canonical one.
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
    """A ridge regression from codes to pictures. `metric` is the Gram matrix of the atoms."""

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
        """Return the mean face, moved along a code by a typical face's distance from the mean."""
        return self._picture(self._usual_length * unit_rows(direction @ self._root))

    def _picture(self, inputs: np.ndarray) -> np.ndarray:
        return self.mean + np.tensordot(inputs.astype(np.float32), self._slopes, 1)


class Rebuilt(NamedTuple):
    """A face's code under one sparsity weight, `alpha`.

    error: the share of the features' energy that the code does not reconstruct.
    newest: of the atoms in use, the one that was added last as the weight fell.
    """

    alpha: float
    code: np.ndarray
    error: float
    newest: int | None


class Prediction(NamedTuple):
    """One modality's picture as predicted from the other, and the mean face for comparison.

    error, error_of_mean: their root mean square differences from the true picture.
    """

    picture: np.ndarray
    mean: np.ndarray
    error: float
    error_of_mean: float


class CodeMap(NamedTuple):
    """A two-dimensional map of each person's colour code and depth code.

    places: (2, n_people, 2), colour and then depth, on the codes' first two principal axes.
    matched: the number of people whose colour code is nearest to their own depth code, on all axes.
    """

    people: list[str]
    places: np.ndarray
    matched: int


class ModelVisualiser:
    """Draws what a model has learnt, using example faces.

    A `face` argument is an index into `examples`. `origin` tells the user where they came from.
    """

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
        self._regressions = {use: self._fit(use, use, everyone, _PENALTY) for use in self.coders}

    def atom(self, dictionary: Use, atom: int, shown_as: Use, sign: int = 1) -> np.ndarray:
        """Draw an atom of `dictionary` as the kind of picture that `shown_as` names."""
        return self._regressions[shown_as].along(sign * self.coders[dictionary].transform[:, atom])

    def users(self, dictionary: Use, atom: int, sign: int = 1) -> list[int]:
        """Return each person's face that uses the atom most with this sign, strongest first."""
        weights, faces = sign * self.codes[dictionary][:, atom], dict[str, int]()
        for face in np.argsort(-weights)[: np.count_nonzero(weights > 0)]:
            faces.setdefault(self.people[face], int(face))
        return list(faces.values())

    def sparsity_path(self, face: int, use: Use) -> list[Rebuilt]:
        """Code a face with falling sparsity weights, from no atom down to the model's weight."""
        coder = self.coders[use]
        # A reduction may also have directions for other blocks, which no atom has.
        features = self.examples[face].features[use] * coder.dictionary.any(axis=0)
        heaviest = max(2.001 * np.abs(coder.dictionary @ features).max(), coder.alpha)
        path, in_use = [], list[int]()
        shares = np.linspace(1, 0, SPARSITY_STEPS) ** 1.5  # atoms come faster as the weight falls
        for alpha in coder.alpha + (heaviest - coder.alpha) * shares:
            code = replace(coder, alpha=float(alpha)).codes(features)
            error = squared_norm(features - code @ coder.dictionary) / squared_norm(features)
            added = [int(atom) for atom in np.flatnonzero(code) if atom not in in_use]
            in_use = [atom for atom in in_use if code[atom]] + added
            path.append(Rebuilt(float(alpha), code, error, in_use[-1] if in_use else None))
        return path

    def rebuilt(self, code: np.ndarray, use: Use) -> np.ndarray:
        return self._regressions[use](self.coders[use].transform @ code)

    def predict(self, face: int, given: Use, wanted: Use) -> Prediction:
        """Predict one modality from the other's code, by a regression on the other people."""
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
        """Map each person's mean code, under the metric by which the model compares codes."""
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
