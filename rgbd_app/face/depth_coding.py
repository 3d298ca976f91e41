"""Noticing from a face that its depth is in the wrong unit, or holds disparity."""

from typing import NamedTuple

from rgbd_app.face.face import Face
from rgbd_app.face.liveness import MIN_RELIEF, Shape, real_size
from rgbd_app.face.quality import Flaw
from rgbd_app.face.relief import Relief, relief_under
from rgbd_app.imaging.frame import Frame

_MOST_RELIEF = 2.3  # times the mean face's; training faces have up to 1.9
_CLEAR_CORRELATION = 0.35  # with the mean face's relief; no simulated sheet has passed 0.31
_HOLLOW_SLOPES = -0.2  # a correlation; half-hidden faces stay above 0, and disparity under -0.35


class CodingFault(NamedTuple):
    """What is wrong with the depth, and a sentence with the measurement if there is one."""

    flaw: Flaw
    measured: str = ""


def find_coding_fault(frame: Frame, face: Face, shape: Shape) -> CodingFault | None:
    """`shape` is what the depth shows under the face if it is taken as millimetres."""
    if frame.depth_mm is None or face.mesh is None or shape is Shape.UNSEEN:
        return None
    relief = relief_under(face.mesh, frame.depth_mm)
    if shape in (Shape.SHEET, Shape.WRONG_SIZE):
        # A tilted print can slope against the pictured face, so only its relief may call it hollow.
        is_hollow = relief.correlation < -_CLEAR_CORRELATION
    else:
        is_hollow = relief.overall_correlation < _HOLLOW_SLOPES
    if is_hollow:
        return CodingFault(Flaw.DISPARITY)
    scale = _scale_by_size(face, shape, relief) if frame.camera else _scale_by_relief(shape, relief)
    if scale is None:
        return None
    measured = f"The depth makes this face about {scale:.2g} times life size."
    return CodingFault(Flaw.DEPTH_SCALE, measured)


def _scale_by_size(face: Face, shape: Shape, relief: Relief) -> float | None:
    """The face's size, if that is wrong although the face has its relief."""
    if shape is not Shape.WRONG_SIZE:
        return None
    size = real_size(face)
    is_too_deep_for_a_print = size > 1 and relief.ratio > MIN_RELIEF * size
    return size if is_too_deep_for_a_print or relief.correlation > _CLEAR_CORRELATION else None


def _scale_by_relief(shape: Shape, relief: Relief) -> float | None:
    """Without intrinsics the face's width is unknown, so only its depth can show a wrong scale."""
    if relief.correlation > _CLEAR_CORRELATION:
        is_wrong = shape is Shape.SHEET or relief.ratio > _MOST_RELIEF
    else:  # a turned face's relief is never clear, but its tilt shows the scale too
        is_clear = relief.overall_correlation > 2 * _CLEAR_CORRELATION
        is_wrong = is_clear and relief.overall_ratio > _MOST_RELIEF and shape is not Shape.FACE
    return relief.overall_ratio if is_wrong else None
