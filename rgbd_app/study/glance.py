"""A look at a take, to tell the operator whether it wants taking again."""

from typing import NamedTuple

import numpy as np

from rgbd_app.enrolment.enroller import is_crowded
from rgbd_app.errors import InputError
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.gallery.capture import Capture
from rgbd_app.imaging.frame import Use
from rgbd_app.study.takes import Take


class Glance(NamedTuple):
    thumbnail: np.ndarray | None
    problem: str | None


def glance(take: Take, finder: FaceFinder) -> Glance:
    """At its middle frame."""
    try:
        samples = take.samples()
        frame = samples[len(samples) // 2].load(Use.RGBD)
    except InputError:
        return Glance(None, "Cannot be read")
    if not (faces := finder.find(frame)):
        return Glance(None, "No face")
    flaw = Flaw.SEVERAL_FACES if is_crowded(faces) else find_flaw(frame, faces[0])
    return Glance(Capture.of(frame, faces[0]).thumbnail(), flaw and flaw.capitalize())
