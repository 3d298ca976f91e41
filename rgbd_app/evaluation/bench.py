"""Fits methods to one set of training people, and scores them on other people."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from rgbd_app.evaluation.reduction import fit_pca
from rgbd_app.evaluation.splits import Round, default_round, rows_by_person
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.matching import (
    FittedMethod,
    Method,
    Modality,
    PairedFeatures,
    Setting,
    with_metric,
)
from rgbd_app.model import training_set
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.template import Pairing
from rgbd_app.progress import Progress

N_FOLDS = 3
_MOST_TUNING_CAPTURES = 14  # of one person: more of them slow tuning and tell it little
_MODALITY: dict[Use, Modality] = {Use.RGB: "color", Use.DEPTH: "depth"}
_METRIC = "metric_regularization"


class Bench:
    """`training` is fitted on; rounds index `test`, which is only ever transformed.

    The canonical target is the relit face, and unless `relit_only` the depth of that face too.
    """

    def __init__(
        self,
        training: Sequence[Extracted],
        test: Sequence[Extracted],
        seed: int,
        *,
        relit_only: bool,
    ) -> None:
        data = training_set.TrainingSet.of(training)
        color, depth = fit_pca(data.color, seed), fit_pca(data.depth, seed)
        targets = [color(data.relit)] if relit_only else [color(data.relit), depth(data.shape)]
        canonical = np.hstack(targets) / np.sqrt(len(targets))
        self._training = PairedFeatures(
            color(data.color), depth(data.depth), canonical, data.people
        )
        self._seed, self._labels = seed, [each.labels for each in test]
        self._fitted: dict[
            object, tuple[FittedMethod, dict[Use, np.ndarray], dict[Use, np.ndarray]]
        ] = {}

        colors = [each.rgb and each.rgb.color for each in test]
        depths = [each.depth and each.depth.depth for each in test]
        self._found, self._test = {}, {}
        for use, reduce, vectors, blank in (
            (Use.RGB, color, colors, data.color[0]),
            (Use.DEPTH, depth, depths, data.depth[0]),
        ):
            self._found[use] = np.array([vector is not None for vector in vectors])
            self._test[use] = reduce(np.array([blank if v is None else v for v in vectors]))

    def scores(
        self, method: Method, setting: Setting, pairing: Pairing, round_: Round
    ) -> np.ndarray:
        """(probes, gallery captures), and −∞ where a face is missing."""
        fitted, training, test = self._fit(method, setting)
        if _METRIC in setting:
            mapped = [training[use] for use in dict.fromkeys(pairing)]
            fitted = with_metric(fitted, mapped, self._training.people, setting[_METRIC])
        probes, gallery = np.array(round_.probes), np.array(round_.gallery)
        rows, columns = self._found[pairing.probe][probes], self._found[pairing.gallery][gallery]
        scores = np.full((len(probes), len(gallery)), -np.inf)
        if rows.any() and columns.any():
            scores[np.ix_(rows, columns)] = fitted.compare(
                test[pairing.probe][probes[rows]],
                test[pairing.gallery][gallery[columns]],
                _MODALITY[pairing.gallery],
            )
        return scores

    def merit(self, method: Method, setting: Setting, pairing: Pairing) -> float:
        """The sum of 1 / rank over the default round: like rank-1, with fewer ties."""
        round_ = default_round(self._labels)
        trial = round_.trial(self._labels, self.scores(method, setting, pairing, round_))
        return float((1 / trial.ranks).sum())

    def _fit(
        self, method: Method, setting: Setting
    ) -> tuple[FittedMethod, dict[Use, np.ndarray], dict[Use, np.ndarray]]:
        """The fitted method, and the training and the test samples as it maps them."""
        own = {name: value for name, value in setting.items() if name != _METRIC}
        key = method.fit, *own.items()
        if key not in self._fitted:
            fitted = method.fit(self._training, self._seed, **own)
            self._fitted[key] = (
                fitted,
                {use: fitted.embed(self._training.of(m), m) for use, m in _MODALITY.items()},
                {use: fitted.embed(self._test[use], m) for use, m in _MODALITY.items()},
            )
        return self._fitted[key]


def tuning_benches(training: Sequence[Extracted], seed: int, *, relit_only: bool) -> list[Bench]:
    """Folds of the training people. Those with one capture cannot be probed, and always train."""
    rng = np.random.default_rng(seed)
    people = []
    for rows in rows_by_person([each.labels for each in training]).values():
        shuffled = [training[row] for row in rng.permutation(rows)]
        people.append(sorted(shuffled, key=_target_order)[:_MOST_TUNING_CAPTURES])
    repeated = rng.permutation([index for index, own in enumerate(people) if len(own) > 1])
    return [
        Bench(
            [each for index, own in enumerate(people) if index not in fold for each in own],
            [each for index in fold for each in people[index]],
            seed,
            relit_only=relit_only,
        )
        for fold in np.array_split(repeated, N_FOLDS)
    ]


def tune(
    method: Method, pairings: Sequence[Pairing], folds: Sequence[Bench], progress: Progress
) -> dict[Pairing, Setting]:
    """For each pairing, the setting that does best on held-out training people."""
    settings = [
        setting if metric is None else setting | {_METRIC: metric}
        for setting, metric in product(method.grid, method.metrics)
    ]
    merits = np.zeros((len(settings), len(pairings)))
    for index, setting in enumerate(settings if len(settings) > 1 else ()):
        for number, fold in enumerate(folds):
            done, total = index * len(folds) + number, len(settings) * len(folds)
            progress(f"Tuning {method.label}", done, total)
            merits[index] += [fold.merit(method, setting, pairing) for pairing in pairings]
    return {p: settings[best] for p, best in zip(pairings, merits.argmax(axis=0), strict=True)}


def _target_order(capture: Extracted) -> bool:
    return not capture.labels.is_neutral
