"""Tiny aligned pictures of a face, which show cheaply where it has moved and if it has changed."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.warping import Similarity, cut_out
from rgbd_app.learning.arrays import unit_rows

_SIDE, _REACH = 24, 5  # pixels of a patch, and how many of them a face may move between frames
_FIDUCIALS = np.array(
    [(3, 6), (9, 6), (14, 6), (20, 6), (11.5, 13), (8.5, 14), (14.5, 14), (7, 19), (16, 19)]
)
# Correlations. Two people's pictures seldom reach 0.8, and their depths seldom reach 0.6.
_ALIKE, _ALIKE_IN_DEPTH, _UNCHANGED = 0.84, 0.7, 0.92


@dataclass(frozen=True, eq=False)
class AppearancePatch:
    """The fine detail from brows to mouth, in the face's `picture`, or else in its depth."""

    detail: np.ndarray
    picture: Use | None

    @staticmethod
    def of(frame: Frame, face: Face) -> "AppearancePatch":
        around, _ = _surroundings(frame, face)
        return AppearancePatch(around[_REACH:-_REACH, _REACH:-_REACH], face.use.picture)

    def is_like(self, other: "AppearancePatch", *, slack: float = 0) -> bool:
        """Whether they differ no more than one face does within a moment, or `slack` more."""
        correlation = unit_rows(self.detail.ravel()) @ unit_rows(other.detail.ravel())
        least = _ALIKE if self.picture else _ALIKE_IN_DEPTH
        return self.picture is other.picture and bool(correlation >= least - slack)

    def shift_in(self, frame: Frame, face: Face) -> np.ndarray | None:
        """The x and y by which `face` has moved in `frame`, if it still looks just like this."""
        if not self.picture or _image(frame, face) is None:
            return None
        around, to_image = _surroundings(frame, face)
        scores = cv2.matchTemplate(around, self.detail, cv2.TM_CCORR_NORMED)
        _, _, _, (x, y) = cv2.minMaxLoc(scores)
        if not (0 < x < 2 * _REACH and 0 < y < 2 * _REACH):
            return None
        (across, gain_x), (down, gain_y) = (
            _peak(*line) for line in (scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x])
        )
        if scores[y, x] + gain_x + gain_y < _UNCHANGED:
            return None
        return to_image.scale * to_image.rotation @ (x + across - _REACH, y + down - _REACH)


def _image(frame: Frame, face: Face) -> np.ndarray | None:
    return (
        frame.depth_mm if face.mesh is None else frame.infrared if face.in_infrared else frame.color
    )


def _surroundings(frame: Frame, face: Face) -> tuple[np.ndarray, Similarity]:
    """The detail of the patch with a margin, and where its pixels lie in the frame."""
    image, side = _image(frame, face), _SIDE + 2 * _REACH
    assert image is not None
    to_image = Similarity.fit(_FIDUCIALS + _REACH, face.fiducials)
    grey: np.ndarray = cut_out(image, to_image, (side, side)).astype(np.float32)
    if grey.ndim == 3:
        grey = cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY)
    elif face.in_infrared:
        grey = np.sqrt(grey)  # as a photograph would show it
    return grey - cv2.GaussianBlur(grey, (0, 0), 2), to_image


def _peak(before: float, middle: float, after: float) -> tuple[float, float]:
    """Where the parabola through three samples peaks, and by how much it tops the middle one."""
    offset = (after - before) / max(2 * (2 * middle - before - after), 1e-6)
    return offset, (after - before) * offset / 4
