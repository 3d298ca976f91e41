"""What Live is asked to do, and what it says about the largest face."""

from dataclasses import dataclass, field, replace

import numpy as np

from rgbd_app.face.quality import Flaw
from rgbd_app.gallery.capture import Capture
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.scene import Scene
from rgbd_app.model.model import Model
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE
from rgbd_app.recognition.outcome import Outcome, enrolled_as, hindrance, outcome
from rgbd_app.recognition.result import FaceResult, Status
from rgbd_app.sources.playback.feed import Delivery


@dataclass(frozen=True, eq=False, kw_only=True)
class LiveSettings:
    """With no model, frames are shown and no face is looked for.

    gallery_changes: a count that the caller raises when the gallery changes.
    enrolling: the largest face is described as often as can be, for its views.
    """

    model: Model | None
    gallery: Gallery
    gallery_changes: int = 0
    false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE
    enrolling: bool = False
    pictures: bool = True
    scene: Scene = Scene.COLOUR
    frontal: bool = False


@dataclass(frozen=True, eq=False)
class FrameRecognition:
    """The results of a frame in which the largest face was judged afresh, or that has no face.

    frame: with the modalities in use only.
    warning: what the user should know of the thresholds.
    outcome: whether the largest face's result is right, if the frame is labelled.
    hindrance: a flaw of its view, too slight to refuse, that may be why it has no name.
    probe, match: thumbnails of the largest face and of its best candidate's capture.
    """

    delivery: Delivery
    frame: Frame
    settings: LiveSettings
    results: list[FaceResult] = field(default_factory=list)
    warning: str | None = None
    outcome: Outcome | None = None
    hindrance: Flaw | None = None
    probe: np.ndarray | None = None
    match: np.ndarray | None = None


def explained(answers: FrameRecognition, *, marks: bool) -> FrameRecognition:
    """With what is shown beside the results. `marks` is for sources whose labels count."""
    results, gallery = answers.results, answers.settings.gallery
    if marks and (subject := enrolled_as(answers.delivery.reading.labels)):
        is_enrolled = bool(results) and subject in gallery
        answers = replace(answers, outcome=outcome(results, subject, is_enrolled=is_enrolled))
    if not (results and answers.settings.pictures):
        return answers
    face, candidates = results[0].face, results[0].candidates
    is_missed = candidates and results[0].status is Status.UNKNOWN
    return replace(
        answers,
        hindrance=hindrance(answers.frame, face) if is_missed else None,
        probe=Capture.of(answers.frame, face).thumbnail(),
        match=gallery.thumbnail(candidates[0].capture_id) if candidates else None,
    )
