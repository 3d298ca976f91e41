"""Sentences that qualify an evaluation's figures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress

from rgbd_app.datasets.sample import Labels
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.overlap import SampleDigests
from rgbd_app.evaluation.splits import Partition
from rgbd_app.model.extraction import Extracted
from rgbd_app.text import counted

PAPER_LANDMARKS = (
    "As in the paper, depth is aligned by landmarks that were supplied or found in the colour "
    "picture, so these depth figures are better than depth alone would give."
)
INFRARED = "“Both” means every image of a frame, so a capture enrolled in both has infrared too."
NO_INFRARED = "The model was trained without infrared, so its pairings are left out."


def unreadable(extracted: Iterable[Extracted | SampleDigests]) -> Iterator[str]:
    if errors := list(dict.fromkeys(each.error for each in extracted if each.error)):
        yield f"{counted(len(errors), 'file')} could not be read and gave no face. {errors[0]}"


def repeats(extracted: Sequence[Extracted], partitions: Iterable[Partition]) -> Iterator[str]:
    """A note on probes whose features equal those of an enrolled frame."""
    copies = set()
    for partition in partitions:
        enrolled = {_content(extracted[row]) for row in partition.gallery} - {b""}
        others = set(partition.probes) - set(partition.gallery)
        copies |= {row for row in others if _content(extracted[row]) in enrolled}
    yield from _copies(len(copies))


def leaks(
    labels: Sequence[Labels], contents: Sequence[SampleDigests], partition: Partition
) -> Iterator[str]:
    """Notes on probes that are copies of an enrolled frame, or come from an enrolled video."""
    digests = {digest for row in partition.gallery for digest in contents[row].digests}
    yield from _copies(
        sum(not digests.isdisjoint(contents[row].digests) for row in partition.probes)
    )
    videos = {
        (labels[r].subject, labels[r].recording) for r in partition.gallery if labels[r].recording
    }
    if count := sum((labels[r].subject, labels[r].recording) in videos for r in partition.probes):
        yield (
            f"The enrolled videos also give {counted(count, 'probe')}, which match easily; "
            "record each person a second time."
        )


def refusals(reasons: Mapping[str, str]) -> Iterator[str]:
    """A note on the files that enrolment refused. `reasons` is keyed by file."""
    if reasons:
        file, reason = next(iter(reasons.items()))
        count = counted(len(reasons), "still or video", "stills or videos")
        yield (
            f"Enrolment refused {count} in some or all pairings, such as {file}: {reason} "
            "Its checks can be skipped (--force)."
        )


def galleries(results: Iterable[Identification]) -> Iterator[str]:
    """Notes on people who could not be enrolled, and on the probes of strangers."""
    lost: dict[str, set[str]] = {}
    strangers: set[Labels] = set()
    for result in results:
        for trial in result.trials:
            faceless = (trial.scores == -float("inf")).all(axis=0)
            for person in compress(trial.people, faceless):
                lost.setdefault(result.task, set()).add(person)
            strangers.update(compress(trial.probes, ~trial.known))
    if lost:
        counts = "; ".join(f"{task}: {len(people)}" for task, people in lost.items())
        yield f"Some people could not be enrolled, and their probes count as wrong ({counts})."
    if strangers:
        yield (
            f"People outside the gallery give {counted(len(strangers), 'more probe')}, "
            "counted towards false accepts only."
        )


def _copies(count: int) -> Iterator[str]:
    if count:
        yield f"Enrolled frames come again as {counted(count, 'probe')}, which match easily."


def _content(capture: Extracted) -> bytes:
    color = capture.rgb.color if capture.rgb else None
    depth = capture.depth.depth if capture.depth else None
    return b"".join(vector.tobytes() for vector in (color, depth) if vector is not None)
