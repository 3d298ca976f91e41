"""Whether an answer is right, where a data set says who is in the picture."""

from collections.abc import Sequence

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Use
from rgbd_app.progress import Progress, no_progress
from rgbd_app.recognition.outcome import outcome
from rgbd_app.recognition.recognizer import Recognizer


def next_mistake(
    samples: Sequence[Sample],
    indices: Sequence[int],
    recognizer: Recognizer,
    use: Use,
    progress: Progress = no_progress,
) -> int | None:
    """The first of `indices` whose labelled sample is answered wrongly or cannot be read."""
    for done, index in enumerate(indices):
        progress("Recognising", done, len(indices))
        subject = samples[index].labels.subject
        if subject is None:
            continue
        try:
            frame = samples[index].load(use).only(use)
        except InputError:
            return index
        is_enrolled = subject in recognizer.gallery
        if outcome(recognizer.identify(frame), subject, is_enrolled=is_enrolled).is_mistake:
            return index
    return None
