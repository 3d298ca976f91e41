"""What stands in the way of naming or enrolling each face of a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from rgbd_app.face.face import Face
from rgbd_app.face.liveness import (
    Shape,
    depth_scale_error,
    is_behind_someone,
    is_turned,
    real_size,
    shape_under,
)
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.imaging.frame import Frame


class Liveness(StrEnum):
    """It is not checked without depth on the face, or where that depth cannot tell."""

    PASSED = "passed"
    FAILED = "failed"
    NOT_CHECKED = "not_checked"


@dataclass(frozen=True)
class FaceCheck:
    """`spoof` says why liveness failed. In a frame with depth, an unchecked face has a flaw.

    `measured` is a sentence that goes before the flaw's advice.
    """

    liveness: Liveness
    flaw: Flaw | None
    spoof: str | None = None
    measured: str = ""

    @property
    def advice(self) -> str | None:
        return self.flaw and f"{self.measured} {self.flaw.advice}".lstrip()


def check_faces(frame: Frame, faces: Sequence[Face], *, enrolling: bool = False) -> list[FaceCheck]:
    return [check_face(frame, face, faces, enrolling=enrolling) for face in faces]


def check_face(
    frame: Frame, face: Face, others: Sequence[Face] = (), *, enrolling: bool = False
) -> FaceCheck:
    """A real face among the frame's `others` shows that its colour and its depth line up."""
    shape, flaw = shape_under(frame, face), find_flaw(frame, face, enrolling=enrolling)
    in_depth_alone = face.mesh is None
    match shape:
        case Shape.FACE:
            return FaceCheck(Liveness.PASSED, flaw)
        case Shape.HOLLOW:
            flaw = Flaw.DISPARITY
        case Shape.WRONG_SCALE:
            error = depth_scale_error(frame, face)
            measured = f"The depth makes this face about {error:.2g} times life size."
            return FaceCheck(Liveness.NOT_CHECKED, Flaw.DEPTH_SCALE, measured=measured)
        case Shape.UNSEEN if frame.depth_mm is None:
            pass
        case Shape.UNSEEN:
            flaw = flaw if flaw and not flaw.hides_a_part else Flaw.DEPTH_MISSING
        case Shape.SHEET | Shape.UNCLEAR | Shape.BACKGROUND if in_depth_alone:
            flaw = Flaw.TURNED_AWAY  # a sheet shows no face in depth, but the back of a head may
        case Shape.UNCLEAR if is_turned(face):
            flaw = Flaw.TURNED_AWAY
        case Shape.UNCLEAR | Shape.BACKGROUND:
            flaw = Flaw.MISALIGNED
        case _ if is_behind_someone(frame, face) and not any(
            shape_under(frame, other) is Shape.FACE for other in others
        ):
            flaw = Flaw.MISALIGNED
        case Shape.WRONG_SIZE:
            reason = (
                f"The face is {real_size(face):.0%} of life size, like a picture. "
                "If it is a person, check the depth's unit (--depth-scale) and the intrinsics."
            )
            return FaceCheck(Liveness.FAILED, flaw, reason)
        case Shape.SHEET:
            reason = "The face is flat or evenly bent, like a photograph or a screen."
            return FaceCheck(Liveness.FAILED, flaw, reason)
    return FaceCheck(Liveness.NOT_CHECKED, flaw)
