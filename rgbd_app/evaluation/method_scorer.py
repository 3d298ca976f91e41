"""Fits methods to one set of training people, and scores them on other people."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np

from rgbd_app.evaluation.reduction import fit_pca
from rgbd_app.evaluation.splits import Partition, default_partition, rows_by_person
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.matching import (
    METRIC,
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

N_FOLDS = 3
_MOST_TUNING_CAPTURES = 14  # of one person: more of them slow tuning and tell it little
_MODALITY: dict[Use, Modality] = {Use.RGB: "color", Use.DEPTH: "depth"}
# S²CDL's canonical target: a person's relit face, that and its depth, or what each row brings.
Target = Literal["relit", "relit and shape", "given"]


class MethodScorer:
    """`training` is fitted on; partitions index `test`, which is only ever transformed."""

    def __init__(
        self, training: Sequence[Extracted], test: Sequence[Extracted], seed: int, target: Target
    ) -> None:
        data = training_set.TrainingSet.of(training)
        color, depth = fit_pca(data.color, seed), fit_pca(data.depth, seed)
        if target == "given":
            given = np.array([each.canonical for each in training])
            targets = [fit_pca(given, seed)(given)]
        else:
            targets = [color(data.relit)] + ([] if target == "relit" else [depth(data.shape)])
        canonical = np.hstack(targets) / np.sqrt(len(targets))
        self._training = PairedFeatures(
            color(data.color), depth(data.depth), canonical, data.people
        )
        self._seed, self._labels = seed, [each.labels for each in test]
        self._fits: dict[object, _Fit] = {}

        colors = [each.rgb and each.rgb.color for each in test]
        depths = [each.depth and each.depth.depth for each in test]
        self._found, self._test = {}, {}
        for use, reduce, vectors in (Use.RGB, color, colors), (Use.DEPTH, depth, depths):
            self._found[use] = np.array([vector is not None for vector in vectors])
            if found := [vector for vector in vectors if vector is not None]:
                self._test[use] = reduce(np.array(found))

    def scores(
        self, method: Method, setting: Setting, pairing: Pairing, partition: Partition
    ) -> np.ndarray:
        """(probes, gallery captures), and −∞ where a face is missing."""
        probes, gallery = np.array(partition.probes), np.array(partition.gallery)
        rows, columns = self._found[pairing.probe][probes], self._found[pairing.gallery][gallery]
        scores = np.full((len(probes), len(gallery)), -np.inf)
        if rows.any() and columns.any():
            fit = self._fit(method, setting)
            probed, enrolled = (
                fit.test(use)[self._found[use].cumsum()[chosen] - 1]
                for use, chosen in (
                    (pairing.probe, probes[rows]),
                    (pairing.gallery, gallery[columns]),
                )
            )
            fitted = fit.with_metric(frozenset(pairing), setting.get(METRIC))
            scores[np.ix_(rows, columns)] = fitted.compare(
                probed, enrolled, _MODALITY[pairing.gallery]
            )
        return scores

    def merit(self, method: Method, setting: Setting, pairing: Pairing) -> float:
        """The sum of 1 / rank over the default round: like rank-1, with fewer ties."""
        partition = default_partition(self._labels)
        trial = partition.trial(self._labels, self.scores(method, setting, pairing, partition))
        return float((1 / trial.ranks).sum())

    def atoms_in_use(self, method: Method, setting: Setting) -> float | None:
        count = self._fit(method, setting).fitted.atoms_in_use
        return count() if count else None

    def _fit(self, method: Method, setting: Setting) -> "_Fit":
        own = {name: value for name, value in setting.items() if name != METRIC}
        key = method.fit, *own.items()
        if key not in self._fits:
            fitted = method.fit(self._training, self._seed, **own)
            self._fits[key] = _Fit(fitted, self._training, self._test)
        return self._fits[key]


class _Fit:
    """A fitted method. What it maps, and its metrics, are worked out once, and only if needed."""

    def __init__(
        self, fitted: FittedMethod, training: PairedFeatures, test: dict[Use, np.ndarray]
    ) -> None:
        @cache
        def mapped(use: Use) -> np.ndarray:
            return fitted.embed(training.of(_MODALITY[use]), _MODALITY[use])

        def metric(uses: frozenset[Use], regularization: float | None) -> FittedMethod:
            if regularization is None:
                return fitted
            samples = [mapped(use) for use in sorted(uses)]
            return with_metric(fitted, samples, training.people, regularization)

        self.fitted = replace(
            fitted, atoms_in_use=fitted.atoms_in_use and cache(fitted.atoms_in_use)
        )
        self.with_metric = cache(metric)
        self.test = cache(lambda use: fitted.embed(test[use], _MODALITY[use]))


def tuning_benches(training: Sequence[Extracted], seed: int, target: Target) -> list[MethodScorer]:
    """Folds of the training people. Those with one capture cannot be probed, and always train."""
    rng = np.random.default_rng(seed)
    people = []
    for rows in rows_by_person([each.labels for each in training]).values():
        shuffled = [training[row] for row in rng.permutation(rows)]
        people.append(sorted(shuffled, key=_target_order)[:_MOST_TUNING_CAPTURES])
    repeated = rng.permutation([index for index, own in enumerate(people) if len(own) > 1])
    return [
        MethodScorer(
            [each for index, own in enumerate(people) if index not in fold for each in own],
            [each for index in fold for each in people[index]],
            seed,
            target,
        )
        for fold in np.array_split(repeated, N_FOLDS)
    ]


def tune(
    method: Method,
    settings: Sequence[Setting],
    pairings: Sequence[Pairing],
    folds: Callable[[], Sequence[MethodScorer]],
    progress: Callable[[int, int], None],
) -> dict[Pairing, Setting]:
    """For each pairing, the one of `settings` that does best on held-out training people."""
    merits = np.zeros((len(settings), len(pairings)))
    for index, setting in enumerate(settings if len(settings) > 1 else ()):
        progress(index, len(settings))
        for fold in folds():
            merits[index] += [fold.merit(method, setting, pairing) for pairing in pairings]
    return {p: settings[best] for p, best in zip(pairings, merits.argmax(axis=0), strict=True)}


def _target_order(capture: Extracted) -> bool:
    return not capture.labels.is_neutral
