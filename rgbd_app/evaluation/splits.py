"""Divides a data set into training, gallery and probe sets. A row is an index into its labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation.trial import Trial
from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import Pairing
from rgbd_app.text import counted, lost_zeros

# The S²CDL paper calls matching within a modality "matching with hidden information".
WITHIN_MODALITY = Pairing(Use.RGB, Use.RGB), Pairing(Use.DEPTH, Use.DEPTH)
CROSS_MODAL = Pairing(Use.RGB, Use.DEPTH), Pairing(Use.DEPTH, Use.RGB)
FEWEST_TO_TRAIN = 6  # tuning holds out a third of them, and needs two people to tell apart
FEWEST_TO_TEST = 2


@dataclass(frozen=True)
class Partition:
    """A gallery and its probes. `name` is the gallery's condition, if the protocol varies it."""

    gallery: Sequence[int]
    probes: Sequence[int]
    name: str = ""

    def trial(self, labels: Sequence[Labels], scores: np.ndarray, run: int = 0) -> Trial:
        """Make a trial from scores of shape (probes, gallery captures).

        A person's score is that of their best capture.
        """
        enrolled = rows_by_person([labels[row] for row in self.gallery])
        best = np.column_stack([scores[:, columns].max(axis=1) for columns in enrolled.values()])
        return Trial(best, [labels[row] for row in self.probes], list(enrolled), run, self.name)


@dataclass(frozen=True)
class Split:
    """The training rows, and partitions of other people that are tested in each of `pairings`."""

    training: Sequence[int]
    partitions: Sequence[Partition]
    pairings: Sequence[Pairing] = WITHIN_MODALITY + CROSS_MODAL

    @property
    def test_rows(self) -> set[int]:
        return {row for each in self.partitions for row in (*each.gallery, *each.probes)}


def labels_of(dataset: Dataset) -> list[Labels]:
    """The labels of the samples. Raises if a sample has no subject."""
    labels = [sample.labels for sample in dataset.samples]
    if unnamed := [each for each in labels if not each.subject]:
        raise InputError(
            f"{dataset.name} has {counted(len(unnamed), 'frame')} with no subject, such as "
            f"{unnamed[0].file}; name everyone, in a subject column or by a folder for each person."
        )
    return labels


def rows_by_person(
    labels: Sequence[Labels], rows: Iterable[int] | None = None
) -> dict[str, list[int]]:
    people: dict[str, list[int]] = {}
    for row in range(len(labels)) if rows is None else rows:
        people.setdefault(labels[row].subject or "", []).append(row)
    return dict(sorted(people.items()))


def default_gallery(labels: Sequence[Labels], rows: Iterable[int] | None = None) -> list[int]:
    """Each person's first neutral capture, or else their first capture.

    If that capture is a frame of a video, the whole video is enrolled.
    """
    gallery = []
    for own in rows_by_person(labels, rows).values():
        first = next((row for row in own if labels[row].is_neutral), own[0])
        video = labels[first].recording
        gallery += [row for row in own if labels[row].recording == video] if video else [first]
    return gallery


def default_partition(labels: Sequence[Labels], rows: Iterable[int] | None = None) -> Partition:
    """Enrol `default_gallery`, and use the other rows as probes.

    If that would leave no probe, only each person's first frame is enrolled.
    """
    rows = list(range(len(labels)) if rows is None else rows)
    gallery = default_gallery(labels, rows)
    if len(gallery) == len(rows):
        gallery = [own[0] for own in rows_by_person(labels, rows).values()]
    return checked(labels, Partition(gallery, sorted(set(rows) - set(gallery))))


def gallery_and_probes(dataset: Dataset, probes: Dataset | None) -> tuple[list[Sample], Partition]:
    """The samples of both sets, and a partition that enrols all of `dataset`.

    Without `probes`, the partition is the default one of `dataset`.
    """
    labels = labels_of(dataset)
    if probes is None:
        return list(dataset.samples), default_partition(labels)
    rows = range(len(labels) + len(probes.samples))
    partition = Partition(rows[: len(labels)], rows[len(labels) :])
    return [*dataset.samples, *probes.samples], checked(labels + labels_of(probes), partition)


def checked(labels: Sequence[Labels], partition: Partition) -> Partition:
    """Return the partition, or raise if it cannot measure anything."""
    enrolled = {labels[row].subject for row in partition.gallery}
    if len(enrolled) < FEWEST_TO_TEST:
        raise InputError("There is only one person to recognise; give a data set of more people.")
    probed = {labels[row].subject for row in partition.probes}
    if enrolled.isdisjoint(probed):
        if cause := lost_zeros(filter(None, enrolled), probed):
            raise InputError(*cause)
        raise InputError(
            "No enrolled person has another capture to be tested with; "
            "give a data set with two captures or more of each person."
        )
    return partition


def divide_people(
    labels: Sequence[Labels], rows: Iterable[int], training_share: float, rng: np.random.Generator
) -> tuple[list[int], list[int]]:
    """The rows of a random share of the people, and the rows of the others."""
    people = list(rows_by_person(labels, rows).values())
    if len(people) < FEWEST_TO_TRAIN + FEWEST_TO_TEST:
        raise InputError(
            f"Training and testing on different people needs {FEWEST_TO_TRAIN + FEWEST_TO_TEST} "
            f"or more, not {len(people)}; add people, or evaluate a model with --model."
        )
    n_training = max(round(training_share * len(people)), FEWEST_TO_TRAIN)
    training, test = (
        sorted(row for person in side for row in people[person])
        for side in np.split(rng.permutation(len(people)), [n_training])
    )
    return training, test


def random_split(labels: Sequence[Labels], rng: np.random.Generator) -> list[Split]:
    """Train on half of the people, and enrol and probe the others."""
    training, test = divide_people(labels, range(len(labels)), 1 / 2, rng)
    return [Split(training, [default_partition(labels, test)])]
