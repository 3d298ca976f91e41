"""Takes: the frames of one recording or video, which count together as one probe."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from rgbd_app.datasets.sample import Dataset, Labels, Sample


def take_of(probe: Labels) -> Hashable:
    """A key that the frames of one take or video share. A still is a take of its own."""
    return (probe.subject, probe.recording) if probe.recording else probe


def count_takes(probes: Iterable[Labels]) -> int:
    """The sample size for an interval: the frames of a take succeed or fail together."""
    return len(set(map(take_of, probes)))


def as_takes(samples: Sequence[Sample], dataset: Dataset) -> Sequence[Sample]:
    """Label the frames of a video that was opened alone as one take."""
    if not dataset.is_video:
        return samples
    return [replace(s, labels=replace(s.labels, recording=dataset.name)) for s in samples]


def takes_among(samples: Sequence[Sample], rows: Iterable[int]) -> list[list[int]]:
    """The rows of each take. A still is a take of its own."""
    takes: dict[Hashable, list[int]] = {}
    for row in rows:
        labels = samples[row].labels
        takes.setdefault(take_of(labels) if labels.recording else row, []).append(row)
    return list(takes.values())
