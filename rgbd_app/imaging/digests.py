"""Recognising a frame by its content, whatever its file is called."""

import hashlib

from rgbd_app.imaging.frame import Frame


def frame_digests(frame: Frame) -> set[str]:
    """Return a short hash of each of the frame's images.

    A blank image gets none, because it would make unrelated frames look like copies.
    """
    images = frame.color, frame.depth_mm, frame.infrared
    return {
        hashlib.sha256(image.data).hexdigest()[:16]
        for image in images
        if image is not None and image.min() < image.max()
    }
