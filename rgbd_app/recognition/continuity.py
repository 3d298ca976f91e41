"""Whether two views, seen in one sitting, show one face."""

from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template

_MISTAKEN_RATE = 1e-4  # of comparisons between two different people
_MISTAKEN_RATE_ACROSS = 1e-2  # when the light fails or returns, and one face scores far less
_UNCALIBRATED_THRESHOLD = 0.6


def is_same_face(
    model: Model, first: Template, second: Template, *, after_jump: bool = False
) -> bool:
    """`after_jump` is for neighbouring frames that look unlike, as they do across a cut.

    One face scores close to 1 from frame to frame, so the bar is then raised half-way to 1.
    """
    is_steady = first.use.picture is second.use.picture
    tail = model.calibration.tails.get(Pairing(first.use, second.use))
    threshold = _UNCALIBRATED_THRESHOLD
    if tail:
        margin = tail.margin_at(_MISTAKEN_RATE if is_steady else _MISTAKEN_RATE_ACROSS)
        threshold = margin + tail.level + float(model.strangeness(first, second))
    score = float(first.vector @ model.query(second, first.use))
    return score >= ((1 + threshold) / 2 if after_jump and is_steady else threshold)
