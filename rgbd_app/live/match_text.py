"""What the match panel says about the chosen face."""

from typing import NamedTuple

from rgbd_app.face.checks import Liveness
from rgbd_app.face.quality import Flaw
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.loop import Update
from rgbd_app.live.wording import headline, modalities, only_ranks
from rgbd_app.recognition.result import FaceResult, Status


class MatchText(NamedTuple):
    """The panel's lines. A line that does not apply is empty."""

    answer: str
    reason: str
    threshold: str = ""
    liveness: str = ""
    warning: str = ""


def match_text(update: Update | None) -> MatchText:
    if not update or not update.frame:
        return MatchText("No picture", "The name of whoever is in view appears here.")
    if not update.settings.model:
        return MatchText("No answer", update.error or "Choose a model under Models.")
    result = update.results[0] if update.results else None
    if update.error:
        answer, reason = "No answer", update.error
    elif result:
        recognition = update.chosen_recognition
        answer, _ = headline(result)
        reason = _reason(result, recognition.hindrance if recognition else None)
    else:
        answer, reason = "No face", "Face the camera from about an arm's length."
    warning = update.recognition.warning if update.recognition else None
    threshold = _threshold(result, update.settings.false_accept_rate)
    return MatchText(answer, reason, threshold, _liveness(update.frame, result), warning or "")


def _threshold(result: FaceResult | None, false_accept_rate: float) -> str:
    if not result or not result.candidates or only_ranks(result):
        return ""
    threshold = result.candidates[0].threshold
    return f"Threshold {threshold:.2f}, for {100 * false_accept_rate:g}% false accepts"


def _liveness(frame: Frame, result: FaceResult | None) -> str:
    if frame.depth_mm is None and not frame.depth_dropped:
        return "No depth: there is no liveness check, and the face's shape is estimated."
    if result and not result.is_pending and result.liveness is Liveness.NOT_CHECKED:
        return "Liveness was not checked, so this could be a picture."
    return ""


def _reason(result: FaceResult, hindrance: Flaw | None) -> str:
    if result.is_pending:
        return ""
    if result.is_enrolled_capture:
        return "This is the very capture that was enrolled, so a match proves nothing."
    if result.name is not None:
        probe, enrolled = result.face.use, result.candidates[0].use
        against = "" if probe is enrolled else f", against a capture of {modalities(enrolled)}"
        return f"Recognised from {modalities(probe)}{against}."
    if hindrance and not only_ranks(result):
        return f"The view may be the cause. {hindrance.advice}"
    if result.status is Status.UNKNOWN and not only_ranks(result):
        return f"{result.reason or ''} Click Enrol to add this person.".lstrip()
    return result.reason or ""
