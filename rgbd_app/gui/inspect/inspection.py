"""What is being inspected, and all that is worked out about it off the Qt thread."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.canonical_face import CanonicalFace, canonical_face
from rgbd_app.face.canonical.fusing import fuse_heads
from rgbd_app.face.canonical.inspection import inspect_face, papers_version
from rgbd_app.face.canonical.relit import Step
from rgbd_app.face.canonical.textured_head import TexturedHead
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.pictures import Cutout

if TYPE_CHECKING:
    from rgbd_app.gallery.gallery import Gallery
    from rgbd_app.model.model import Codes, Model
    from rgbd_app.progress import Progress


@dataclass(frozen=True, eq=False)
class SourceFace:
    """A face in the source's current frame. `earlier` are the frames of video before it.

    name: whom it was recognised as, if anyone.
    label: whose face the data set says that it is.
    file: where the frame is from, unless that is a sensor.
    """

    frame: Frame
    face: Face
    earlier: tuple[Frame, ...] = ()
    name: str | None = None
    label: str | None = None
    file: str | None = None


@dataclass(frozen=True)
class EnrolledCapture:
    gallery: Gallery
    capture_id: int

    def owner(self, among: str | None = None) -> str | None:
        """Whose capture this is now; None once it is deleted. `among` is the likely answer."""
        for name in [among, None] if among else [None]:
            for info in self.gallery.captures(name):
                if info.id == self.capture_id:
                    return info.name
        return None


Subject = SourceFace | EnrolledCapture


@dataclass(frozen=True, eq=False)
class Inspection:
    """`codes` is None without a model.

    pictures: RGB uint8, for the steps that this face has.
    paper: the paper's version, for a face with colour and depth.
    head: this face's, or one fused from several views.
    in_common: the colour's code and the depth's, each mapped to the canonical atoms.
    frames: how many frames' depth was fused.
    """

    subject: Subject
    seen: SourceFace
    canonical: CanonicalFace
    pictures: dict[Step, np.ndarray]
    frontal: Cutout | None
    paper: Cutout | None
    head: TexturedHead
    codes: Codes | None
    in_common: tuple[np.ndarray, np.ndarray] | None
    frames: int = 1

    @property
    def lack(self) -> str:
        """Why some steps have no picture."""
        return "Needs depth" if self.canonical.estimated else "Needs colour"

    @property
    def no_frontal(self) -> str:
        """Why `frontal` is None, if it is."""
        return self.canonical.why_no_frontal or ""


def study(subject: Subject, model: Model | None, *, steady: bool) -> Inspection:
    seen = subject if isinstance(subject, SourceFace) else _found_again(subject)
    if seen is None:
        raise InputError("No face is found in that capture; choose another, or enrol it again.")
    codes, in_common = model.codes(seen.frame, seen.face) if model else None, None
    if model and codes and seen.face.use is Use.RGBD:
        assert codes.color is not None and codes.depth is not None
        in_common = model.color.transform @ codes.color, model.depth.transform @ codes.depth
    canonical, frames = inspect_face(seen.frame, seen.face, seen.earlier if steady else ())
    pictures = {step: image for step in Step if (image := canonical.picture(step)) is not None}
    frontal, head, paper = canonical.frontal_cutout, canonical.head, papers_version(canonical)
    return Inspection(
        subject, seen, canonical, pictures, frontal, paper, head, codes, in_common, frames
    )


def with_fused_head(made: Inspection, progress: Progress) -> Inspection:
    """From all of an enrolled person's captures, or the frames of video that led to a face."""
    subject, faces = made.subject, [made.canonical]
    if isinstance(subject, EnrolledCapture):
        name = subject.owner()
        others = [i.id for i in subject.gallery.captures(name) if i.id != subject.capture_id]
        for done, other in enumerate(others if name else []):
            progress("Fusing views", done, len(others))
            if seen := _found_again(EnrolledCapture(subject.gallery, other)):
                faces.append(canonical_face(seen.frame, seen.face))
    else:
        finder = FaceFinder()
        for done, frame in enumerate(reversed(subject.earlier)):
            progress("Fusing views", done, len(subject.earlier))
            if (face := finder.follow(frame, faces[-1].face)) is None:
                break
            faces.append(canonical_face(frame, face))
    return replace(made, head=fuse_heads(faces))


def _found_again(enrolled: EnrolledCapture) -> SourceFace | None:
    capture = enrolled.gallery.capture(enrolled.capture_id)
    face = capture.find_face(FaceFinder())
    return SourceFace(capture.frame, face) if face else None
