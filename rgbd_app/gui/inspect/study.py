"""What is being inspected, and all that is worked out about it off the Qt thread."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.inspection import inspect_face
from rgbd_app.face.canonical.relit import RelitFace, Step, head_box
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame

if TYPE_CHECKING:
    from rgbd_app.gallery.gallery import Gallery
    from rgbd_app.model.model import Codes, Model


@dataclass(frozen=True, eq=False)
class Seen:
    """A face in the source's current frame. `earlier` are the frames of video before it."""

    frame: Frame
    face: Face
    earlier: tuple[Frame, ...] = ()


@dataclass(frozen=True)
class Enrolled:
    gallery: Gallery
    capture_id: int

    def owner(self, among: str | None = None) -> str | None:
        """Whose capture this is now; None once it is deleted. `among` is the likely answer."""
        for name in [among, None] if among else [None]:
            for info in self.gallery.captures(name):
                if info.id == self.capture_id:
                    return info.name
        return None


Subject = Seen | Enrolled


@dataclass(frozen=True, eq=False)
class Study:
    """`relit` is None for a face without depth, and `codes` without a model.

    pictures: RGB uint8, for the steps that this face has.
    frames: how many frames' depth was fused.
    """

    subject: Subject
    relit: RelitFace | None
    pictures: dict[Step, np.ndarray]
    codes: Codes | None
    frames: int = 1

    @property
    def lack(self) -> str:
        """Why some steps have no picture."""
        return "Needs depth" if self.relit is None else "Needs colour"


def study(subject: Subject, model: Model | None, *, steady: bool) -> Study:
    seen = subject if isinstance(subject, Seen) else _found_again(subject)
    frame, face = seen.frame, seen.face
    codes = model.codes(frame, face) if model else None
    if face.pose is None:
        assert frame.color is not None
        crop = frame.color[head_box(face).slices(frame.shape)]
        return Study(subject, None, {Step.COLOR: crop}, codes)
    relit, frames = inspect_face(frame, face, seen.earlier if steady else ())
    pictures = {step: image for step in Step if (image := relit.picture(step)) is not None}
    return Study(subject, relit, pictures, codes, frames)


def _found_again(enrolled: Enrolled) -> Seen:
    capture = enrolled.gallery.capture(enrolled.capture_id)
    face = capture.find_face(FaceFinder())
    if face is None:
        raise InputError("No face is found in that capture; choose another, or enrol it again.")
    return Seen(capture.frame, face)
