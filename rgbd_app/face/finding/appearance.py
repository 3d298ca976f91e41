"""A face's appearance as a tiny aligned image, which the tracker matches from frame to frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rgbd_app.face.face import Face
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.warping import Similarity, cut_out
from rgbd_app.learning.arrays import unit_rows

_SIDE, _REACH = 24, 5  # a patch's side, and how far a face may move per frame, in patch pixels
_FIDUCIALS = np.array(
    [(3, 6), (9, 6), (14, 6), (20, 6), (11.5, 13), (8.5, 14), (14.5, 14), (7, 19), (16, 19)]
)
_ROWS, _COLUMNS = np.indices((_SIDE, _SIDE), np.float32)
# Pictures are compared within an oval, because the background shows in their corners. Depth is
# compared whole, because its outline tells more than its noisy middle.
_OVAL = np.clip(3 * (1 - np.hypot((_COLUMNS - 11.5) / 13, (_ROWS - 11) / 15)), 0, 1)
# These are correlations between patches. Two people in the same pose are alike about once in a
# thousand times, or four times in a hundred in depth.
_ALIKE, _ALIKE_IN_DEPTH, _UNCHANGED = 0.89, 0.7, 0.94


@dataclass(frozen=True, eq=False)
class AppearancePatch:
    """A high-pass filtered image of a face, from the brows to the mouth.

    picture: whether it was cut from colour or from infrared. It is None for depth.
    """

    detail: np.ndarray
    picture: Use | None

    @staticmethod
    def of(frame: Frame, face: Face) -> "AppearancePatch":
        around, _ = _surroundings(frame, face)
        return AppearancePatch(around[_REACH:-_REACH, _REACH:-_REACH], face.use.picture)

    def is_like(self, other: "AppearancePatch", *, slack: float = 0) -> bool:
        """Whether the patches correlate as one face's do a moment apart, allowing `slack` less."""
        correlation = self._vectors(self.detail) @ self._vectors(other.detail)
        least = _ALIKE if self.picture else _ALIKE_IN_DEPTH
        return self.picture is other.picture and bool(correlation >= least - slack)

    def shift_in(self, frame: Frame, face: Face) -> np.ndarray | None:
        """Return the x and y by which `face` has moved in `frame`, or None if it has changed."""
        if not self.picture or _image(frame, face) is None:
            return None
        around, to_image = _surroundings(frame, face)
        windows = sliding_window_view(around, self.detail.shape)
        scores = self._vectors(windows) @ self._vectors(self.detail)
        _, _, _, (x, y) = cv2.minMaxLoc(scores)
        if not (0 < x < 2 * _REACH and 0 < y < 2 * _REACH):
            return None
        across, gain_x = _peak(*scores[y, x - 1 : x + 2])
        down, gain_y = _peak(*scores[y - 1 : y + 2, x])
        if scores[y, x] + gain_x + gain_y < _UNCHANGED:
            return None
        return to_image.scale * to_image.rotation @ (x + across - _REACH, y + down - _REACH)

    def _vectors(self, patches: np.ndarray) -> np.ndarray:
        """Turn patches (..., side, side) into unit vectors, whose products are correlations."""
        weighted = patches * _OVAL if self.picture else patches
        return unit_rows(weighted.reshape(*patches.shape[:-2], -1))


def _image(frame: Frame, face: Face) -> np.ndarray | None:
    if face.mesh is None:
        return frame.depth_mm
    return frame.infrared if face.in_infrared else frame.color


def _surroundings(frame: Frame, face: Face) -> tuple[np.ndarray, Similarity]:
    """Return the patch with a margin, and the transform from its pixels to the frame's."""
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
