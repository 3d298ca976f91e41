"""The face that is being inspected, and everything that is computed about it, without Qt."""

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
    """A face in the source's current frame.

    earlier: the frames of video that came before it.
    name: the person that it was recognised as, if anyone.
    label: the person that the data set says it is.
    file: the file that the frame is from, or None for a sensor.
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

    def owner(self, expected: str | None = None) -> str | None:
        """Return the name that the capture is now stored under, or None if it was deleted.

        The captures of the person `expected` are searched first, which is much faster.
        """
        for name in [expected, None] if expected else [None]:
            for info in self.gallery.captures(name):
                if info.id == self.capture_id:
                    return info.name
        return None


Target = SourceFace | EnrolledCapture


@dataclass(frozen=True, eq=False)
class Inspection:
    """The pictures, the shape and the sparse codes of one face.

    pictures: an RGB uint8 picture for each step that this face has.
    paper: the face as the paper's method relights it, which needs colour and depth.
    head: the head fitted to this face, or one fused from several views.
    codes: the sparse codes, or None without a model.
    mapped_codes: the colour code and the depth code, each mapped to the canonical atoms.
    n_frames: the number of frames whose depth was fused.
    """

    target: Target
    source: SourceFace
    canonical: CanonicalFace
    pictures: dict[Step, np.ndarray]
    frontal: Cutout | None
    paper: Cutout | None
    head: TexturedHead
    codes: Codes | None
    mapped_codes: tuple[np.ndarray, np.ndarray] | None
    n_frames: int = 1

    @property
    def why_missing(self) -> str:
        """The reason that some steps have no picture."""
        return "Needs depth" if self.canonical.estimated else "Needs colour"

    @property
    def why_no_frontal(self) -> str:
        """The reason that `frontal` is None, or an empty string."""
        return self.canonical.why_no_frontal or ""

    @property
    def agreement(self) -> np.ndarray | None:
        """Each atom's share of the cosine between the two mapped codes."""
        if self.mapped_codes is None:
            return None
        color, depth = self.mapped_codes
        return color * depth / max(np.linalg.norm(color) * np.linalg.norm(depth), 1e-12)


def inspect_target(target: Target, model: Model | None, *, steady: bool) -> Inspection:
    """Inspect one face. With `steady`, the depth of the earlier frames is fused with its own."""
    source = target if isinstance(target, SourceFace) else _find_face(target)
    if source is None:
        raise InputError("No face is found in that capture; choose another, or enrol it again.")
    codes = model.codes(source.frame, source.face) if model else None
    mapped_codes = None
    if model and codes and source.face.use is Use.RGBD:
        assert codes.color is not None and codes.depth is not None
        mapped_codes = model.color.transform @ codes.color, model.depth.transform @ codes.depth
    canonical, n_frames = inspect_face(source.frame, source.face, source.earlier if steady else ())
    pictures = {step: image for step in Step if (image := canonical.picture(step)) is not None}
    return Inspection(
        target=target,
        source=source,
        canonical=canonical,
        pictures=pictures,
        frontal=canonical.frontal_cutout,
        head=canonical.head,
        paper=papers_version(canonical),
        codes=codes,
        mapped_codes=mapped_codes,
        n_frames=n_frames,
    )


def with_fused_head(inspection: Inspection, progress: Progress) -> Inspection:
    """Fuse the head from all of an enrolled person's captures, or from the frames of video."""
    target, faces = inspection.target, [inspection.canonical]
    if isinstance(target, EnrolledCapture):
        name = target.owner()
        others = [i.id for i in target.gallery.captures(name) if i.id != target.capture_id]
        for done, other in enumerate(others if name else []):
            progress("Fusing views", done, len(others))
            if source := _find_face(EnrolledCapture(target.gallery, other)):
                faces.append(canonical_face(source.frame, source.face))
    else:
        finder = FaceFinder()
        for done, frame in enumerate(reversed(target.earlier)):
            progress("Fusing views", done, len(target.earlier))
            if (face := finder.follow(frame, faces[-1].face)) is None:
                break
            faces.append(canonical_face(frame, face))
    return replace(inspection, head=fuse_heads(faces))


def _find_face(enrolled: EnrolledCapture) -> SourceFace | None:
    capture = enrolled.gallery.capture(enrolled.capture_id)
    face = capture.find_face(FaceFinder())
    return SourceFace(capture.frame, face) if face else None
