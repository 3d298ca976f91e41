"""Whether two views, seen in one sitting, show one face."""

from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template

_MISTAKEN_RATE = 1e-4  # of comparisons between two different people
_UNCALIBRATED_THRESHOLD = 0.6


def is_same_face(
    model: Model, first: Template, second: Template, *, after_jump: bool = False
) -> bool:
    """`after_jump` is for neighbouring frames that look unlike, as they do across a cut.

    One face scores close to 1 from frame to frame, so the bar is then raised half-way to 1.
    """
    if first.use != second.use:
        return False
    strangers = model.calibration.tails.get(Pairing(first.use, second.use))
    threshold = strangers.score_at(_MISTAKEN_RATE) if strangers else _UNCALIBRATED_THRESHOLD
    score = float(first.vector @ model.query(second, first.use))
    return score >= ((1 + threshold) / 2 if after_jump else threshold)
