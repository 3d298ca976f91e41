"""Finding a model's training captures among the test data, by their content."""

from collections.abc import Sequence
from typing import NamedTuple

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation.evaluation import TrainingOverlap
from rgbd_app.gallery.capture import Capture
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.imaging.frame import Use
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress

GALLERY_SET = "a gallery"  # in a model's training sets


class SampleDigests(NamedTuple):
    """The uses that a sample has all the images for, and their digests; or why it is unreadable."""

    uses: frozenset[Use] = frozenset()
    digests: frozenset[str] = frozenset()
    error: str | None = None


def read_digests(
    samples: Sequence[Sample], model: Model, progress: Progress
) -> list[SampleDigests]:
    """A gallery keeps crops, so for a model that was trained on one, the crops count too."""
    finder = model.finder() if GALLERY_SET in model.info.get("training_sets", ()) else None
    contents: list[SampleDigests] = []
    for sample in samples:
        progress("Reading the data", len(contents), len(samples))
        try:
            frame = sample.load(Use.RGBD)
        except InputError as error:
            contents.append(SampleDigests(error=str(error)))
            continue
        digests = frame_digests(frame)
        if finder and (faces := finder.find(frame)):
            capture = Capture.of(frame, faces[0])
            for stored in (capture, capture.without_bystanders(finder)):
                digests |= frame_digests(stored.frame)
        uses = frozenset(
            use
            for use in Use
            if (frame.color is not None or not use.has_color)
            and (frame.depth_mm is not None or not use.has_depth)
            and (frame.infrared is not None or not use.has_infrared)
        )
        contents.append(SampleDigests(uses, frozenset(digests)))
    return contents


def find_overlap(
    model: Model, samples: Sequence[Sample], contents: Sequence[SampleDigests], names: Sequence[str]
) -> TrainingOverlap | None:
    """A model from version 0.1 has no digests, and is judged by the data sets' `names`."""
    if "capture_digests" not in model.info:
        is_named = any(name in model.info.get("training_sets", ()) for name in names)
        return TrainingOverlap(model.name, None, len(samples), None) if is_named else None
    trained = set(model.info["capture_digests"])
    pairs = zip(samples, contents, strict=True)
    seen = [sample.labels.subject for sample, each in pairs if not trained.isdisjoint(each.digests)]
    return TrainingOverlap(model.name, len(seen), len(samples), len(set(seen))) if seen else None
