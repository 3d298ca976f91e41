"""Chooses each method's settings by cross-validation among the training people."""

from collections.abc import Callable, Sequence

import numpy as np

from rgbd_app.evaluation.method_scorer import MethodScorer, Target
from rgbd_app.evaluation.splits import rows_by_person
from rgbd_app.learning.matching import (
    Method,
    Setting,
)
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.template import Pairing

_N_FOLDS = 3
_MOST_CAPTURES = 14  # of one person; more would slow tuning and hardly improve it


def tuning_folds(training: Sequence[Extracted], seed: int, target: Target) -> list[MethodScorer]:
    """Divide the training people into folds, and return a scorer that holds out each fold.

    A person with a single capture has no probe, and so is never held out.
    """
    rng = np.random.default_rng(seed)
    people = []
    for rows in rows_by_person([each.labels for each in training]).values():
        shuffled = [training[row] for row in rng.permutation(rows)]
        neutral_first = sorted(shuffled, key=lambda capture: not capture.labels.is_neutral)
        people.append(neutral_first[:_MOST_CAPTURES])
    repeated = rng.permutation([index for index, own in enumerate(people) if len(own) > 1])
    return [
        MethodScorer(
            [each for index, own in enumerate(people) if index not in fold for each in own],
            [each for index in fold for each in people[index]],
            seed,
            target,
        )
        for fold in np.array_split(repeated, _N_FOLDS)
    ]


def tune(
    method: Method,
    settings: Sequence[Setting],
    pairings: Sequence[Pairing],
    folds: Callable[[], Sequence[MethodScorer]],
    progress: Callable[[int, int], None],
) -> dict[Pairing, Setting]:
    """For each pairing, the setting that ranks the held-out training people best."""
    if len(settings) == 1:
        return dict.fromkeys(pairings, settings[0])
    sums = np.zeros((len(settings), len(pairings)))
    for index, setting in enumerate(settings):
        progress(index, len(settings))
        for fold in folds():
            sums[index] += [
                fold.reciprocal_rank_sum(method, setting, pairing) for pairing in pairings
            ]
    return {p: settings[best] for p, best in zip(pairings, sums.argmax(axis=0), strict=True)}
