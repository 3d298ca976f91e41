"""The words in which Live tells the user its results."""

from rgbd_app.imaging.frame import Use
from rgbd_app.recognition.outcome import Outcome
from rgbd_app.recognition.result import FaceResult, Status


def modalities(use: Use) -> str:
    return "colour and depth" if use is Use.RGBD else use.label


def only_ranks(result: FaceResult) -> bool:
    """Whether this pairing of modalities is too weak to name anyone, and so only ranks people."""
    return bool(result.candidates) and result.candidates[0].threshold is None


def tone(outcome: Outcome) -> str:
    """Return the theme's colour for an outcome. A wrong name is worse than no name."""
    if outcome.is_mistake:
        return "bad" if outcome.is_false_name else "warning"
    return "good" if outcome.is_right else "muted"


def headline(result: FaceResult) -> tuple[str, str]:
    """Return a face's result in a few words, and the theme's colour for them."""
    if result.name is not None:
        return result.name, "good"
    if result.is_pending:
        return "Identifying…", "muted"
    if result.status is Status.SPOOF:
        return "Not a live face", "bad"
    if result.status is Status.LOW_QUALITY:
        return (result.flaw or "unclear").replace("_", " ").capitalize(), "warning"
    return ("Candidates only" if only_ranks(result) else "Unknown"), "muted"
