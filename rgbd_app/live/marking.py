"""Whether an answer is right, where a data set says who is in the picture."""

from collections.abc import Sequence
from dataclasses import dataclass

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Use
from rgbd_app.progress import Progress, no_progress
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult


@dataclass(frozen=True)
class Mark:
    is_right: bool
    text: str


def mark(results: Sequence[FaceResult], subject: str, *, is_enrolled: bool) -> Mark:
    """Marks the largest face. Where no threshold names anyone, the first candidate counts."""
    if not results:
        return Mark(False, "Missed: no face found")
    result = results[0]
    if result.name == subject:
        itself = ", but this capture is enrolled" if result.is_enrolled_capture else ""
        return Mark(True, f"Right{itself}")
    if result.name is not None:
        return Mark(False, "Wrong: named as someone else")
    if not is_enrolled:
        return Mark(True, "Right: not enrolled, not named")
    if not result.candidates or result.candidates[0].name != subject:
        return Mark(False, "Missed: not ranked first")
    if result.candidates[0].threshold is None:
        return Mark(True, "Right: ranked first")
    return Mark(False, "Missed: ranked first, not named")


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
        if not mark(recognizer.identify(frame), subject, is_enrolled=is_enrolled).is_right:
            return index
    return None
