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

_MOST_TRIES = 20  # of one person's stills, for one that enrolment accepts


def reading(index: int, sample: Sample, use: Use) -> Reading:
    try:
        return Reading(index, sample.load(Use.RGBD).only(use), sample.labels)
    except InputError as error:
        return Reading(index, None, sample.labels, str(error))


def readings(samples: Sequence[Sample], use: Use, title: str, tell: Progress) -> Iterator[Reading]:
    for done, sample in enumerate(samples):
        tell(title, done, len(samples))
        yield reading(done, sample, use)


def origins(
    gallery: Gallery, samples: Sequence[Sample], progress: Progress = no_progress
) -> dict[int, int]:
    """For each capture that was cut from one of the samples, that sample's row."""
    found, people = dict[int, int](), rows_by_person([sample.labels for sample in samples])
    for done, (subject, rows) in enumerate(people.items()):
        progress("Finding what is enrolled", done, len(people))
        with suppress(InputError):  # a name that no gallery takes, which enrolment has reported
            waiting = [each.id for each in gallery.captures(subject) if each.id not in found]
            for row in rows:
                frame = reading(row, samples[row], Use.RGBD).frame if waiting else None
                cut = next((n for n in waiting if frame and gallery.is_cut_from(n, frame)), None)
                if cut is not None:
                    waiting.remove(cut)
                    found[cut] = row
    return found


def acceptable_first(dataset: Dataset, model: Model, progress: Progress) -> Dataset:
    """Where a person's first still would be refused, the next like it that would not goes first."""
    samples, labels = list(dataset.samples), labels_of(dataset)
    people = rows_by_person(labels).values()
    with temporary() as empty:
        enroller = Enroller(model, Gallery(empty))
        for done, rows in enumerate(people):
            progress("Choosing what to enrol", done, len(people))
            alike = [row for row in rows if labels[row].is_neutral] or rows
            for row in (
                alike[:_MOST_TRIES] if len(alike) > 1 and not labels[alike[0]].recording else ()
            ):
                with suppress(InputError):
                    enroller.view(samples[row].load(Use.RGBD))
                    samples[alike[0]], samples[row] = samples[row], samples[alike[0]]
                    break
    return replace(dataset, samples=samples)
