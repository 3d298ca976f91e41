"""Detecting new faces in video, a part of the picture at a time."""

import math
from collections.abc import Sequence
from itertools import cycle

from rgbd_app.face.face import Face
from rgbd_app.face.finding.color_finder import regions_of
from rgbd_app.face.finding.depth_finder import FOCAL_LENGTHS_PX
from rgbd_app.face.finding.finder import FaceFinder, is_dim
from rgbd_app.imaging.camera import Camera, Pinhole
from rgbd_app.imaging.frame import Frame

# Each part of the picture is searched once in this many seconds of video.
_WHOLE_PICTURE_S, _OTHER_REGIONS_S, _DEPTH_S = 0.13, 0.45, 0.25


class DetectionScheduler:
    """Runs the face detectors on the parts of each frame that are due.

    The work is spread evenly over the video's time, so video with a low frame rate is searched in
    every frame.
    """

    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._clock_s = 0.0
        self._camera: Camera | None = None
        self._focal_lengths = cycle(FOCAL_LENGTHS_PX[1::3])

    def new_faces(
        self, frame: Frame, known: Sequence[Face], step_s: float, *, is_urgent: bool = False
    ) -> list[Face]:
        """Advance by `step_s` seconds, and return the faces in the due parts that are not `known`.

        is_urgent: search the whole picture now, as when a tracked face has just been lost.
        """
        start, self._clock_s = self._clock_s, self._clock_s + step_s

        def is_due(period_s: float, phase: float = 0) -> bool:
            before, now = (math.floor(t / period_s + phase) for t in (start, self._clock_s))
            return now > before

        whole, *others = regions_of(frame.shape)
        regions = [whole] if is_urgent or is_due(_WHOLE_PICTURE_S) else []
        regions += [
            region
            for n, region in enumerate(others)
            if (is_urgent and region.is_near) or is_due(_OTHER_REGIONS_S, n / len(others))
        ]
        faces = self._finder.find_in_color(frame, regions, known)
        if is_dim(frame):
            faces += self._finder.find_in_infrared(frame, regions, [*known, *faces])
            if is_urgent or is_due(_DEPTH_S):
                faces += self._in_depth(frame, [*known, *faces])
        return faces

    def _in_depth(self, frame: Frame, known: Sequence[Face]) -> list[Face]:
        """Search the depth. Unknown intrinsics are slow to estimate, so a guess is tried first."""
        self._camera = frame.camera or next((f.camera for f in known if f.camera), self._camera)
        if self._camera is None:
            (height, width), focal = frame.shape, next(self._focal_lengths)
            guess = Pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2)
            if not self._finder.find_in_depth(frame, guess, known):
                return []
        return self._finder.find_in_depth(frame, self._camera, known)
