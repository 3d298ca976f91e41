"""Trains the compared methods on one split of the people, and scores its probes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from rgbd_app.evaluation import template_scores
from rgbd_app.evaluation.compared_methods import ComparedMethod
from rgbd_app.evaluation.method_scorer import MethodScorer
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.results import Variant
from rgbd_app.evaluation.split_features import SplitFeatures, count_repeated_people
from rgbd_app.evaluation.splits import (
    CROSS_MODAL,
    FEWEST_TO_TRAIN,
    WITHIN_MODALITY,
    Partition,
    Split,
)
from rgbd_app.evaluation.trial import Trial
from rgbd_app.evaluation.tuning import tune, tuning_folds
from rgbd_app.face.features.recipes import Features, recipe_named
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.matching import Setting
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.template import Pairing
from rgbd_app.model.training import fit_model
from rgbd_app.model.training_settings import TrainingSettings

# For each modality that infrared can replace, the pairings that are run with it replaced.
_INFRARED_PAIRINGS = {Use.DEPTH: (WITHIN_MODALITY[1], *CROSS_MODAL), Use.RGB: CROSS_MODAL}


class SplitScores(NamedTuple):
    """The scores of one method in one pairing, with a trial for each partition of the split."""

    name: str
    pairing: Pairing
    setting: Setting
    trials: list[Trial]
    atoms_in_use: float | None


class SplitRunner:
    """Runs every method on one split. `run` is the split's number, of `n_runs`, from 0."""

    def __init__(
        self,
        methods: Mapping[str, ComparedMethod],
        features: SplitFeatures,
        split: Split,
        options: Options,
        run: int,
        n_runs: int,
    ) -> None:
        self._methods, self._features, self._split = methods, features, split
        self._options, self._run = options, run
        self._stage = f"Split {run + 1} of {n_runs}"
        self._training, self._test = features.training_of(split), features.test_of(split)

    def scores(self) -> Iterator[SplitScores]:
        """Yield each method's scores as soon as they are ready, so that Ctrl-C keeps them."""
        wanted = [each for each in self._split.pairings if self._options.wants(each)]
        yield from self._plain_methods(self._training, self._test, {each: each for each in wanted})
        yield from self._with_infrared()
        for name, (method, variant) in self._methods.items():
            if method is None and wanted:
                yield from self._full_model(name, variant, wanted)

    def _with_infrared(self) -> Iterator[SplitScores]:
        """Run the methods again with infrared in place of depth, and then in place of colour."""
        training = [each for each in self._training if each.infrared is not None]
        has_test = any(each.infrared is not None for each in self._test)
        if count_repeated_people(training) < FEWEST_TO_TRAIN or not has_test:
            return
        for replaced, pairings in _INFRARED_PAIRINGS.items():
            reported_as = {}
            for pairing in pairings:
                infrared = Pairing(*(Use.IR if use is replaced else use for use in pairing))
                if pairing in self._split.pairings and self._options.wants(infrared):
                    reported_as[pairing] = infrared
            yield from self._plain_methods(
                [_infrared_in_place_of(replaced, each) for each in training],
                [_infrared_in_place_of(replaced, each) for each in self._test],
                reported_as,
            )

    def _plain_methods(
        self,
        training: Sequence[Extracted],
        test: Sequence[Extracted],
        reported_as: Mapping[Pairing, Pairing],
    ) -> Iterator[SplitScores]:
        """Run every method but the full model, in the pairings that are keys of `reported_as`."""
        seed, target = self._options.seed, self._features.target
        # These are slow to make, so they are made when a method first needs them.
        folds = cache(partial(tuning_folds, training, seed, target))
        scorer = cache(partial(MethodScorer, training, test, seed, target))
        for name, (method, variant) in self._methods.items():
            if method is None:
                continue
            pairings = [p for p in reported_as if method.cross_modal or p in WITHIN_MODALITY]
            if not pairings:
                continue
            settings = method.settings(**variant.given)
            progress = partial(self._options.progress, f"{self._stage}: {name}")
            progress(0, len(settings))
            for pairing, setting in tune(method, settings, pairings, folds, progress).items():
                trials = [
                    self._trial(partition, scorer().scores(method, setting, pairing, partition))
                    for partition in self._split.partitions
                ]
                in_use = scorer().atoms_in_use(method, setting) if variant.given else None
                yield SplitScores(name, reported_as[pairing], setting, trials, in_use)

    def _full_model(
        self, name: str, variant: Variant, pairings: Sequence[Pairing]
    ) -> Iterator[SplitScores]:
        def progress(stage: str, done: int, total: int) -> None:
            self._options.progress(f"{self._stage}: {name}: {stage}", done, total)

        settings, recipe = TrainingSettings(**variant.given), recipe_named(self._features.name)
        model = fit_model(self._training, recipe, settings, progress=progress)
        setting = dict(variant.given)
        if settings.n_atoms:  # A model has fewer atoms than were asked for if captures are few.
            setting["n_atoms"] = model.info["atoms"]
        in_use = model.info["atoms_in_use"] if variant.given else None
        templates = {
            use: template_scores.encode(model, self._test, use) for use in (Use.RGB, Use.DEPTH)
        }
        for pairing in filter(model.weights.get, pairings):
            trials = []
            for partition in self._split.partitions:
                probes = [templates[pairing.probe][row] for row in partition.probes]
                gallery = [templates[pairing.gallery][row] for row in partition.gallery]
                trials.append(self._trial(partition, template_scores.score(model, probes, gallery)))
            yield SplitScores(name, pairing, setting, trials, in_use)

    def _trial(self, partition: Partition, scores: np.ndarray) -> Trial:
        return partition.trial([each.labels for each in self._test], scores, self._run)


def _infrared_in_place_of(use: Use, capture: Extracted) -> Extracted:
    infrared = capture.infrared
    if use is Use.RGB:
        return replace(capture, rgb=None if infrared is None else Features(infrared, None))
    return replace(capture, depth=None if infrared is None else Features(None, infrared))
