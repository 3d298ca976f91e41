"""Summaries of a trial's answers: its outcomes, its confusions, and the usual parts of a score."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rgbd_app.evaluation.answers import Answer, Match
from rgbd_app.evaluation.trial import Trial
from rgbd_app.recognition.outcome import Outcome

USUAL_PERCENT = 90  # the percentage of probes that a usual range holds
Ranges = dict[str, tuple[float, float]]


class Confusion(NamedTuple):
    """How many of `subject`'s probes were named as `other`, and how many only ranked them first."""

    subject: str
    other: str
    named: int
    ranked: int


def tally(answers: Iterable[Answer]) -> dict[Outcome, int]:
    """Count the answers by outcome, with the right outcomes first."""
    counts = Counter(answer.outcome for answer in answers)
    return {each: counts[each] for each in Outcome if counts[each]}


def confusions(trial: Trial) -> list[Confusion]:
    """List who is taken for whom, starting with the pairs that gave the most false names."""
    counts = Counter(
        (probe.subject or "", answer.rival.person, answer.name is not None)
        for probe, answer in zip(trial.probes, trial.answers, strict=True)
        if answer.rival and (answer.outcome.is_false_name or answer.outcome is Outcome.OUTRANKED)
    )
    found = {Confusion(a, b, counts[a, b, True], counts[a, b, False]) for a, b, _ in counts}
    return sorted(found, key=lambda each: (-each.named, -each.ranked, each))


def usual_ranges(matches: Iterable[Match | None]) -> Ranges:
    """For each part of these scores, the range that holds most of its values."""
    values: dict[str, list[float]] = {}
    for match in filter(None, matches):
        for part, value in match.parts.items():
            values.setdefault(part, []).append(value)
    ends = 50 - USUAL_PERCENT / 2, 50 + USUAL_PERCENT / 2
    return {part: tuple(np.percentile(each, ends).tolist()) for part, each in values.items()}
