"""The settings of the live loop, and what it found out about the chosen face in a frame."""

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
    """What the live loop should compute for each frame.

    model: with None, frames are shown and no face is looked for.
    gallery_changes: a count that the caller raises whenever the gallery changes.
    enrolling: whether to encode the chosen face as often as possible, to collect views of it.
    pictures: whether to make the depth, normals and canonical pictures.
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
    """The results of a frame in which the chosen face was recognised anew, or that has no face.

    frame: the frame with only the modalities in use.
    warning: what the user should know about the thresholds.
    outcome: whether the chosen face's result is right, if the frame is labelled.
    hindrance: a flaw that is too slight to refuse the face, but may be why it has no name.
    probe, match: thumbnails of the chosen face and of its best candidate's capture.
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


def with_details(recognition: FrameRecognition, *, checks_labels: bool) -> FrameRecognition:
    """Add the outcome, if `checks_labels`, and the hindrance and thumbnails that Live shows."""
    results, gallery = recognition.results, recognition.settings.gallery
    if checks_labels and (subject := enrolled_as(recognition.delivery.reading.labels)):
        is_enrolled = bool(results) and subject in gallery
        recognition = replace(
            recognition, outcome=outcome(results, subject, is_enrolled=is_enrolled)
        )
    if not (results and recognition.settings.pictures):
        return recognition
    face, candidates = results[0].face, results[0].candidates
    is_missed = candidates and results[0].status is Status.UNKNOWN
    return replace(
        recognition,
        hindrance=hindrance(recognition.frame, face) if is_missed else None,
        probe=Capture.of(recognition.frame, face).thumbnail(),
        match=gallery.thumbnail(candidates[0].capture_id) if candidates else None,
    )
