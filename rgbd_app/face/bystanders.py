"""Blanking the other faces around one face, so that keeping a picture of it keeps nobody else."""

from dataclasses import replace

import numpy as np

from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Box, Frame

_HEAD = 1.7  # a bystander's face box is grown by this factor, to take in the hair and ears
_SPARED = 1.15  # a rounded box this much larger than a face's own holds all of that face


def without_bystanders(frame: Frame, face: Box, finder: FaceFinder) -> Frame:
    """Return `frame` with zeros in every image wherever another face is near `face`.

    The pixels of `face` are never changed. With nothing to blank, `frame` itself is returned.
    """
    blank = np.zeros(frame.shape, bool)
    for other in finder.others_near(frame, face):
        blank[other.grown(_HEAD).slices(frame.shape)] = True
    spared = face.grown(_SPARED)
    (x, y), (rows, columns) = spared.centre, np.ogrid[spared.slices(frame.shape)]
    across, down = abs(columns - x) / spared.width, abs(rows - y) / spared.height
    blank[rows, columns] &= across**3 + down**3 > 0.5**3
    if not blank.any():
        return frame
    return replace(
        frame,
        color=None if frame.color is None else frame.color * ~blank[..., None],
        depth_mm=None if frame.depth_mm is None else frame.depth_mm * ~blank,
        infrared=None if frame.infrared is None else frame.infrared * ~blank,
        color_jpeg=None,
    )
