"""A face's appearance as a tiny aligned image, which the tracker matches from frame to frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.warping import Similarity, cut_out
from rgbd_app.learning.arrays import unit_rows

_SIDE, _REACH = 24, 5  # a patch's side, and how far a face may move per frame, in patch pixels
_FIDUCIALS = np.array(
    [(3, 6), (9, 6), (14, 6), (20, 6), (11.5, 13), (8.5, 14), (14.5, 14), (7, 19), (16, 19)]
)
# These are correlations between patches. Those of two people seldom reach 0.8, or 0.6 in depth.
_ALIKE, _ALIKE_IN_DEPTH, _UNCHANGED = 0.84, 0.7, 0.92
_HEAD_SIDE = 48
_HEAD_FIDUCIALS = _FIDUCIALS + np.array([11.5, 15.5])  # the head's picture is twice as wide
_HEAD_PIXELS = np.dstack(np.meshgrid(*[np.arange(_HEAD_SIDE, dtype=np.float32)] * 2))
# The weights of the whole head and of the face alone, and the correlation that each must keep.
# Two people hardly ever keep both, even in the same pose and light, unless their hair is cut off.
_ON_HEAD, _ON_FACE = (
    np.clip(3 - 3 * np.linalg.norm((_HEAD_PIXELS - centre) / radii, axis=2), 0, 1)
    for centre, radii in [((23, 22), (27, 27)), ((23, 27), (11, 13))]
)
_SAME_HEAD, _SAME_FACE = 0.78, 0.75


@dataclass(frozen=True, eq=False)
class AppearancePatch:
    """A high-pass filtered image of a face, from the brows to the mouth.

    head: a grey picture of the whole head, as uint8.
    picture: whether it was cut from colour or from infrared. It is None for depth.
    """

    detail: np.ndarray
    head: np.ndarray
    picture: Use | None

    @staticmethod
    def of(frame: Frame, face: Face) -> "AppearancePatch":
        around, _ = _surroundings(frame, face)
        head, _ = _grey(frame, face, _HEAD_FIDUCIALS, _HEAD_SIDE)
        head = cv2.convertScaleAbs(head, alpha=255 / max(head.max(), 1))
        return AppearancePatch(around[_REACH:-_REACH, _REACH:-_REACH], head, face.use.picture)

    def follows(self, earlier: "AppearancePatch") -> bool:
        """Whether this is the face of `earlier` a moment later, and not someone else's.

        A face that talks or turns soon stops being like itself. Its head, with the hair and the
        outline, still matches once optical flow has undone the movement.
        """
        if self.is_like(earlier):
            return True
        if not self.picture or self.picture is not earlier.picture:
            return False
        optical_flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        optical_flow.setFinestScale(0)
        flow = optical_flow.calc(earlier.head, self.head, np.zeros_like(_HEAD_PIXELS))
        before, now = _texture(earlier.head), _texture(self.head)
        now = cv2.remap(
            now, _HEAD_PIXELS + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        head, face = (_correlation(before * each, now * each) for each in (_ON_HEAD, _ON_FACE))
        return head >= _SAME_HEAD and face >= _SAME_FACE

    def is_like(self, other: "AppearancePatch") -> bool:
        """Whether the patches correlate as one face's do a moment apart."""
        least = _ALIKE if self.picture else _ALIKE_IN_DEPTH
        return self.picture is other.picture and _correlation(self.detail, other.detail) >= least

    def shift_in(self, frame: Frame, face: Face) -> np.ndarray | None:
        """Return the x and y by which `face` has moved in `frame`, or None if it has changed."""
        if not self.picture or _image(frame, face) is None:
            return None
        around, to_image = _surroundings(frame, face)
        scores = cv2.matchTemplate(around, self.detail, cv2.TM_CCORR_NORMED)
        _, _, _, (x, y) = cv2.minMaxLoc(scores)
        if not (0 < x < 2 * _REACH and 0 < y < 2 * _REACH):
            return None
        across, gain_x = _peak(*scores[y, x - 1 : x + 2])
        down, gain_y = _peak(*scores[y - 1 : y + 2, x])
        if scores[y, x] + gain_x + gain_y < _UNCHANGED:
            return None
        return to_image.scale * to_image.rotation @ (x + across - _REACH, y + down - _REACH)


def _image(frame: Frame, face: Face) -> np.ndarray | None:
    if face.mesh is None:
        return frame.depth_mm
    return frame.infrared if face.in_infrared else frame.color


def _surroundings(frame: Frame, face: Face) -> tuple[np.ndarray, Similarity]:
    """Return the patch with a margin, and the transform from its pixels to the frame's."""
    grey, to_image = _grey(frame, face, _FIDUCIALS + _REACH, _SIDE + 2 * _REACH)
    return grey - cv2.GaussianBlur(grey, (0, 0), 2), to_image


def _grey(frame: Frame, face: Face, places: np.ndarray, side: int) -> tuple[np.ndarray, Similarity]:
    """Cut out a square with the face's fiducials at `places`, and give its transform too."""
    image, to_image = _image(frame, face), Similarity.fit(places, face.fiducials)
    assert image is not None
    grey: np.ndarray = cut_out(image, to_image, (side, side)).astype(np.float32)
    if grey.ndim == 3:
        grey = cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY)
    elif face.in_infrared:
        grey = np.sqrt(grey)  # as a photograph would show it
    return grey, to_image


def _texture(head: np.ndarray) -> np.ndarray:
    """Fine detail with its contrast evened out, so that one strong edge does not decide a match."""
    logs = np.log(head + np.float32(20))
    detail = logs - cv2.GaussianBlur(logs, (0, 0), 1)
    return detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 3) + 1e-4)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(unit_rows(one.ravel()) @ unit_rows(other.ravel()))


def _peak(before: float, middle: float, after: float) -> tuple[float, float]:
    """Where the parabola through three samples peaks, and by how much it tops the middle one."""
    offset = (after - before) / max(2 * (2 * middle - before - after), 1e-6)
    return offset, (after - before) * offset / 4
