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

GALLERY_SET = "a gallery"  # how a model's list of training sets names a gallery


class SampleDigests(NamedTuple):
    """The hashes of a sample's images and the uses that they allow, or its read error."""

    uses: frozenset[Use] = frozenset()
    digests: frozenset[str] = frozenset()
    error: str | None = None


def read_digests(
    samples: Sequence[Sample], model: Model, progress: Progress
) -> list[SampleDigests]:
    """Read and hash every sample.

    A gallery stores cropped faces, so the crops are hashed too if the model was trained on one.
    """
    finder = model.finder() if GALLERY_SET in model.info.get("training_sets", ()) else None
    found: list[SampleDigests] = []
    for sample in samples:
        progress("Reading the data", len(found), len(samples))
        try:
            frame = sample.load(Use.RGBD)
        except InputError as error:
            found.append(SampleDigests(error=str(error)))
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
        found.append(SampleDigests(uses, frozenset(digests)))
    return found


def find_overlap(
    model: Model, samples: Sequence[Sample], digests: Sequence[SampleDigests], names: Sequence[str]
) -> TrainingOverlap | None:
    """Count the samples that the model was trained on, or return None if there are none.

    A model from version 0.1 stores no hashes, so its training sets are compared with `names`.
    """
    if "capture_digests" not in model.info:
        is_named = any(name in model.info.get("training_sets", ()) for name in names)
        return TrainingOverlap(model.name, None, len(samples), None) if is_named else None
    trained = set(model.info["capture_digests"])
    pairs = zip(samples, digests, strict=True)
    seen = [sample.labels.subject for sample, each in pairs if not trained.isdisjoint(each.digests)]
    return TrainingOverlap(model.name, len(seen), len(samples), len(set(seen))) if seen else None
