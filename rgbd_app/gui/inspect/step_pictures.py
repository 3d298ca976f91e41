"""What the Steps page shows of an inspection. This module does not use Qt."""

import numpy as np

from rgbd_app.face.canonical.inspection import picture_of
from rgbd_app.face.canonical.relit import Step
from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.imaging import pictures


class StepPictures:
    """The pictures of each step and the values in them, under the page's two options.

    An option that the face cannot follow is ignored: a face without depth has no measured normals,
    and one without colour has no filled pixels.
    """

    def __init__(
        self, inspection: Inspection, *, measured: bool = False, mark_filled: bool = False
    ) -> None:
        self.inspection = inspection
        self._face = face = inspection.canonical
        self.normals_kind = "measured" if measured else "fitted"
        if face.estimated:
            self.normals_kind = "estimated"
        self._filled = face.filled if mark_filled else None

    @property
    def names(self) -> list[str]:
        """The names that an export knows these pictures by, in the order of the page."""
        normals = "measured_normals" if self.normals_kind == "measured" else "normals"
        results = ["canonical", "frontal"] if self._filled is None else ["filled", "frontal_filled"]
        return ["color", "depth", normals, "shading", "albedo", *results, "paper"]

    def picture(self, step: Step) -> np.ndarray | None:
        plain, coverage = self.inspection.pictures.get(step), self._face.coverage
        if step is Step.NORMALS and self.normals_kind == "measured":
            return pictures.on_backdrop(pictures.normals_picture(self._normals()), coverage)
        if step is Step.CANONICAL and plain is not None and self._filled is not None:
            return pictures.marked(plain, self._filled * coverage)
        return plain

    def frontal(self) -> np.ndarray | None:
        cutout = self.inspection.frontal
        if self._filled is not None:
            cutout = picture_of(self._face, "frontal_filled")
        return cutout.against() if cutout else None

    def value_at(self, step: Step, x: float, y: float) -> str:
        """Return the value of a step at a point, given in shares of the width and height."""
        face = self._face
        pixel = int(y * face.shape[0]), int(x * face.shape[1])
        if step not in self.inspection.pictures or not face.mask[pixel]:
            return ""
        match step:
            case Step.DEPTH:
                return f"{face.points_mm[pixel][2]:.1f} mm"
            case Step.NORMALS:
                return "{:+.2f} {:+.2f} {:+.2f}".format(*self._normals()[pixel])
            case Step.SHADING:
                return "{:.2f} {:.2f} {:.2f}".format(*getattr(face, step)[pixel])
        return "RGB {} {} {}".format(*getattr(face, step)[pixel])

    def _normals(self) -> np.ndarray:
        measured = self._face.measured_normals if self.normals_kind == "measured" else None
        return self._face.normals if measured is None else measured
