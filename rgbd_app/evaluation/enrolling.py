"""Choosing which of a data set's samples to enrol, and finding those that a gallery holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.errors import InputError
from rgbd_app.evaluation.splits import labels_of, rows_by_person
from rgbd_app.gallery.file import temporary
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Use
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress, no_progress
from rgbd_app.sources.base import Reading

_MOST_TRIES = 20  # stills of one person that are tried, to find one that enrolment accepts


def reading(index: int, sample: Sample, use: Use) -> Reading:
    """Load the images of a sample that `use` needs. An error is returned in the reading."""
    try:
        return Reading(index, sample.load(Use.RGBD).only(use), sample.labels)
    except InputError as error:
        return Reading(index, None, sample.labels, str(error))


def readings(
    samples: Sequence[Sample], use: Use, title: str, progress: Progress
) -> Iterator[Reading]:
    for done, sample in enumerate(samples):
        progress(title, done, len(samples))
        yield reading(done, sample, use)


def origins(
    gallery: Gallery, samples: Sequence[Sample], progress: Progress = no_progress
) -> dict[int, int]:
    """Map the id of each capture that was cropped from one of the samples to that sample's row."""
    found: dict[int, int] = {}
    people = rows_by_person([sample.labels for sample in samples])
    for done, (subject, rows) in enumerate(people.items()):
        progress("Finding what is enrolled", done, len(people))
        with suppress(InputError):  # The name is invalid, which enrolment has already reported.
            unmatched = [each.id for each in gallery.captures(subject) if each.id not in found]
            for row in rows:
                if not unmatched:
                    break
                frame = reading(row, samples[row], Use.RGBD).frame
                for capture_id in unmatched:
                    if frame and gallery.is_cut_from(capture_id, frame):
                        unmatched.remove(capture_id)
                        found[capture_id] = row
                        break
    return found


def acceptable_first(dataset: Dataset, model: Model, progress: Progress) -> Dataset:
    """Reorder the stills, so that `default_gallery` chooses ones that enrolment accepts."""
    samples, labels = list(dataset.samples), labels_of(dataset)
    people = rows_by_person(labels).values()
    with temporary() as empty:
        enroller = Enroller(model, Gallery(empty))
        for done, rows in enumerate(people):
            progress("Choosing what to enrol", done, len(people))
            candidates = [row for row in rows if labels[row].is_neutral] or rows
            if len(candidates) == 1 or labels[candidates[0]].recording:
                continue
            for row in candidates[:_MOST_TRIES]:
                with suppress(InputError):
                    enroller.view(samples[row].load(Use.RGBD))
                    samples[candidates[0]], samples[row] = samples[row], samples[candidates[0]]
                    break
    return replace(dataset, samples=samples)
