"""A result's probes in groups: by condition, session, pose or person."""

import math
from typing import NamedTuple

from rgbd_app.datasets.sample import Labels
from rgbd_app.evaluation.answers import Answer
from rgbd_app.evaluation.trial import Trial

ASPECTS = ("condition", "session", "pose", "person")
UNLABELLED = "(none)"
_POSES = {15: "Within 15°", 30: "15° to 30°", 45: "30° to 45°", math.inf: "Past 45°"}
_NO_POSE = "No face"


class GroupCounts(NamedTuple):
    """The number of probes in a group, and how many ranked first, were named or misnamed."""

    probes: int
    rank_1: int
    named: int
    misnamed: int


def groups(trial: Trial, aspect: str) -> dict[str, list[int]]:
    """Group the rows of the probes by one of `ASPECTS`. Strangers' probes are left out."""
    found: dict[str, list[int]] = {}
    for row, (probe, answer) in enumerate(zip(trial.probes, trial.answers, strict=True)):
        if trial.known[row]:
            found.setdefault(_group(probe, answer, aspect), []).append(row)
    order = [*_POSES.values(), _NO_POSE] if aspect == "pose" else list(found)
    return {name: found[name] for name in order if name in found}


def tally(trial: Trial, rows: list[int]) -> GroupCounts:
    pairs = [(trial.answers[row], trial.probes[row].subject) for row in rows]
    return GroupCounts(
        len(pairs),
        sum(answer.rank == 1 for answer, _ in pairs),
        sum(answer.name == subject for answer, subject in pairs),
        sum(answer.name not in (None, subject) for answer, subject in pairs),
    )


def _group(probe: Labels, answer: Answer, aspect: str) -> str:
    if aspect != "pose":
        return getattr(probe, "subject" if aspect == "person" else aspect) or UNLABELLED
    if answer.yaw is None or answer.pitch is None:
        return _NO_POSE
    turn = math.hypot(answer.yaw, answer.pitch)
    return next(name for limit, name in _POSES.items() if turn < limit)
