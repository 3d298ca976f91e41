"""A thumbnail and a quality check of a take, which tell the operator whether to repeat it."""

from typing import NamedTuple

import numpy as np

from rgbd_app.enrolment.enroller import is_crowded
from rgbd_app.errors import InputError
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.gallery.capture import Capture
from rgbd_app.imaging.frame import Use
from rgbd_app.study.takes import Take


class TakePreview(NamedTuple):
    thumbnail: np.ndarray | None
    problem: str | None


def preview_take(take: Take, finder: FaceFinder) -> TakePreview:
    """Return the face in the middle frame of a take, and what is wrong with it, if anything."""
    try:
        samples = take.samples()
        frame = samples[len(samples) // 2].load(Use.RGBD)
    except InputError:
        return TakePreview(None, "Cannot be read")
    if not (faces := finder.find(frame)):
        return TakePreview(None, "No face")
    flaw = Flaw.SEVERAL_FACES if is_crowded(faces) else find_flaw(frame, faces[0])
    return TakePreview(Capture.of(frame, faces[0]).thumbnail(), flaw and flaw.capitalize())
