"""Whether a face is seen well enough, and if not, what the person can do about it."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from rgbd_app.face.covering import Covering, find_covering
from rgbd_app.face.face import Face
from rgbd_app.face.liveness import readings_on, real_size
from rgbd_app.face.posing import fit_mean_mesh
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Frame


class Flaw(StrEnum):
    TOO_FAR = "too far"
    TOO_NEAR = "too near"
    TURNED_AWAY = "turned away"
    TOO_DARK = "too dark"
    BLURRED = "blurred"
    DEPTH_MISSING = "depth missing"
    DEPTH_DROPPED = "depth dropped"
    MISALIGNED = "misaligned"
    DEPTH_SCALE = "depth scale"
    DISPARITY = "disparity"
    CUT_OFF = "cut off"
    COVERED = "covered"
    MASK = "mask"
    SUNGLASSES = "sunglasses"
    SEVERAL_FACES = "several faces"  # a flaw of a frame, so `find_flaw` never gives it

    @property
    def advice(self) -> str:
        return _ADVICE[self]

    @property
    def is_in_the_coding(self) -> bool:
        """Whether the depth's values are misread, so that no other view would be better."""
        return self in (Flaw.DEPTH_SCALE, Flaw.DISPARITY)

    @property
    def hides_a_part(self) -> bool:
        """Whether part of the face is hidden. Such a face may be named, but is not enrolled."""
        return self is Flaw.CUT_OFF or self in _COVERINGS.values()


_ADVICE = {
    Flaw.TOO_FAR: "The face is too far away; come closer to the camera.",
    Flaw.TOO_NEAR: "The face is too near; move back from the camera.",
    Flaw.TURNED_AWAY: "The face is turned away; look towards the camera.",
    Flaw.TOO_DARK: "The face is too dark; add light, or use depth alone.",
    Flaw.BLURRED: "The face is blurred; hold still.",
    Flaw.DEPTH_MISSING: "Depth is missing on the face; move into the sensor's view and range.",
    Flaw.DEPTH_DROPPED: (
        "This frame came without its depth, so liveness cannot be checked; "
        "use another frame, or choose colour alone."
    ),
    Flaw.MISALIGNED: (
        "The colour and the depth do not line up on this face; "
        "register the depth to the colour, or choose one of them alone."
    ),
    Flaw.DEPTH_SCALE: (
        "Unless this is a model of a head, the depth's unit or the intrinsics are wrong; give the "
        "millimetres per unit with --depth-scale or a manifest's depth_scale column "
        "(0.125 for depth that is shifted by three bits)."
    ),
    Flaw.DISPARITY: (
        "The face is hollow in the depth, which looks like disparity or inverse depth; "
        "convert it to distances, or choose colour alone (--use rgb)."
    ),
    Flaw.CUT_OFF: "The face is partly outside the picture; move towards the middle.",
    Flaw.COVERED: "Something hides part of the face; show all of it to the camera.",
    Flaw.MASK: "The mouth and nose are covered; take off the mask.",
    Flaw.SUNGLASSES: "The eyes are covered; take off the sunglasses.",
    Flaw.SEVERAL_FACES: "There are several faces; only one person should be in view.",
}
_COVERINGS = {
    Covering.MASK: Flaw.MASK,
    Covering.SUNGLASSES: Flaw.SUNGLASSES,
    Covering.OTHER: Flaw.COVERED,
}


@dataclass(frozen=True)
class _Limits:
    height_px: float
    distance_mm: tuple[float, float]
    yaw: float
    pitch: float
    brightness: float
    sharpness: float
    depth_share: float


# A face outside recognition's limits is never named, so they are wide. A poor enrolment spoils
# every later match, so enrolment asks for the quality of nearly all frontal training captures.
_RECOGNITION = _Limits(24, (200, 3000), 72, 50, brightness=16, sharpness=0.15, depth_share=0.5)
_ENROLMENT = _Limits(32, (300, 1800), 35, 30, brightness=45, sharpness=0.34, depth_share=0.8)
_FEATURES = 0.55  # the middle of a face's box, as a share of each side, holds its eyes and mouth
_DIRECTIONS = np.array([(np.cos(a), np.sin(a)) for a in np.arange(8) * np.pi / 8], np.float32)
_SENSOR_RANGE_MM = (500, 3000)  # outside this, distance is the likely cause of missing depth


def find_flaw(frame: Frame, face: Face, *, enrolling: bool = False) -> Flaw | None:
    """Return the flaw to put right first, or None. A face found in depth has no picture flaws."""
    if frame.depth_dropped:
        return Flaw.DEPTH_DROPPED
    limits = _ENROLMENT if enrolling else _RECOGNITION
    lacks_depth = frame.depth_mm is not None and _depth_share(frame, face) < limits.depth_share
    nearest, farthest = limits.distance_mm
    if lacks_depth:
        nearest, farthest = _SENSOR_RANGE_MM
    distance = _distance_mm(frame, face)
    if face.box.height < limits.height_px or (distance is not None and distance > farthest):
        return Flaw.TOO_FAR
    if distance is not None and distance < nearest:
        return Flaw.TOO_NEAR
    # A cut face may be named, so in recognition the flaws that forbid a name must come first.
    cut_off = Flaw.CUT_OFF if _is_cut_off(frame, face) else None
    if cut_off and enrolling:
        return cut_off
    if abs(face.angles.yaw) > limits.yaw or abs(face.angles.pitch) > limits.pitch:
        return Flaw.TURNED_AWAY
    if lacks_depth:
        return Flaw.DEPTH_MISSING
    picture = None if face.mesh is None else face.as_seen(frame).color
    if picture is None or face.mesh is None:
        return cut_off
    inner = picture[face.box.grown(0.8).slices(frame.shape)]
    grey = cv2.cvtColor(inner, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (40, 48), interpolation=cv2.INTER_AREA).astype(np.float32)
    if np.mean(grey >= limits.brightness) < 0.1:  # highlights are judged, as dark skin has them too
        return Flaw.TOO_DARK
    sharpness = _sharpness(grey)
    if sharpness < limits.sharpness:
        return Flaw.BLURRED
    if cut_off or not _would_show_a_covering(face, sharpness):
        return cut_off
    covering = find_covering(picture, face.mesh)
    return None if covering is None else _COVERINGS[covering]


def _is_cut_off(frame: Frame, face: Face) -> bool:
    """Whether the eyes or mouth leave the frame. Losing the forehead or cheeks does not count."""
    x, y, width, height = face.box.grown(_FEATURES)
    eyes = face.fiducials[:4].reshape(2, 2, 2).mean(axis=1)  # a turn takes one out of the middle
    points = np.vstack([eyes, (x, y), (x + width, y + height)])
    return bool(np.any((points < 0) | (points > frame.shape[::-1])))


def _would_show_a_covering(face: Face, sharpness: float) -> bool:
    """Whether the view is good enough to judge. In a poor one, a bare face can look covered."""
    return (
        face.box.height >= _ENROLMENT.height_px
        and abs(face.angles.pitch) <= _ENROLMENT.pitch
        and sharpness >= _ENROLMENT.sharpness
    )


def _depth_share(frame: Frame, face: Face) -> float:
    if face.pose is None:
        return 0.0
    _, _, depth = readings_on(frame, face, real_size(face))
    return np.count_nonzero(depth) / max(len(depth), 1)


def _distance_mm(frame: Frame, face: Face) -> float | None:
    """Return the measured distance, or else one from the face's size. It needs a pinhole camera."""
    if frame.depth_mm is None or not isinstance(frame.camera, Pinhole):
        return None
    if face.pose is not None:
        return float(face.pose.translation_mm[2])
    return None if face.mesh is None else frame.camera.fx / fit_mean_mesh(face.mesh).scale


def _sharpness(grey: np.ndarray) -> float:
    """Fine detail as a share of coarser detail, in the direction that has least.

    Motion blurs along one direction only. The share does not depend on exposure or contrast.
    """
    sharp, soft = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.5))
    return float(np.min(_slopes(sharp - soft) / np.maximum(_slopes(soft), 1e-6)))


def _slopes(grey: np.ndarray) -> np.ndarray:
    """The size of the image's derivative along each of `_DIRECTIONS`, away from its border."""
    gradient = np.array([cv2.Sobel(grey, -1, x, 1 - x)[2:-2, 2:-2] for x in (1, 0)])
    slopes = _DIRECTIONS @ gradient.reshape(2, -1)
    return np.sqrt(np.einsum("ij,ij->i", slopes, slopes))
