"""Who goes where, on labels with the real data sets' counts."""

import numpy as np
import pytest

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError
from rgbd_app.evaluation.paper_protocols import EURECOM_CONDITIONS, eurecom, texas, vap
from rgbd_app.evaluation.splits import (
    CROSS_MODAL,
    WITHIN_MODALITY,
    Partition,
    default_partition,
    random_split,
)
from tests.support.trees import EURECOM_STATES


def captures(counts):
    labels = [Labels(subject=f"{p:03}") for p, count in enumerate(counts) for _ in range(count)]
    return [labels[row] for row in np.random.default_rng(0).permutation(len(labels))]


EURECOM = [
    Labels(subject=f"{person:04}", session=session, condition=state)
    for person in range(52)
    for session in ("s1", "s2")
    for state in EURECOM_STATES
]
VAP = captures([6] * 51)
TEXAS = captures([1] * 15 + [2 + person % 9 for person in range(103)])


def rng(seed=0):
    return np.random.default_rng(seed)


def named(labels, rows, field="subject"):
    return {getattr(labels[row], field) for row in rows}


@pytest.mark.parametrize(
    ("protocol", "labels"),
    [(eurecom, EURECOM), (vap, VAP), (texas, TEXAS), (random_split, TEXAS)],
    ids=["eurecom", "vap", "texas", "splits"],
)
class TestEveryProtocol:
    def test_no_person_is_on_both_sides(self, protocol, labels):
        for split in (split for seed in range(20) for split in protocol(labels, rng(seed))):
            tested = [row for each in split.partitions for row in (*each.gallery, *each.probes)]
            assert split.training and tested
            assert named(labels, split.training).isdisjoint(named(labels, tested))

    def test_each_person_is_enrolled_once(self, protocol, labels):
        for partition in (
            partition for split in protocol(labels, rng()) for partition in split.partitions
        ):
            assert len(partition.gallery) == len(named(labels, partition.gallery))
            assert named(labels, partition.probes) <= named(labels, partition.gallery)

    def test_the_seed_decides_the_split(self, protocol, labels):
        assert protocol(labels, rng(1)) == protocol(labels, rng(1)) != protocol(labels, rng(2))


def test_eurecom_enrols_each_condition_of_session_2_and_probes_with_session_1():
    (split,) = eurecom(EURECOM, rng())
    assert len(named(EURECOM, split.training)) == 26 and len(split.training) == 26 * 14
    assert [partition.name for partition in split.partitions] == sorted(EURECOM_CONDITIONS)
    for partition in split.partitions:
        assert (len(partition.gallery), len(partition.probes)) == (26, 26 * 7)
        assert named(EURECOM, partition.gallery, "condition") == {partition.name}
        assert named(EURECOM, partition.gallery, "session") == {"s2"}
        assert named(EURECOM, partition.probes, "session") == {"s1"}
        assert named(EURECOM, partition.probes, "condition") == set(EURECOM_CONDITIONS)


@pytest.mark.parametrize(
    ("protocol", "labels", "counts"),
    [(vap, VAP, [(10, 41), (26, 25)]), (texas, TEXAS, [(30, 73), (60, 58)])],
    ids=["vap", "texas"],
)
def test_the_papers_numbers_of_people_train_and_are_tested(protocol, labels, counts):
    hidden, cross_modal = splits = protocol(labels, rng())
    assert (hidden.pairings, cross_modal.pairings) == (WITHIN_MODALITY, CROSS_MODAL)
    assert [
        (len(named(labels, s.training)), len(s.partitions[0].gallery)) for s in splits
    ] == counts
    assert set(hidden.partitions[0].gallery).isdisjoint(hidden.partitions[0].probes)


def test_the_neutral_capture_is_enrolled_or_else_the_first():
    rows = [("a", "smile"), ("a", "Neutral"), ("b", None), ("b", "smile"), ("a", "neutral")]
    labels = [Labels(subject=subject, condition=condition) for subject, condition in rows]
    assert default_partition(labels) == Partition(gallery=[1, 2], probes=[0, 3, 4])


def test_a_person_scores_as_their_best_capture():
    labels = [Labels(subject=name) for name in "baba"]
    trial = Partition([0, 1, 2], [3]).trial(labels, np.array([[0.2, 0.5, 0.7]]))
    assert (trial.people, trial.scores.tolist()) == (["a", "b"], [[0.5, 0.7]])


@pytest.mark.parametrize(
    ("protocol", "labels", "cause"),
    [
        (random_split, captures([3] * 7), "needs 8 or more, not 7"),
        (random_split, captures([1] * 20), "two captures or more"),
        (eurecom, VAP, "needs sessions s1 and s2"),
    ],
)
def test_unsuitable_data_is_refused_with_the_cause(protocol, labels, cause):
    with pytest.raises(InputError, match=cause):
        protocol(labels, rng())
