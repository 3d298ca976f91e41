"""The S²CDL paper's protocols. Its counts of people are kept as shares, to fit any data set."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError
from rgbd_app.evaluation.splits import (
    CROSS_MODAL,
    WITHIN_MODALITY,
    Partition,
    Split,
    checked,
    default_partition,
    divide_people,
    rows_by_person,
)

# Table 2 numbers its conditions and does not name them. In alphabetical order, its best column is
# the neutral face and its three worst are the occlusions.
EURECOM_CONDITIONS = (
    "LightOn",
    "Neutral",
    "OcclusionEyes",
    "OcclusionMouth",
    "OcclusionPaper",
    "OpenMouth",
    "Smile",
)


def eurecom(labels: Sequence[Labels], rng: np.random.Generator) -> list[Split]:
    """Section 5.1: each frontal condition of session 2 is enrolled in turn; session 1 probes."""
    conditions = [(each.condition or "").casefold() for each in labels]
    sessions = [(each.session or "").casefold().removeprefix("s") for each in labels]
    frontal = {name.casefold(): name for name in EURECOM_CONDITIONS}
    rows = [row for row, condition in enumerate(conditions) if condition in frontal]
    if not {"1", "2"} <= {sessions[row] for row in rows}:
        raise InputError(
            "The eurecom protocol needs sessions s1 and s2 with conditions such as Neutral and "
            "Smile; use --protocol splits for other data."
        )
    training, test = divide_people(labels, rows, 26 / 52, rng)
    probes = [row for row in test if sessions[row] == "1"]
    partitions = [
        checked(labels, Partition(gallery, probes, name))
        for condition, name in frontal.items()
        if (gallery := [r for r in test if sessions[r] == "2" and conditions[r] == condition])
    ]
    return [Split(training, partitions)]


def vap(labels: Sequence[Labels], rng: np.random.Generator) -> list[Split]:
    """Section 5.2: 10 of 51 people train for matching within a modality, and 26 for across."""
    splits = []
    for share, pairings in (10 / 51, WITHIN_MODALITY), (26 / 51, CROSS_MODAL):
        training, test = divide_people(labels, range(len(labels)), share, rng)
        splits.append(Split(training, [default_partition(labels, test)], pairings))
    return splits


def texas(labels: Sequence[Labels], rng: np.random.Generator) -> list[Split]:
    """Section 5.3: 30 of 103 people train for matching within a modality, 60 of 118 for across.

    The 103 are those who have several captures.
    """
    repeated = [row for own in rows_by_person(labels).values() if len(own) > 1 for row in own]
    training, test = divide_people(labels, repeated, 30 / 103, rng)
    hidden = Split(training, [default_partition(labels, test)], WITHIN_MODALITY)
    training, test = divide_people(labels, range(len(labels)), 60 / 118, rng)
    gallery = default_partition(labels, test).gallery
    return [hidden, Split(training, [Partition(gallery, test)], CROSS_MODAL)]


class PaperProtocol(NamedTuple):
    """How a protocol splits the data, and a note on what is assumed where the paper is silent."""

    splits: Callable[[Sequence[Labels], np.random.Generator], list[Split]]
    assumed: str


PAPER_PROTOCOLS = {
    "eurecom": PaperProtocol(
        eurecom,
        "Assumed: the training people are drawn at random; Table 2's conditions are in "
        "alphabetical order; EURECOM's six points place the nine that the paper used.",
    ),
    "vap": PaperProtocol(
        vap,
        "Assumed: the training people are drawn at random; cross-modal matching, like the other, "
        "enrols one capture of each person (the first neutral one, or else the first).",
    ),
    "texas": PaperProtocol(
        texas,
        "Assumed: the training people are drawn at random; each person's first capture is "
        "enrolled; nine points found in the colour stand for the paper's unnamed 14 fiducials; "
        "as the paper keeps people with one capture for cross-modal matching, the other half of "
        "an enrolled capture is a probe.",
    ),
}
