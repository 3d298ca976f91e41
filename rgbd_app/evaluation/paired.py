"""Whether one model or method does better than another, on the same people."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.measures import NAMED, RANK_1
from rgbd_app.evaluation.results import Result
from rgbd_app.learning.error_rates import Difference, holm, paired_difference

_MEASURES = RANK_1.attribute, NAMED.attribute


class PairedTest(NamedTuple):
    """The difference in one measure between `method` and `against`, with its significance.

    `groups` is the number of people, or of folds for pairs. `p_holm` is the p-value corrected for
    the other methods that were tested on this task and measure.
    """

    task: str
    measure: str
    method: str
    against: str
    groups: int
    difference: Difference
    p_holm: float


def paired_test(result: Result, against: Result, measure: str = "accuracy") -> PairedTest:
    """Test the rate `measure` of `result` minus that of `against`, on their shared probes."""
    if measure not in (shared := _measures(result, against)):
        raise InputError(
            f"These results cannot be compared by {measure}; use {' or '.join(shared)}."
        )
    ours, theirs = result.outcomes(measure), against.outcomes(measure)
    if not (ours.keys() <= theirs.keys() or theirs.keys() <= ours.keys()):
        raise InputError("These results have different probes; evaluate both on the same data.")
    keys = [key for key in ours if key in theirs]
    names, groups = np.unique([ours[key].group for key in keys], return_inverse=True)
    first, second = (np.array([each[key].right for key in keys]) for each in (ours, theirs))
    found = paired_difference(first, second, groups)
    return PairedTest(
        result.task, measure, result.method, against.method, len(names), found, found.p
    )


def paired_tests(results: Sequence[Result]) -> list[PairedTest]:
    """Test each result against the first of its task. Choosing the best would bias the test."""
    tests = []
    for task in dict.fromkeys(each.task for each in results):
        first, *others = (each for each in results if each.task == task)
        for measure in _MEASURES:
            family = [
                paired_test(r, first, measure) for r in others if measure in _measures(r, first)
            ]
            adjusted = holm([each.difference.p for each in family])
            tests += [each._replace(p_holm=p) for each, p in zip(family, adjusted, strict=True)]
    return tests


def _measures(*results: Result) -> Sequence[str]:
    give_names = all(
        isinstance(r, Identification) and r.named and not r.only_ranks for r in results
    )
    return _MEASURES if give_names else _MEASURES[:1]
