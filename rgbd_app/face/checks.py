"""The liveness and quality checks that a face must pass to be named or enrolled."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from rgbd_app.face.depth_coding import find_coding_fault
from rgbd_app.face.face import Face
from rgbd_app.face.liveness import Shape, is_behind_someone, is_turned, real_size, shape_under
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.imaging.frame import Frame


class Liveness(StrEnum):
    """The result of the check that a face is real and not a picture.

    It is `NOT_CHECKED` if there is no depth on the face, or if the depth is inconclusive.
    """

    PASSED = "passed"
    FAILED = "failed"
    NOT_CHECKED = "not_checked"


@dataclass(frozen=True)
class FaceCheck:
    """The result of checking one face.

    flaw: its quality problem, if any. A face always has one if its frame has depth and its liveness
        could not be checked.
    spoof: why liveness failed.
    measured: a sentence with a measurement, which is shown before the flaw's advice.
    """

    liveness: Liveness
    flaw: Flaw | None
    spoof: str | None = None
    measured: str = ""

    @property
    def is_usable(self) -> bool:
        """Whether the view is good enough to be named. A partly hidden face may be."""
        return self.flaw is None or self.flaw.hides_a_part

    @property
    def advice(self) -> str | None:
        return self.flaw and f"{self.measured} {self.flaw.advice}".lstrip()


def check_faces(frame: Frame, faces: Sequence[Face], *, enrolling: bool = False) -> list[FaceCheck]:
    return [check_face(frame, face, faces, enrolling=enrolling) for face in faces]


def check_face(
    frame: Frame, face: Face, others: Sequence[Face] = (), *, enrolling: bool = False
) -> FaceCheck:
    """Check a face's liveness and quality.

    `others` are the frame's faces. If one of them is real, the colour and depth must be registered,
    so a flat face is a spoof and not a misalignment.
    """
    shape, flaw = shape_under(frame, face), find_flaw(frame, face, enrolling=enrolling)
    if fault := find_coding_fault(frame, face, shape):
        return FaceCheck(Liveness.NOT_CHECKED, fault.flaw, measured=fault.measured)
    in_depth_alone = face.mesh is None
    match shape:
        case Shape.FACE:
            return FaceCheck(Liveness.PASSED, flaw)
        case Shape.UNSEEN if frame.depth_mm is None:
            pass
        case Shape.UNSEEN:
            flaw = flaw if flaw and not flaw.hides_a_part else Flaw.DEPTH_MISSING
        case Shape.SHEET | Shape.UNCLEAR | Shape.BACKGROUND if in_depth_alone:
            flaw = Flaw.TURNED_AWAY  # a print gives no face in depth, but the back of a head may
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
