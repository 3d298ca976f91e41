"""Whether two faces are one person's, with no gallery."""

from dataclasses import dataclass, replace

from rgbd_app.errors import InputError
from rgbd_app.face.checks import check_face
from rgbd_app.face.face import Face
from rgbd_app.face.quality import find_flaw
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.imaging.frame import Frame
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE, NO_BLOCK, camera_bias, decide


@dataclass(frozen=True)
class Comparison:
    """Whether two faces are of one person.

    `parts` are the terms that sum to `score`. If there is no verdict, `same` is None and `reason`
    says why. `reason` also warns of a frame that was compared with itself.
    """

    score: float
    threshold: float | None
    same: bool | None
    parts: dict[str, float]
    reason: str | None = None


def compare(
    model: Model,
    first: Frame,
    second: Frame,
    *,
    false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
) -> Comparison:
    """Compare the largest face of each frame. Liveness is not checked."""
    finder, templates, doubts = model.finder(), [], []
    for place, frame in (("first", first), ("second", second)):
        faces = finder.find(frame)
        if not faces:
            raise InputError(f"No face was found in the {place} picture; use one that shows one.")
        templates.append(model.encode(frame, faces[0]))
        if advice := why_not_comparable(frame, faces[0]):
            doubts.append(f"The {place} picture: {advice}")
    comparison = compare_templates(model, *templates, false_accept_rate=false_accept_rate)
    if doubts:
        return replace(comparison, same=None, reason=" ".join(doubts))
    if comparison.same and frame_digests(first) == frame_digests(second):
        return replace(comparison, reason="Both are the same frame, so the score proves nothing.")
    return comparison


def why_not_comparable(frame: Frame, face: Face) -> str | None:
    """Advice for the user, if the view is too poor for a verdict or its depth is misread."""
    checked = check_face(frame, face)
    if checked.flaw and checked.flaw.is_in_the_coding:
        return checked.advice
    flaw = find_flaw(replace(frame, depth_dropped=False), face)
    return flaw and flaw.advice


def compare_templates(
    model: Model,
    first: Template,
    second: Template,
    *,
    false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
) -> Comparison:
    """Compare as if `first` were a gallery's only capture, and `second` the probe."""
    if not model.compares(first.use, second.use):
        return Comparison(0.0, None, None, {}, NO_BLOCK)
    parts = model.parts(first, second)
    decision = decide(
        min(sum(parts.values()), 1.0),
        model.calibration.get(Pairing(first.use, second.use)),
        false_accept_rate=false_accept_rate,
        camera_bias=float(camera_bias(model, first, second)),
    )
    if decision.threshold is None:
        return Comparison(decision.score, None, None, parts, decision.reason)
    return Comparison(decision.score, decision.threshold, decision.accepted, parts)
