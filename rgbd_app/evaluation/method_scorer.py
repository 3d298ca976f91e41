"""Fits methods to one set of training people, and scores them on other people."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np

from rgbd_app.evaluation.reduction import fit_pca
from rgbd_app.evaluation.splits import Partition, default_partition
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

_MODALITY: dict[Use, Modality] = {Use.RGB: "color", Use.DEPTH: "depth"}
# What S²CDL's canonical dictionary learns: a person's relit face, that face with its depth, or the
# `canonical` field of a features file.
Target = Literal["relit", "relit and shape", "given"]


class MethodScorer:
    """Fits methods to `training`, and scores partitions of `test` with them.

    All methods start from the same principal components. Nothing is ever fitted to `test`.
    """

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
        self._fits: dict[object, _CachedFit] = {}

        self._has_face: dict[Use, np.ndarray] = {}
        self._test: dict[Use, np.ndarray] = {}  # the reduced features of the rows with a face
        colors = [each.rgb and each.rgb.color for each in test]
        depths = [each.depth and each.depth.depth for each in test]
        for use, reduce, vectors in (Use.RGB, color, colors), (Use.DEPTH, depth, depths):
            self._has_face[use] = np.array([vector is not None for vector in vectors])
            if found := [vector for vector in vectors if vector is not None]:
                self._test[use] = reduce(np.array(found))

    def scores(
        self, method: Method, setting: Setting, pairing: Pairing, partition: Partition
    ) -> np.ndarray:
        """The scores, of shape (probes, gallery captures). They are −∞ where a face is missing."""
        probes, gallery = np.array(partition.probes), np.array(partition.gallery)
        rows = self._has_face[pairing.probe][probes]
        columns = self._has_face[pairing.gallery][gallery]
        scores = np.full((len(probes), len(gallery)), -np.inf)
        if not (rows.any() and columns.any()):
            return scores
        fit = self._fit(method, setting)

        def embedded(use: Use, test_rows: np.ndarray) -> np.ndarray:
            places = self._has_face[use].cumsum()[test_rows] - 1
            return np.asarray(fit.embedded_test(use)[places])

        probed = embedded(pairing.probe, probes[rows])
        enrolled = embedded(pairing.gallery, gallery[columns])
        fitted = fit.with_metric(frozenset(pairing), setting.get(METRIC))
        scores[np.ix_(rows, columns)] = fitted.compare(probed, enrolled, _MODALITY[pairing.gallery])
        return scores

    def reciprocal_rank_sum(self, method: Method, setting: Setting, pairing: Pairing) -> float:
        """The sum of 1 / rank over the default probes, which ties less often than rank-1 does."""
        partition = default_partition(self._labels)
        trial = partition.trial(self._labels, self.scores(method, setting, pairing, partition))
        return float((1 / trial.ranks).sum())

    def atoms_in_use(self, method: Method, setting: Setting) -> float | None:
        count = self._fit(method, setting).fitted.atoms_in_use
        return count() if count else None

    def _fit(self, method: Method, setting: Setting) -> "_CachedFit":
        own = {name: value for name, value in setting.items() if name != METRIC}
        key = method.fit, *own.items()
        if key not in self._fits:
            fitted = method.fit(self._training, self._seed, **own)
            self._fits[key] = _CachedFit(fitted, self._training, self._test)
        return self._fits[key]


class _CachedFit:
    """A fitted method whose embeddings and metrics are computed once, when first needed."""

    def __init__(
        self, fitted: FittedMethod, training: PairedFeatures, test: dict[Use, np.ndarray]
    ) -> None:
        @cache
        def embedded_training(use: Use) -> np.ndarray:
            return fitted.embed(training.of(_MODALITY[use]), _MODALITY[use])

        def metric(uses: frozenset[Use], regularization: float | None) -> FittedMethod:
            if regularization is None:
                return fitted
            samples = [embedded_training(use) for use in sorted(uses)]
            return with_metric(fitted, samples, training.people, regularization)

        self.fitted = replace(
            fitted, atoms_in_use=fitted.atoms_in_use and cache(fitted.atoms_in_use)
        )
        self.with_metric = cache(metric)
        self.embedded_test = cache(lambda use: fitted.embed(test[use], _MODALITY[use]))
